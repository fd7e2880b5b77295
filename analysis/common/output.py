"""Write a command's results: safe to open in a spreadsheet, and over no file of the user's."""

import hashlib
import io
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rdm_task.common.disk import set_aside
from rdm_task.common.errors import UserError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def guard(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell

    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    return table.assign(
        **{n: table[n].map({c: guard(c) for c in table[n].unique()}) for n in texts}
    )


def csv_bytes(table: pd.DataFrame) -> bytes:
    text = as_text(table).to_csv(index=False, float_format="%.12g", lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # the mark is for Excel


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


def write_results(folder: Path, kind: str, files: Mapping[str, bytes]) -> None:
    """Replace the last results of this kind. A file that we did not write as it is gets renamed."""
    prepare_folder(folder)
    record, ours = folder / f".{kind}-files.json", {}
    with suppress(FileNotFoundError, ValueError):
        ours = dict(json.loads(record.read_bytes()))
    for name in sorted({*ours, *files}):
        path = folder / name
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
            if _digest(path.read_bytes()) == ours.get(name):
                path.unlink()
            else:
                set_aside(path, "kept")
    record.write_text(json.dumps({name: _digest(content) for name, content in files.items()}))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
