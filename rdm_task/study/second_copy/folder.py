"""The second folder as a whole: where it is, what it lacks, and bringing it up to date."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rdm_task.common.disk import write_whole
from rdm_task.common.errors import UserError
from rdm_task.data.archive import Archive, Stored
from rdm_task.study.computer import this_computer
from rdm_task.study.second_copy.session import belongs_in_copy, copy_session, receipt
from rdm_task.study.settings import EVERY_COMPUTER, read_settings, study_file

_RECEIPTS = ".second-copy.json"


@dataclass(frozen=True)
class SecondCopy:
    folder: Path
    second: Path

    @property
    def is_away(self) -> bool:
        """It is never created: that could put it on the very disk that it should be apart from."""
        try:
            return not self.second.is_dir()
        except OSError:
            return True

    def lacking(self) -> list[Stored]:
        """What has not reached it as it now is. While it is away, the last check has to do."""
        ours = self._ours()
        checked = self._last_check() if self.is_away else self._check(ours)
        return [stored for stored in ours if receipt(stored.path) not in checked]

    def update(self) -> str:
        """Copy what is new, and carry renames, withdrawals and erasures over, or else refuse."""
        problems = [f"{self.second} is away."]
        if not self.is_away:
            # One rename can free the name that another needs, so what fails gets a second try.
            problems = self._copy_each() and self._copy_each()
            checked = sorted(self._check(self._ours()))
            write_whole(self.folder / _RECEIPTS, json.dumps(checked).encode())
        if problems:
            raise UserError(
                f"The second copy is NOT up to date. {' '.join(problems)} It catches up at the "
                "next session, or with 'rdm-task backup'."
            )
        return f"The second copy in {self.second} is up to date."

    def _ours(self) -> list[Stored]:
        return [s for s in Archive([self.folder]).stored if belongs_in_copy(s, self.folder)]

    def _check(self, ours: list[Stored]) -> set[str]:
        return {receipt(stored.path, self.second) for stored in ours}

    def _last_check(self) -> set[str]:
        with suppress(OSError, ValueError, TypeError):
            return set(json.loads((self.folder / _RECEIPTS).read_bytes()))
        return set()

    def _copy_each(self) -> list[str]:
        archive = Archive([self.folder, self.second])
        problems = [why for path, why in archive.unreadable.items() if path.parent == self.folder]
        for session in archive.sessions:
            try:
                copy_session(archive, session, self.folder, self.second)
            except UserError as error:
                problems.append(str(error))
            except OSError as error:
                problems.append(f"{error.filename or self.second}: {error.strerror}.")
        return problems


def second_copy_of(folder: Path) -> SecondCopy | None:
    """None if the folder has no study file, or its study keeps no second copy for it."""
    if not (path := study_file(folder)):
        return None
    settings, _ = read_settings(path)
    folders = settings.second_copy or {}
    named = folders.get(this_computer(settings, folder) or EVERY_COMPUTER)
    if not (named := named or folders.get(EVERY_COMPUTER)):
        return None
    second = (folder / Path(named).expanduser()).resolve()
    return None if second == folder.resolve() else SecondCopy(folder, second)


def update_second_copy(folder: Path) -> str:
    """Say how it went. It never fails: the data folder itself is safe either way."""
    try:
        copy = second_copy_of(folder)
        return copy.update() if copy else ""
    except UserError as error:
        return str(error)
    except OSError as error:
        return f"The second copy is NOT up to date. {error.filename}: {error.strerror}."
