"""Find the files that may hold trials."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import TEXT_SUFFIXES, WORKBOOK_SUFFIXES

MAX_FILES = 20_000


def find_files(paths: Iterable[Path]) -> dict[Path, bool]:
    """Each file once, and whether it was named outright and not merely found in a folder."""
    found: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        if not path.exists():
            raise UserError(f"There is no file or folder {path}. Check the path.")
        for file in _walk(path) if path.is_dir() else [path]:
            if file == path or file.resolve() not in found:
                found[file.resolve()] = (file, file == path)
            if len(found) > MAX_FILES:
                raise UserError(f"{path} holds over {MAX_FILES:,} tables. Name a smaller folder.")
    return dict(sorted(found.values()))


def _walk(folder: Path) -> Iterator[Path]:
    """Leaves out hidden files, spreadsheets' lock files, and earlier reports and BIDS exports."""
    is_report = (folder / "report.html").exists()
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir():
            ours = (is_report and path.name == "tables") or (
                path / "dataset_description.json"
            ).exists()
            yield from () if ours or path.is_symlink() else _walk(path)
        elif path.suffix.lower() in TEXT_SUFFIXES + WORKBOOK_SUFFIXES:
            yield path
