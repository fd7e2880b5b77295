"""Write a command's results: safe to open in a spreadsheet, and over no file of the user's."""

import hashlib
import io
import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rdm_task.common.disk import Changes, aside_path
from rdm_task.common.errors import UserError
from rdm_task.data.rows import for_excel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Content = bytes | Callable[[Path], object]
"""A file's bytes or, for a large one, a function that writes it at a path."""

_FORMULA = re.compile(r"[=+@\t\r]|-(?![\d.]+$)")


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    guarded = table.copy(deep=False)
    for name in (name for name in table if not pd.api.types.is_numeric_dtype(table[name])):
        if any(_guarded(cell) is not cell for cell in table[name].unique()):
            guarded[name] = table[name].astype(object).map(_guarded)
    return guarded.rename(columns=_guarded)


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def csv_bytes(table: pd.DataFrame) -> bytes:
    text = as_text(table).to_csv(index=False, float_format="%.12g", lineterminator="\n")
    return for_excel(text)  # the mark is for Excel


def label_simulated(figure: "Figure") -> "Figure":
    """In the figure itself, which may travel without its report."""
    figure.suptitle("Simulated data", x=0.995, ha="right", fontsize=7, color="grey")
    return figure


def figure_files(stem: str, figure: "Figure") -> dict[str, bytes]:
    """SVG and PDF, with no date in them, so that the same data gives the same bytes."""
    files = {}
    for suffix, date in (("svg", "Date"), ("pdf", "CreationDate")):
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata={date: None})
        figure.set_layout_engine("none")  # laid out once
        files[f"{stem}.{suffix}"] = buffer.getvalue()
    return files


def prepare_folder(folder: Path) -> None:
    """Fail now, and not after the work is done."""
    if folder.is_file():
        raise UserError(f"{folder} is a file. Name a folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)


def free_name(path: Path, content: bytes) -> Path:
    """For a file that must never be replaced: this path, or the first of NAME-2, NAME-3 and so on
    that is free or already has this very content."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(p for p in chain([path], numbered) if not p.exists() or p.read_bytes() == content)


def write_results(
    folder: Path, kind: str, files: Mapping[str, Content], inputs: Collection[Path] = ()
) -> None:
    """Replace the last results of this kind: all of them or, if anything fails, none.

    A file that we did not write as it is gets another name. None of the `inputs` is touched.
    """
    record = f".{kind}-files.json"
    ours = _recorded(folder / record)
    present = {name for name in {*ours, *files} if _is_file_within(folder / name, folder)}
    _refuse_if_in_the_way(folder, files, present, inputs)
    drafts = {name: _draft_path(folder / name) for name in [*files, record]}
    new_folders = _missing_folders(drafts.values())
    try:
        prepare_folder(folder)
        for new_folder in new_folders:
            new_folder.mkdir(exist_ok=True)
        digests = {name: _drafted(drafts[name], content) for name, content in files.items()}
        drafts[record].write_text(json.dumps(digests))
        kept = {
            folder / name: aside_path(folder / name, "kept")
            for name in sorted(present)
            if sha256_of(folder / name) not in (ours.get(name), digests.get(name))
        }
        with Changes() as changes:
            for path in filter(Path.exists, (folder / name for name in sorted({*present, record}))):
                if path in kept:
                    changes.move(path, kept[path])
                else:
                    changes.remove(path)
            for name, draft in drafts.items():
                changes.move(draft, folder / name)
    except BaseException:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
        _remove_if_empty(new_folders)
        raise
    # A folder that is left empty may bear the ID of someone who has withdrawn.
    _remove_if_empty({folder / up for name in present for up in Path(name).parents[:-1]})
    for path, aside in kept.items():
        print(f"{path} was not as we wrote it, and is kept as {aside.name}.", file=sys.stderr)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _draft_path(path: Path) -> Path:
    """Hidden, and with the same ending, by which a library may choose its format."""
    return path.with_name(f".draft-{path.name}")


def _drafted(draft: Path, content: Content) -> str:
    """Returns its digest."""
    if callable(content):
        content(draft)
    else:
        draft.write_bytes(content)
    return sha256_of(draft)


def _recorded(record: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(record.read_bytes()))
    return {}


def _is_file_within(path: Path, folder: Path) -> bool:
    return path.is_file() and path.parent.resolve().is_relative_to(folder.resolve())


def _refuse_if_in_the_way(
    folder: Path, files: Iterable[str], present: set[str], inputs: Collection[Path]
) -> None:
    read = {path.resolve() for path in inputs}
    for path in (folder / name for name in sorted(present)):
        if path.resolve() in read:
            raise UserError(
                f"{path} was read as data, and would be replaced. Name another folder with --out."
            )
    for path in (folder / name for name in files if name not in present):
        if path.exists():
            raise UserError(f"{path} is in the way. Move it, or name another folder with --out.")


def _missing_folders(paths: Iterable[Path]) -> list[Path]:
    """Each before those that it holds."""
    return sorted(filterfalse(Path.exists, {folder for path in paths for folder in path.parents}))


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
