import numpy as np
import pytest
from PIL import Image

from rdm_task.design import font_path
from rdm_task.presentation.display import Arrow, Disc, Label, Picture
from rdm_task.presentation.paint import paint


@pytest.mark.parametrize("text", ["Größe ← Ωμέγα", "word " * 390, "9" * 1000])
def test_any_text_fits_its_place_and_is_not_cut_off(text):
    picture = paint(Label(text, "white", 0), 1000, font_path(""))
    ink = np.array(picture.getchannel("A"))
    assert picture.width <= 1190
    assert picture.height <= 702
    assert 0 < ink.sum() == ink[1:-1, 1:-1].sum()


def ink_of(element):
    return np.array(paint(element, 1000, font_path("")).getchannel("A")) / 255


@pytest.mark.parametrize("heading_deg", [0, 45, 90, 180, 270])
def test_an_arrows_weight_lies_towards_its_heading(heading_deg):
    ink = ink_of(Arrow("white", 0.2, heading_deg))
    rows, columns = np.indices(ink.shape) - 99.5
    found_deg = np.degrees(np.arctan2(-(rows * ink).sum(), (columns * ink).sum()))
    assert (found_deg - heading_deg + 180) % 360 - 180 == pytest.approx(0, abs=3)


def test_an_arrow_with_two_heads_favours_neither_side():
    ink = ink_of(Arrow("white", 0.2, 0, two_heads=True))
    assert ink[:, :100].sum() == pytest.approx(ink[:, 100:].sum(), rel=0.02)


def test_a_disc_has_a_circles_area():
    assert ink_of(Disc("red", 0.1)).sum() == pytest.approx(np.pi * 50**2, rel=0.01)


def test_a_picture_keeps_its_shape_and_colour(tmp_path):
    Image.new("RGB", (30, 10), (10, 200, 30)).save(tmp_path / "cue.png")
    picture = paint(Picture(str(tmp_path / "cue.png"), 0.1), 1000, font_path(""))
    assert picture.size == (300, 100)
    assert picture.getpixel((150, 50)) == (10, 200, 30, 255)
