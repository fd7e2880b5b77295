from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from rdm_task.cli import main
from rdm_task.data.sidecar import read_sidecar
from rdm_task.design import load_condition
from tests.support.desktop import rows_of
from tests.support.scripted import new_log, play, resumed


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def test_check_gives_the_count_and_duration_and_goes_on_after_a_mistake(command):
    status, said = command(main, "check", "absent.yaml", "experiment1")
    assert status == 1 and "161 trials" in said and "about 10 min" in said and "absent.yaml" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run experiment1 --participant 1", "lacks width_cm, distance_cm, refresh_hz"),
        ("run experiment1 --participant 1 --rig absent.yaml", "no rig file"),
        ("run experiment1 --participant =1+1 --rehearse", "cannot be a participant ID"),
        ("run --autopilot", "xvfb-run"),
        ("run", "no display"),
        ("run --resume", "no unfinished session"),
        ("rig --width-cm 2", "width_cm: 2.0 cannot be used"),
        ("scores", "holds no sessions"),
        ("replay absent.csv", "absent.json is missing"),
    ],
)
def test_a_mistake_gets_a_message_and_a_failing_status(command, arguments, message):
    status, said = command(main, *arguments.split())
    assert status == 1 and message in said


def test_copy_makes_a_design_of_ones_own_and_overwrites_nothing(command, tmp_path):
    assert command(main, "copy", "experiment2", "mine.yaml")[0] == 0
    assert (
        load_condition("mine.yaml").name == "mine" and (tmp_path / "condition.schema.json").exists()
    )
    assert "already exists" in command(main, "copy", "pilot", "mine.yaml")[1]


def test_preview_animates_each_level(command, tmp_path):
    assert command(main, "preview", "experiment1")[0] == 0
    with Image.open(tmp_path / "preview" / "experiment1-dots.gif") as animation:
        assert animation.n_frames == 75 and animation.width == 5 * 280
    assert (tmp_path / "preview" / "experiment1-schedule.png").stat().st_size > 10_000


def test_a_replay_shows_the_dots_that_the_trial_showed(command, tmp_path, design):
    stage = play(log := new_log(tmp_path, design("dots: {count: 5, size_deg: 0.3}")), "cvc")
    assert command(main, "replay", log.path, "--trial", 2, "--movie", "2.mp4")[0] == 0
    _, *frames = imageio_ffmpeg.read_frames("2.mp4")
    assert len(frames) == round(0.503 * 60)
    x, y = stage.paths[-1].at(20) * 720 / (1.08 * 12)
    picture = np.frombuffer(frames[20], np.uint8).reshape(720, 720, 3)
    assert picture[(360 - y).astype(int), (360 + x).astype(int)].min() > 200 and picture.mean() < 2
    assert "new .mp4" in command(main, "replay", log.path, "--movie", "2.mp4")[1]


def test_a_replay_in_a_window(desktop, tmp_path):
    play(log := new_log(tmp_path), "c")
    assert desktop.run("replay", log.path)[0] == 0


def test_a_mistyped_id_is_corrected_and_the_old_files_are_kept(command, tmp_path):
    play(log := new_log(tmp_path, participant="070"), "cc")
    new_log(tmp_path, participant="008")
    before = log.path.read_bytes()
    assert "already has" in command(main, "rename", log.path, "008")[1]
    assert command(main, "rename", log.path, "007")[0] == 0
    play(resumed(path := tmp_path / "sub-007_ses-1.csv"), "c")
    assert [row["participant"] for row in rows_of(path)] == ["007"] * 3
    assert "from 070" in read_sidecar(path).notes[0]
    assert not log.path.exists() and next(tmp_path.glob("*.csv.mistyped1")).read_bytes() == before


def test_the_tutorials_design_is_fully_translated_and_a_gap_is_listed(command, tmp_path):
    tutorial = (Path(__file__).parents[3] / "docs" / "new-design.md").read_text(encoding="utf-8")
    text = tutorial.split("```yaml\n")[1].split("```")[0]
    (tmp_path / "sieben.yaml").write_text(text, encoding="utf-8")
    status, said = command(main, "check", "sieben.yaml")
    assert (
        status == 0
        and "168 trials at 7 levels, 6 for practice, 1 break" in said
        and "but not" not in said
    )
    (tmp_path / "sieben.yaml").write_text(text.replace("  wrong: Falsch\n", ""), encoding="utf-8")
    assert "but not: wrong." in command(main, "check", "sieben.yaml")[1]
