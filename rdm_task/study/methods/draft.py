"""The paragraphs, in the order of a methods section."""

from collections import defaultdict

from rdm_task.common.errors import UserError
from rdm_task.common.words import counted
from rdm_task.data.sidecar import Sidecar
from rdm_task.study.gather import Gathered
from rdm_task.study.methods.apparatus import apparatus, deviations
from rdm_task.study.methods.participants import participants
from rdm_task.study.methods.procedure import procedure


def draft_methods(found: Gathered) -> str:
    visits = [visit for person in found.people for visit in person.usable]
    sidecars = [visit.sidecar for visit in visits if visit.sidecar]
    if not sidecars:
        raise UserError(
            "No session that may be used has its sidecar there, and the .json files are what tell "
            "the design and the rig. Name folders that hold them."
        )
    n_simulated = sum(visit.session.latest.simulated for visit in visits)
    paragraphs = {
        "SIMULATED DATA": [f"{n_simulated} of the {len(visits)} sessions are a model's."]
        * bool(n_simulated),
        "Participants": participants(found.people, found.study),
        "Apparatus": apparatus([sidecar for sidecar in sidecars if sidecar.simulation is None]),
        **_procedures(sidecars),
        "Sessions": deviations(visits),
        "Not counted": [f"{counted(len(found.archive.unreadable), 'file')} could not be read."]
        * bool(found.archive.unreadable),
    }
    return "\n\n".join(f"{head}. {' '.join(text)}" for head, text in paragraphs.items() if text)


def _procedures(sidecars: list[Sidecar]) -> dict[str, list[str]]:
    """One for each design that was run, though two may have had one name."""
    by_name: dict[str, dict[str, list[Sidecar]]] = defaultdict(lambda: defaultdict(list))
    for sidecar in sorted(sidecars, key=lambda sidecar: sidecar.started):
        by_name[sidecar.condition.name][sidecar.condition.identity].append(sidecar)
    paragraphs = {}
    for name, designs in sorted(by_name.items()):
        for number, sessions in enumerate(designs.values(), 1):
            which = f", design {number}" if len(designs) > 1 else ""
            heading = f"Procedure ({name}{which}; {counted(len(sessions), 'session')})"
            paragraphs[heading] = procedure(sessions[-1].condition)
    return paragraphs
