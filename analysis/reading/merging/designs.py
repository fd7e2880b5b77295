"""Sessions that ran different designs under one name, and models beside people, are kept apart."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from analysis.reading.account import some_of
from analysis.reading.merging.own import OwnSession
from analysis.reading.merging.parts import Part


@dataclass
class _Design:
    sessions: list[OwnSession] = field(default_factory=list)
    lengths: set[float] = field(default_factory=set)
    levels: set[float] = field(default_factory=set)

    def add(self, session: OwnSession) -> None:
        self.sessions.append(session)
        self.lengths.add(_length(session))
        self.levels |= _levels(session)

    def could_have_run(self, session: OwnSession) -> bool:
        """An unfinished session may not have reached every level."""
        levels = _levels(session)
        return _length(session) in self.lengths and (levels <= self.levels or levels >= self.levels)


def name_conditions(parts: list[Part], pool: bool) -> dict[str, list[str]]:
    """Give each part the name that it is analysed under. Returns what to say of each name."""
    for flag in ("simulated", "rehearsal"):
        unmarked = {part.condition for part in parts if not part.is_marked(flag)}
        for part in parts:
            if part.is_marked(flag) and part.condition in unmarked:
                part.condition += f" ({flag})"
    by_name: dict[str, dict[OwnSession, list[Part]]] = defaultdict(lambda: defaultdict(list))
    for part in parts:
        if part.own:
            by_name[part.condition][part.own].append(part)

    notes: dict[str, list[str]] = defaultdict(list)
    for name, parts_of in by_name.items():
        designs = _designs(list(parts_of))
        if len(designs) > 1 and pool:
            notes[name].append(
                f"{len(designs)} different designs ran under the name {name}, and were pooled as "
                f"--pool-designs asks: {'; '.join(map(_listed, designs))}."
            )
        elif len(designs) > 1:
            for number, sessions in enumerate(designs, 1):
                own_name = f"{name} (design {number})"
                notes[own_name].append(
                    f"{len(designs)} different designs ran under the name {name}, and are analysed "
                    f"apart unless you add --pool-designs. Design {number} has {_listed(sessions)}."
                )
                for part in (part for session in sessions for part in parts_of[session]):
                    part.condition = own_name
    return notes


def _designs(sessions: list[OwnSession]) -> list[list[OwnSession]]:
    """By their identity; format 1 without a sidecar has none, and goes by its length and levels."""
    sessions = sorted(sessions, key=lambda each: (each.settled.participant, each.settled.session))
    identified: dict[str, list[OwnSession]] = defaultdict(list)
    for session in sessions:
        identified[session.design].append(session)
    unidentified = identified.pop("", [])
    if not unidentified:
        return list(identified.values())
    known, unknown = [_Design() for _ in identified], list[_Design]()
    for design, members in zip(known, identified.values(), strict=True):
        for session in members:
            design.add(session)
    for session in sorted(unidentified, key=lambda session: -len(_levels(session))):
        fitting = [design for design in known if design.could_have_run(session)]
        if len(fitting) != 1:
            fitting = [design for design in unknown if design.could_have_run(session)]
        if not fitting:
            unknown += (fitting := [_Design()])
        fitting[0].add(session)
    return [design.sessions for design in known + unknown]


def _length(session: OwnSession) -> float:
    return float(np.nan_to_num(session.numbers("planned_trials")).max())


def _levels(session: OwnSession) -> set[float]:
    coherences = session.numbers("coherence")
    return set(coherences[np.isfinite(coherences)].round(6).tolist())


def _listed(sessions: list[OwnSession]) -> str:
    return some_of([f"{s.settled.participant} (session {s.settled.session})" for s in sessions])
