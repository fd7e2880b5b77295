"""Write the JSON Schema and the reference page of condition files from their one definition.

Run: python -m scripts.reference
"""

import inspect
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from rdm_task.common.validation import kind_of, sections_in
from rdm_task.design import Condition
from rdm_task.design.fields import KEY_NAMES
from rdm_task.design.loading import SCHEMA
from rdm_task.design.text import PLACEHOLDERS
from rdm_task.rig.settings import Rig

PAGE = Path(__file__).parent.parent / "docs" / "condition-reference.md"
EXTENDS = "A bundled name, or a file beside this one, that gives whatever this file leaves out."


def schema() -> dict[str, Any]:
    whole = _for_editors(Condition.model_json_schema())
    whole["properties"]["extends"] = {"type": "string", "description": EXTENDS}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **whole}


def _for_editors(part: Any) -> Any:
    """A file that extends another may leave anything out, even a section's `kind`."""
    if isinstance(part, list):
        return [_for_editors(item) for item in part]
    if not isinstance(part, dict):
        return part
    kept = {key: value for key, value in part.items() if key not in ("required", "discriminator")}
    return {key.replace("oneOf", "anyOf"): _for_editors(value) for key, value in kept.items()}


def _allowed(value: dict[str, Any]) -> str:
    if "anyOf" in value:
        return " or ".join(map(_allowed, value["anyOf"]))
    if "enum" in value:
        return ", ".join(f"`{choice}`" for choice in value["enum"])
    if value["type"] == "array":
        return f"list: {_allowed(value['items'])}"
    if "maximum" in value:
        least = value.get("minimum", f"over {value.get('exclusiveMinimum')}")
        return f"{least} to {value['maximum']:,}"
    return {"string": "text", "boolean": "true, false", "object": "mapping"}.get(
        value["type"], value["type"]
    )


def _table(section: type[BaseModel]) -> list[str]:
    properties = section.model_json_schema()["properties"]
    rows = ["| setting | values | default | meaning |", "|---|---|---|---|"]
    for name, field in section.model_fields.items():
        if name != "kind" and not sections_in(field.annotation):
            default = "" if field.is_required() else f"`{json.dumps(field.default)}`"
            meaning = " ".join((field.description or "").split())
            rows.append(f"| `{name}` | {_allowed(properties[name])} | {default} | {meaning} |")
    return [*rows, ""] if rows[2:] else []


def page() -> str:
    lines = [
        "# Condition and rig files: reference\n",
        "<!-- Written by scripts/reference.py. Edit the docstrings in rdm_task/design. -->\n",
        "A setting with no default is required. [Writing a design](new-design.md) shows them "
        "in use.\n",
        "## Top level\n",
        *_table(Condition)[:-1],
        f"| `extends` | text | | {EXTENDS} |\n",
    ]
    for name, field in Condition.model_fields.items():
        for section in sections_in(field.annotation):
            kind = f", `kind: {kind_of(section)}`" if "kind" in section.model_fields else ""
            lines += [f"## `{name}`{kind}\n", f"{inspect.getdoc(section)}\n", *_table(section)]
    lines += ["## Placeholders in text\n", "| placeholder | stands for |", "|---|---|"]
    lines += [f"| `{{{name}}}` | {meaning} |" for name, meaning in PLACEHOLDERS.items()]
    named = ", ".join(f"`{key}`" for key in KEY_NAMES if len(key) > 1)
    lines += ["\n## Key names\n", f"A letter, a digit, or one of {named}.\n"]
    return "\n".join([*lines, "## The rig file\n", *_table(Rig)])


def generated_files() -> dict[Path, str]:
    return {SCHEMA: json.dumps(schema(), indent=2) + "\n", PAGE: page()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
