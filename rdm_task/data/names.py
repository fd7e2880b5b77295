"""Participant IDs, and the names of their files."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple, Self

from rdm_task.common.errors import UserError

MAX_SESSION = 9999
_FILE_NAME = re.compile(r"(sub|rehearsal)-(.+)_ses-(\d+)")


class SessionName(NamedTuple):
    """What tells one session's files from another's."""

    participant: str
    session: int
    rehearsal: bool = False

    @classmethod
    def of(cls, path: Path) -> Self | None:
        found = _FILE_NAME.fullmatch(unicodedata.normalize("NFC", path.stem))
        return cls(found[2], int(found[3]), found[1] == "rehearsal") if found else None

    def csv_path(self, folder: Path) -> Path:
        # The prefix also keeps IDs such as CON or NUL from being device names on Windows.
        prefix = "rehearsal" if self.rehearsal else "sub"
        return folder / f"{prefix}-{self.participant}_ses-{self.session}.csv"


def clean_id(typed: str) -> str:
    """An ID that is safe in a file name and in a spreadsheet, or a refusal."""
    participant = unicodedata.normalize("NFC", typed.strip())
    allowed = all(unicodedata.category(sign)[0] in "LMN" or sign in "-_. " for sign in participant)
    if not (allowed and participant[:1].isalnum() and len(participant) <= 40):
        raise UserError(
            f"'{typed}' cannot be a participant ID. Start with a letter or a digit, and use up to "
            "40 letters, digits, spaces, dots, hyphens and underscores."
        )
    return participant


def id_key(participant: str) -> str:
    """Equal for IDs that Windows (letter case) or a spreadsheet (leading zeros) would confuse."""
    return participant.lstrip("0") if participant.isdigit() else participant.casefold()


def sessions_in(folder: Path) -> set[SessionName]:
    files = [*folder.glob("*.csv"), *folder.glob("*.json")]
    return {name for name in map(SessionName.of, files) if name}


def next_participant(folder: Path, rehearsal: bool = False, prefix: str | None = None) -> str:
    """The ID after the highest numbered one in the folder, in the same style."""
    numbered = [
        (int(found[2]), found[1], len(found[2]))
        for name in sessions_in(folder)
        if name.rehearsal == rehearsal
        and (found := re.fullmatch(r"(.*?)([0-9]+)", name.participant))
        and prefix in (None, found[1])
    ]
    last, style, digits = max(numbered, default=(0, prefix or "P", 3))
    return f"{style}{last + 1:0{digits}d}"


def refuse_if_taken(folder: Path, name: SessionName, ignoring: SessionName | None = None) -> None:
    if not 1 <= name.session <= MAX_SESSION:
        raise UserError(f"The session must be a number from 1 to {MAX_SESSION}.")
    alike = [
        other
        for other in sessions_in(folder) - {ignoring}
        if other.rehearsal == name.rehearsal
        and id_key(other.participant) == id_key(name.participant)
    ]
    for other in alike:
        if other.participant != name.participant:
            raise UserError(
                f"The ID '{name.participant}' could be confused with '{other.participant}' in "
                f"{folder}. Type it the same way for the same person, or choose another."
            )
    if name in alike:
        raise UserError(
            f"Participant {name.participant} already has a session {name.session} in {folder}. "
            f"Use another ID, or session {max(other.session for other in alike) + 1}. "
            "To finish an interrupted session, resume it (--resume)."
        )
