import numpy as np
import pytest

from rdm_task.design.fonts import font_path
from rdm_task.presentation.display import Label
from rdm_task.presentation.paint import paint


@pytest.mark.parametrize("text", ["Größe ← Ωμέγα", "word " * 390, "9" * 1000])
def test_any_text_fits_its_place_and_is_not_cut_off(text):
    picture = paint(Label(text, "white", 0), 1000, font_path(""))
    ink = np.array(picture.getchannel("A"))
    assert picture.width <= 1190 and picture.height <= 702
    assert ink.any() and not (ink[[0, -1]].any() or ink[:, [0, -1]].any())
