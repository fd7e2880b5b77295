"""Run in a process of its own: show dots in a real window, and measure what the screen holds."""

import json
import sys
from itertools import islice, pairwise

import numpy as np
from PIL import ImageGrab
from scipy import ndimage

from rdm_task.design import load_condition
from rdm_task.design.schema import Dots
from rdm_task.hardware.station import open_station
from rdm_task.presentation.frame_loop import Stimulus
from rdm_task.rig.settings import Rig
from rdm_task.stimulus.dots import DotPath


def centres():
    """Each blob's x and y in pixels (y downward), and its area."""
    light = np.array(ImageGrab.grab((400, 120, 880, 600)).convert("L")) / 255
    labels, count = ndimage.label(light > 0, np.ones((3, 3)))
    blobs = range(1, count + 1)
    places = np.array(ndimage.center_of_mass(light, labels, blobs))[:, ::-1]
    return places, ndimage.sum(light, labels, blobs)


def brownian_moves(frames, dots, coherence, direction):
    path, seen = DotPath(dots, coherence, direction, seed=1), []
    for step in range(25):
        frames.flip(path.frame(step))
        seen.append(centres()[0])
    moves = []
    for before, after in pairwise(seen):
        gaps = after[:, None] - before[None]
        nearest = gaps[np.arange(len(after)), np.hypot(*gaps.T).argmin(axis=0)]
        moves += nearest[np.hypot(*nearest.T) < 5].tolist()
    return {"mean": np.mean(moves, axis=0).tolist(), "sd": np.std(moves, axis=0).tolist()}


def one_dot_against_the_clock(frames):
    path = DotPath(Dots(count=1, motion="walk", speed_deg_s=1), 1, "right", seed=2)
    with Stimulus(frames, path) as stimulus:
        seen = [(flip_s, *map(np.ravel, centres())) for flip_s in islice(stimulus, 40)]
    times, x = [flip_s for flip_s, *_ in seen], [place[0] for _, place, _ in seen]
    return {"px_per_s": np.polyfit(times, x, 1)[0], "areas": [area[0] for *_, area in seen]}


if __name__ == "__main__":
    condition = load_condition("experiment1")
    dots = condition.dots.model_copy(update={"count": 60})
    with open_station(condition, Rig(width_cm=50, distance_cm=57.29)) as (frames, _):
        found = {
            f"{direction} {coherence}": brownian_moves(frames, dots, coherence, direction)
            for direction, coherence in [("left", 1), ("right", 1), ("right", 0)]
        }
        found["one"] = one_dot_against_the_clock(frames)
        frames.flip(DotPath(condition.dots, 0, "left", seed=3).frame(0))
        found["span"] = np.ptp(centres()[0], axis=0).tolist()
    json.dump(found, sys.stdout)
