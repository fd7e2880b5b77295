"""Relate a library's clock to ours, which is `time.perf_counter`."""

import time
from collections.abc import Callable


def clock_offset_s(their_clock: Callable[[], float]) -> float:
    """Our clock minus theirs, from the tightest of three readings."""

    def reading() -> tuple[float, float]:
        before, theirs, after = time.perf_counter(), their_clock(), time.perf_counter()
        return after - before, (before + after) / 2 - theirs

    _, offset_s = min(reading(), reading(), reading())
    return offset_s
