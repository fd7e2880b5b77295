import json
from pathlib import Path

import numpy as np
import pytest

from tests.support.desktop import PX_PER_DEG


def test_direction_speed_and_size_in_rendered_pixels(desktop):
    status, output = desktop.run(program=[Path(__file__).with_name("pixels.py")])
    assert status == 0, output
    found = json.loads(output[output.index('{"left') :])
    per_step = PX_PER_DEG / 60
    for name, speed_deg_s in [("left 1", -2), ("right 1", 2), ("right 0", 0)]:
        assert np.array(found[name]["mean"]) / per_step == pytest.approx([speed_deg_s, 0], abs=0.2)
        assert found[name]["sd"][1] / per_step == pytest.approx(2.5, rel=0.1)
    assert found["right 0"]["sd"][0] / per_step == pytest.approx(4 / 3**0.5, rel=0.1)
    assert found["one"]["px_per_s"] / PX_PER_DEG == pytest.approx(1, rel=0.05)
    # A dot between pixels is as bright as one on a pixel.
    areas = np.array(found["one"]["areas"])
    assert areas == pytest.approx(np.pi * (0.06 * PX_PER_DEG) ** 2, rel=0.08)
    assert np.array(found["span"]) / PX_PER_DEG == pytest.approx([12, 12], abs=0.3)
