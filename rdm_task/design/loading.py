"""From a condition's name or path to a checked, self-contained `Condition`."""

import re
import shutil
from pathlib import Path
from typing import Any

from rdm_task.common.errors import UserError
from rdm_task.common.validation import validate
from rdm_task.common.yaml_document import Address, Document, read_document
from rdm_task.design import fonts
from rdm_task.design.schema import Condition
from rdm_task.design.trial_file import read_trial_file

MAX_ANCESTORS = 10

# A wheel holds the conditions inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parent.parent
_BUNDLED = (_PACKAGE if (_PACKAGE / "conditions").is_dir() else _PACKAGE.parent) / "conditions"
SCHEMA = _BUNDLED / "condition.schema.json"


def bundled_conditions() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_BUNDLED.glob("*.yaml"))}


def find_condition(name: str | Path, folder: Path = Path()) -> Path:
    """The file that a path or a bundled name stands for."""
    if (folder / name).is_file():
        return folder / name
    bundled = bundled_conditions()
    if str(name) not in bundled:
        raise UserError(
            f"There is no condition file '{folder / name}'. Give the path of a YAML file, "
            f"or one of {', '.join(bundled)}."
        )
    return bundled[str(name)]


def load_condition(name: str | Path) -> Condition:
    """Load a design by path or bundled name.

    Raises
    ------
    UserError
        Listing every mistake found, each with its file, line and remedy.
    """
    path = find_condition(name)
    document = _with_ancestors(path, ())
    document.values.setdefault("name", re.sub(r"[^\w .-]|^\W", "_", path.stem)[:60])
    _inline_trial_file(document)
    _check_text(document)
    return validate(document, Condition)


def as_condition(condition: str | Path | Condition) -> Condition:
    return condition if isinstance(condition, Condition) else load_condition(condition)


def copy_condition(name: str | Path, target: Path) -> None:
    """Copy a condition file, and put the JSON Schema that it names beside the copy."""
    source = find_condition(name)
    if target.exists():
        raise UserError(f"{target} already exists. Choose another name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    if not target.with_name(SCHEMA.name).exists():
        shutil.copyfile(SCHEMA, target.with_name(SCHEMA.name))


def _with_ancestors(path: Path, descendants: tuple[Path, ...]) -> Document:
    document = read_document(path)
    if (parent_name := document.values.pop("extends", None)) is None:
        return document
    family = (*descendants, path.resolve())
    try:
        parent_path = find_condition(str(parent_name), path.parent)
        if parent_path.resolve() in family:
            raise UserError(f"{parent_path.name} ends up extending itself. Extend another file.")
        if len(family) > MAX_ANCESTORS:
            raise UserError(f"over {MAX_ANCESTORS} files extend one another. Merge some.")
    except UserError as error:
        document.complain(("extends",), str(error))
        raise document.refusal() from None
    parent = _with_ancestors(parent_path, family)
    parent.values.pop("name", None)
    return Document(
        path,
        _merge(parent.values, document.values),
        parent.places | document.places,
        parent.problems + document.problems,
    )


def _merge(parent: Any, child: Any) -> Any:
    """Sections merge, unless their `kind` changes; lists and single values are replaced."""
    if not (isinstance(parent, dict) and isinstance(child, dict)):
        return child
    if child.get("kind", parent.get("kind")) != parent.get("kind"):
        return child
    if "density_per_deg2" in child or "count" in child:  # two ways to say one thing
        parent = {key: parent[key] for key in parent if key not in ("density_per_deg2", "count")}
    return parent | {key: _merge(parent.get(key), value) for key, value in child.items()}


def _beside(document: Document, address: Address, name: str) -> Path:
    """A file that is named relative to the condition file that names it."""
    return document.place(address).path.parent / name


def _inline_trial_file(document: Document) -> None:
    """Copy a trial file's rows in, so that a session's sidecar holds the whole design."""
    schedule = document.values.get("schedule")
    if not (isinstance(schedule, dict) and schedule.get("kind") == "file"):
        return
    if not isinstance(schedule.get("file"), str):
        return
    path = _beside(document, ("schedule", "file"), schedule["file"])
    try:
        if not path.is_file():
            raise UserError(f"there is no file {path}. Put it beside the condition file.")
        slots, problems = read_trial_file(path)
    except UserError as error:
        document.complain(("schedule", "file"), str(error))
        return
    document.problems += problems
    if slots and not {"coherences", "directions"} & set(schedule):
        del schedule["file"]
        coherences, directions = map(list, zip(*slots, strict=True))
        schedule.update(kind="explicit", coherences=coherences, directions=directions)


def _check_text(document: Document) -> None:
    text = document.values.get("text")
    if not isinstance(text, dict) or not isinstance(text.get("font", ""), str):
        return
    if text.get("font"):
        text["font"] = str(_beside(document, ("text", "font"), text["font"]).resolve())
    font = fonts.font_path(text.get("font", ""))
    try:
        fonts.covered(font)
    except ValueError as error:
        document.complain(("text", "font"), str(error))
        return
    for name, value in text.items():
        pages = value if isinstance(value, list) else [value]
        pages = list(value.values()) if isinstance(value, dict) else pages
        for page, sentence in enumerate(pages if name != "font" else []):
            if isinstance(sentence, str) and (problem := fonts.drawing_problem(sentence, font)):
                document.complain(("text", name, page), problem)
