"""The instrument: the part of a trial's history that the schedule alone decided."""

from collections.abc import Sequence

import numpy as np

from analysis.ddm.fits import Fit
from analysis.trials.history import History
from analysis.trials.timeline import MOST_BANDS, Timeline, changes, group_means, places_in_runs

STRETCH_TRIALS = 200
TIME_KNOTS = 10
"""Of the broken line that follows practice and slow drift through each stretch."""


def expected_z(fixed: Fit) -> np.ndarray:
    """The z that each trial's coherence leads one to expect.

    Its course over the levels is the whole study's. Its size is the participant's: coherence moves
    the decision time more in those with more drift·bound, and their trials should count for more.
    """
    history, line = fixed.problem.history, fixed.problem.history.timeline
    bins = line.band
    course = np.nan_to_num(group_means(history.z, bins, history.timed))
    pull = fixed.thetas[:, 0] * np.exp(fixed.thetas[:, 1])
    pull = (pull + np.median(pull)) / 2  # the fits are noisy, so go half of the way
    pulls = np.maximum(pull[:, None] * group_means(line.coherence, bins, bins >= 0), 1e-3)
    size = np.log(np.tanh(pulls) / pulls).std(axis=1) + 1e-3
    return course[bins] * (size / size.mean())[line.person]


def errors_before(history: History, lag: int = 1) -> np.ndarray:
    line = history.timeline
    return history.lagged((line.correct == 0) & line.answered, lag).astype(float)


def free_of_outcomes(columns: list[np.ndarray], history: History, rows: np.ndarray) -> np.ndarray:
    """`purged` of errors and boosts too: they follow the schedule, and may move the threshold."""
    errors = [errors_before(history, lag) for lag in (1, 2)]
    boosts = history.lagged(history.timeline.boosted)
    return purged(columns, history.timeline, rows, [boosts], errors)


def purged(
    columns: list[np.ndarray],
    line: Timeline,
    rows: np.ndarray,
    controls: Sequence[np.ndarray] = (),
    errors: Sequence[np.ndarray] = (),
    knots: int = TIME_KNOTS,
) -> np.ndarray:
    """Columns at the given rows, less all that the current coherence, the time, the controls and
    the errors (one, two, ... trials back) explain, by least squares within each stretch."""
    session = line.session[rows]
    size = np.bincount(session)[session]
    part = places_in_runs(changes(session)) * -(-size // STRETCH_TRIALS) // size
    begins = changes(session) | changes(part)
    stretch, place = np.cumsum(begins) - 1, places_in_runs(begins)
    time = place / np.maximum(np.bincount(stretch)[stretch] - 1, 1) * (knots - 1)
    bins = line.band[rows]
    explaining = [
        *(lagged[rows] for lagged in errors),
        *(bins == level for level in range(bins.max() + 1)),
        *(np.maximum(1 - np.abs(time - knot), 0) for knot in range(1, knots)),
        *([line.coherence[rows]] if len(line.levels) > MOST_BANDS else []),
        *(control[rows] for control in controls),
    ]
    table = np.zeros((stretch[-1] + 1, place.max() + 1, len(explaining) + len(columns)))
    table[stretch, place] = np.column_stack([*explaining, *(column[rows] for column in columns)])
    x, y = np.split(table, [len(explaining)], axis=2)
    # The small ridge lets a stretch lack a level, or have no errors.
    projector = np.linalg.inv(x.mT @ x + 1e-7 * np.eye(len(explaining))) @ x.mT
    weights = projector @ y
    left = y - x @ weights
    # A trial's own error is a control for the next trials, and leaks back through the time
    # terms. Left in, that would bias γ by about -0.01 (Nickell's bias).
    for lag in range(1, len(errors) + 1):
        leak = np.einsum("stk,skt->st", x[:, :-lag], projector[..., lag:]) * x[:, lag:, lag - 1]
        left[:, :-lag] -= leak[..., None] * weights[:, None, lag - 1]
    return left[stretch, place].T
