"""A draft of a paper's methods, from the sessions as they were really run."""

from rdm_task.study.methods.draft import draft_methods

__all__ = ["draft_methods"]
