"""What one file says about one session."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

from rdm_task.common.sheets import flag, number
from rdm_task.data.copies.fingerprint import Fingerprint
from rdm_task.data.names import SessionName, id_digest, id_key
from rdm_task.data.sidecar import Sidecar

_MOMENT = "%Y%m%dT%H%M%S.%fZ"  # sorts as text, and no spreadsheet takes it for a date


def moment_after(*earlier: str) -> str:
    """Now, or just after the latest of some moments if this computer's clock is behind them."""
    now = datetime.now(UTC).strftime(_MOMENT)
    latest = max(earlier, default="")
    try:
        just_after = datetime.strptime(latest, _MOMENT) + timedelta(microseconds=1)
    except ValueError:  # there is none yet
        return now
    return max(now, just_after.strftime(_MOMENT))


class Decision(NamedTuple):
    """To withdraw or to keep. The greater of two wins: the later, or else the withdrawal."""

    at: str = ""
    withdrawn: bool = False
    whole_person: bool = False


@dataclass(frozen=True)
class Copy:
    participant: str
    session: int
    condition: str
    session_id: str = ""
    fingerprint: Fingerprint = field(default_factory=Fingerprint)
    n_rows: int = 0
    rehearsal: bool = False
    simulated: bool = False
    renamed_at: str = ""
    decision: Decision | None = None
    """None if the file cannot say: format 1 kept it in the sidecar alone."""
    has_sidecar: bool = False
    erased_id: str = ""
    """For an erasure record, which names no participant: the `id_digest` of the ID."""

    @classmethod
    def of_cells(cls, row: Mapping[str, object], fingerprint: Fingerprint, n_rows: int) -> Self:
        """From any one row of the session, by column name, as a spreadsheet may have left it."""

        def text(column: str) -> str:
            cell = row.get(column)
            is_empty = cell is None or (isinstance(cell, float) and math.isnan(cell))
            return "" if is_empty or cell in ("n/a", "NA") else str(cell).strip()

        def is_set(column: str) -> bool:
            return flag(text(column)) == 1

        decision = Decision(text("decided_at"), is_set("withdrawn"), is_set("withdrawn_person"))
        session = number(text("session"))
        return cls(
            participant=str(row["participant"]),
            session=int(session) if math.isfinite(session) else 1,
            condition=text("condition"),
            session_id=text("session_id"),
            fingerprint=fingerprint,
            n_rows=n_rows,
            rehearsal=is_set("rehearsal"),
            simulated=is_set("simulated"),
            renamed_at=text("renamed_at"),
            decision=decision if text("withdrawn") else None,
        )

    @classmethod
    def of_sidecar(cls, sidecar: Sidecar) -> Self:
        """For a session that has no rows."""
        bare = cls(
            sidecar.participant,
            sidecar.session,
            sidecar.condition.name,
            rehearsal=sidecar.rehearsal,
            simulated=sidecar.simulation is not None,
        )
        return bare.with_sidecar(sidecar)

    def fits(self, sidecar: Sidecar) -> bool:
        """False if the sidecar is another session's, as after a careless merge of two folders."""
        return self.session_id in ("", sidecar.session_id)

    def with_sidecar(self, sidecar: Sidecar) -> Self:
        """With whatever the sidecar knows that is newer. Another session's adds nothing."""
        if not self.fits(sidecar):
            return self
        decision = Decision(sidecar.decided_at, sidecar.withdrawn, sidecar.withdrawn_person)
        # Of two spellings of one ID the sidecar's is right: a spreadsheet drops leading zeros.
        same_id = id_key(sidecar.participant) == id_key(self.participant)
        named = sidecar if (sidecar.renamed_at, same_id) > (self.renamed_at, False) else self
        return replace(
            self,
            participant=named.participant,
            session=named.session,
            renamed_at=named.renamed_at,
            session_id=sidecar.session_id,
            decision=max(decision, self.decision or decision),
            has_sidecar=True,
        )

    @property
    def name(self) -> SessionName:
        return SessionName(self.participant, self.session, self.rehearsal)

    @property
    def who(self) -> tuple[str, bool, bool]:
        """Equal for one ID, erased or not. Models and rehearsals have IDs of their own."""
        return (self.erased_id or id_digest(self.participant), self.rehearsal, self.simulated)
