"""A design's identity: what tells two experiments apart, whatever they are called."""

import hashlib
import json
from typing import Any

from pydantic import BaseModel

# These change what is said or how the data is read, and not what happens in a trial.
_NOT_SETTINGS = {"name", "text", "participant_fields", "criterion", "model"}


def identity_of(condition: BaseModel) -> str:
    """A hash of the settings. Defaults are left out, so a release that adds one changes none."""
    settings: dict[str, Any] = condition.model_dump(
        mode="json", exclude_defaults=True, exclude=_NOT_SETTINGS
    )
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
    return f"d{digest[:11]}"  # the letter keeps a spreadsheet from taking it for a number
