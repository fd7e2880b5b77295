"""Sessions that ran different designs under one name, and models beside people, are kept apart."""

import math
from collections import defaultdict
from typing import NamedTuple, Self

from analysis.io.merging.pieces import OwnSession, Piece
from rdm_task.common.words import abridged
from rdm_task.design import Condition
from rdm_task.design.exchanges import split_by_exchanges

_EXCHANGED = " Some have the same settings, but cues or other words changed places between them."


class _Outline(NamedTuple):
    """What the rows alone say of a design."""

    n_trials: float
    levels: frozenset[float]

    @classmethod
    def of(cls, session: OwnSession) -> Self:
        levels = set(session.numbers("coherence").round(6).tolist())
        return cls(session.last_trial[1], frozenset(filter(math.isfinite, levels)))

    def fits(self, other: Self) -> bool:
        """An unfinished session may not have reached every level."""
        is_nested = self.levels <= other.levels or self.levels >= other.levels
        return self.n_trials == other.n_trials and is_nested


def name_conditions(pieces: list[Piece], pool: bool) -> dict[str, list[str]]:
    """Give each piece the name that it is analysed under. Returns what to say of each name."""
    for flag in ("simulated", "rehearsal"):
        unmarked = {piece.condition for piece in pieces if not piece.is_marked(flag)}
        for piece in pieces:
            if piece.is_marked(flag) and piece.condition in unmarked:
                piece.condition += f" ({flag})"
    by_name: dict[str, dict[OwnSession, list[Piece]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        if piece.own:
            by_name[piece.condition][piece.own].append(piece)

    notes: dict[str, list[str]] = defaultdict(list)
    for name, pieces_of in by_name.items():
        identities = _designs(list(pieces_of))
        designs = [design for alike in identities for design in split_by_exchanges(alike, _as_run)]
        why = _EXCHANGED if len(designs) > len(identities) else ""
        if len(designs) > 1 and pool:
            notes[name].append(
                f"{len(designs)} different designs ran under the name {name}, and were pooled as "
                f"--pool-designs asks: {'; '.join(map(_listed, designs))}.{why}"
            )
        elif len(designs) > 1:
            for number, sessions in enumerate(designs, 1):
                own_name = f"{name} (design {number})"
                notes[own_name].append(
                    f"{len(designs)} different designs ran under the name {name}, and are analysed "
                    f"apart unless you add --pool-designs. Design {number} has {_listed(sessions)}."
                    + why
                )
                for piece in (piece for session in sessions for piece in pieces_of[session]):
                    piece.condition = own_name
    return notes


def _designs(sessions: list[OwnSession]) -> list[list[OwnSession]]:
    """By their identity; format 1 without a sidecar has none, and goes by its length and levels."""
    sessions = sorted(sessions, key=lambda each: (each.settled.participant, each.settled.session))
    identified: dict[str, list[OwnSession]] = defaultdict(list)
    for session in sessions:
        identified[session.design].append(session)
    if not (unidentified := identified.pop("", [])):
        return list(identified.values())
    outlines = {design: set(map(_Outline.of, members)) for design, members in identified.items()}
    by_outline: dict[_Outline, list[OwnSession]] = defaultdict(list)
    for session in unidentified:
        by_outline[_Outline.of(session)].append(session)
    unknown: dict[_Outline, list[OwnSession]] = {}
    for outline in sorted(by_outline, key=lambda outline: -len(outline.levels)):
        fitting = [design for design, theirs in outlines.items() if any(map(outline.fits, theirs))]
        if len(fitting) == 1:
            identified[fitting[0]] += by_outline[outline]
        else:
            fullest = next(filter(outline.fits, unknown), outline)
            unknown.setdefault(fullest, []).extend(by_outline[outline])
    return [*identified.values(), *unknown.values()]


def _as_run(session: OwnSession) -> Condition | None:
    return session.sidecar.condition if session.sidecar else None


def _listed(sessions: list[OwnSession]) -> str:
    return abridged([f"{s.settled.participant} (session {s.settled.session})" for s in sessions])
