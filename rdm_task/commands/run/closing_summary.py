"""What the supervisor is told at the end of a session."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from rdm_task.data.record import Record
from rdm_task.design.criterion import CRITERION


def summarise(records: Sequence[Record], path: Path) -> str:
    answers: dict[float, list[bool]] = defaultdict(list)
    for record in records:
        if record.response and not record.practice:
            answers[record.coherence].append(record.correct)
    accuracy = {level: sum(given) / len(given) for level, given in sorted(answers.items())}
    lines = [
        f"Coherence {level:g}: {share:.0%} correct of {len(answers[level])}"
        for level, share in list(accuracy.items())[-12:]
    ]
    if accuracy and len(records) == records[-1].planned_trials:
        verdict = "met" if accuracy[max(accuracy)] >= CRITERION else "NOT met"
        lines += [f"The {CRITERION:.0%} criterion at the highest coherence was {verdict}."]
    dropped = sum(record.frames_dropped for record in records)
    due = dropped + sum(record.frames_shown for record in records)
    affected = sum(record.frames_dropped > 0 for record in records)
    lines.append(
        f"\nTiming: {dropped} of {due} frames dropped ({dropped / max(due, 1):.1%}), "
        f"in {affected} of {len(records)} trials."
    )
    return "\n".join([*lines, f"The data is in {path.resolve()}"])
