"""Condition files: what they may say, and how they are read and checked."""

from rdm_task.design.fields import Side
from rdm_task.design.files.fonts import font_path
from rdm_task.design.loading import as_condition, bundled_conditions, load_condition
from rdm_task.design.schema import Condition

__all__ = ["Condition", "Side", "as_condition", "bundled_conditions", "font_path", "load_condition"]
