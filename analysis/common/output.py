"""Write a command's results: safe to open in a spreadsheet, and over no file of the user's.

Their folder is made to be shared, so whatever has to be kept goes into another one beside it.
"""

import hashlib
import io
import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count, filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rdm_task.common.disk import Changes, aside_path, writing
from rdm_task.common.errors import UserError
from rdm_task.common.words import abridged
from rdm_task.storage.erasure import remember_kept
from rdm_task.storage.rows import for_excel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Content = bytes | Callable[[Path], object]
"""A file's bytes or, for a large one, a function that writes it at a path."""

_FORMULA = re.compile(r"[=+@\t\r]|-(?![\d.]+$)")
_MANIFEST = ".{kind}-files.json"
_DRAFT = ".draft-"
_KEPT = re.compile(r"\.kept\d+$")
_BIDS_SUBJECTS = "sub-*"
_MOST_NAMED = 5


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


def keep_layout(figure: "Figure") -> None:
    """Leave the panels where they are. Matplotlib's layout "none" does that too, but then draws
    the figure twice each time that it is saved."""
    from matplotlib import rc_context

    with rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)


def figure_files(stem: str, figure: "Figure") -> dict[str, bytes]:
    """SVG and PDF, with no date in them, so that the same data gives the same bytes."""
    files = {}
    for suffix, date in (("svg", "Date"), ("pdf", "CreationDate")):
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata={date: None})
        keep_layout(figure)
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

    A file that we did not write as it is moves to `kept_folder(folder)`. None of the `inputs` is
    touched.
    """
    manifest = _MANIFEST.format(kind=kind)
    last_digests = _read_manifest(folder / manifest)
    present = {name for name in {*last_digests, *files} if _is_file_within(folder / name, folder)}
    _refuse_if_in_the_way(folder, files, present, inputs)
    drafts = {name: _draft_path(folder / name) for name in [*files, manifest]}
    left_over = set(_left_over(folder, {*last_digests, *files})) - set(drafts.values())
    new_folders = _missing_folders(drafts.values())
    try:
        prepare_folder(folder)
        for new_folder in new_folders:
            new_folder.mkdir(exist_ok=True)
        digests = {name: _write_draft(folder / name, content) for name, content in files.items()}
        _write_draft(folder / manifest, json.dumps(digests).encode())
        edited = {
            folder / name
            for name in present
            if sha256_of(folder / name) not in (last_digests.get(name), digests.get(name))
        }
        kept = _places_to_keep(folder, sorted(edited | left_over))
        new_folders += _missing_folders(kept.values())
        with Changes() as changes:
            for path, place in kept.items():
                _keep(path, place, changes)
            for path in sorted({folder / name for name in (*present, manifest)} | left_over):
                if path.exists():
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
    gone = [*map(Path, present), *(path.relative_to(folder) for path in left_over)]
    _remove_if_empty({folder / up for name in gone for up in name.parents[:-1]})
    if kept:
        remember_kept(kept_folder(folder), sources=[folder, *kept])
    _tell_of_other_files(folder, files, kept)


def kept_folder(folder: Path) -> Path:
    """Beside a folder of results, and beside any other that it lies in."""
    folder = folder.resolve()
    holding = [up for up in folder.parents if any(up.glob(_MANIFEST.format(kind="*")))]
    outermost = holding[-1] if holding else folder
    return outermost.parent / f"{outermost.name}-kept" / folder.relative_to(outermost)


def _places_to_keep(folder: Path, paths: Iterable[Path]) -> dict[Path, Path]:
    """Under names that no command reads as data."""
    places: dict[Path, Path] = {}
    for path in paths:
        place = kept_folder(folder) / path.relative_to(folder)
        if place.exists() or not _KEPT.search(place.name):
            place = aside_path(place, "kept")
        while place in places.values():
            place = aside_path(place, "kept")
        places[path] = place
    return places


def _keep(path: Path, place: Path, changes: Changes) -> None:
    """By a copy, since the folder of results may be a drive of its own."""
    content = path.read_bytes()
    try:
        place.parent.mkdir(parents=True, exist_ok=True)
        changes.write(place, content)
    except OSError as error:
        raise UserError(
            f"{path} is not as this command wrote it, and cannot be kept in {place.parent} "
            f"({error.strerror}). Nothing was changed. Move it out of the folder, and try again."
        ) from error


def _left_over(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """What an earlier release kept among the results, and the drafts of a run that was killed."""
    for path in _contents(folder, names):
        is_left_over = _KEPT.search(path.name) or path.name.startswith(_DRAFT)
        if is_left_over and _is_file_within(path, folder):
            yield path


def _contents(folder: Path, names: Collection[str]) -> Iterator[Path]:
    """All that is in the folder. Of its subfolders, only those that hold results are opened."""
    of_results = {Path(name).parts[0] for name in names}
    for entry in sorted(folder.glob("*")):
        if entry.is_dir() and (entry.name in of_results or entry.match(_BIDS_SUBJECTS)):
            yield from sorted(path for path in entry.rglob("*") if not path.is_dir())
        else:
            yield entry


def _tell_of_other_files(folder: Path, written: Collection[str], kept: Mapping[Path, Path]) -> None:
    for path, place in kept.items():
        print(f"{path} was not as this command wrote it, and is kept as {place}", file=sys.stderr)
    names = (path.relative_to(folder).as_posix() for path in _contents(folder, written))
    others = [name for name in names if name not in written and not name.startswith(".")]
    if others:
        print(
            f"Before you share {folder}, look through what this run did not write there: "
            f"{abridged(others, _MOST_NAMED)}.",
            file=sys.stderr,
        )


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _draft_path(path: Path) -> Path:
    """Hidden, and with the same ending, by which a library may choose its format."""
    return path.with_name(_DRAFT + path.name)


def _write_draft(path: Path, content: Content) -> str:
    """Write a file's draft, and return its digest."""
    draft = _draft_path(path)
    with writing(path):
        if callable(content):
            content(draft)
        else:
            draft.write_bytes(content)
    return sha256_of(draft)


def _read_manifest(manifest: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(manifest.read_bytes()))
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
