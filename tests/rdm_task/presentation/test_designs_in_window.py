"""Each bundled design in a real window with real keys, killed amid its own feature and resumed.

The designs are shortened, and their pauses are cut. All else is as it is bundled.
"""

import time
from collections import Counter

from rdm_task.storage.sidecar import read_sidecar
from tests.support.desktop import RIG, rows_of, until

SHORT = "practice: {trials: 0}\nschedule: {levels: [0.2], repeats: %d}\n"
QUICK = "feedback_s: 0.02, page_s: 0, gap_s: 0.02, error_timeout_s: 0.02"
DRAWN = "fixation_s: {uniform: [0.02, 0.06]}"


class Sitting:
    def __init__(self, desktop, name, settings, timing="fixation_s: 0.02", keys="fj"):
        self.desktop, self.keys, home = desktop, keys, desktop.home
        (home / "rig.yaml").write_text(RIG)
        (home / "short.yaml").write_text(
            f"extends: {name}\n{settings}\ntiming: {{{QUICK}, {timing}}}"
        )
        self.arguments = ["run", home / "short.yaml", "--participant", "007", "--rehearse"]
        self.arguments += ["--data", home / "data", "--rig", home / "rig.yaml"]
        self.path = home / "data" / "rehearsal-007_ses-1.csv"
        self.process = desktop.start(*self.arguments, "--seed", 1)

    @property
    def rows(self):
        return rows_of(self.path)

    def is_over(self):
        return bool(rows := self.rows) and rows[-1]["trial"] == rows[-1]["planned_trials"]

    def answer(self, count=1000, also=()):
        """Left on odd trials and right on even ones, until the session has so many."""
        while (done := len(self.rows)) < count and not self.is_over():
            self.desktop.start_trial()

            def press(done=done):
                time.sleep(0.03)
                if len(self.rows) == done:
                    for key in (self.keys[done % 2], *also, "space"):
                        self.desktop.tap(key)

            until(lambda done=done: len(self.rows) > done, press, every_s=0.01)

    def kill_and_resume(self):
        self.process.kill()
        self.process.wait()
        self.before = self.rows
        self.process = self.desktop.start(*self.arguments, "--resume")

    def finish(self, also=(), answers=("left", "right")):
        self.answer(also=also)
        self.said = self.desktop.leave(self.process)
        rows, kept = self.rows, len(self.before)
        assert self.process.returncode == 0, self.said
        assert read_sidecar(self.path).status == "finished"
        assert rows[:kept] == self.before
        assert rows[kept]["after_break"] == "1"
        assert [int(row["trial"]) for row in rows] == list(range(1, len(rows) + 1))
        assert [row["response"] for row in rows] == ([*answers] * len(rows))[: len(rows)]
        return rows

    def kill_when(self, is_due):
        until(is_due, lambda: self.desktop.tap("space"), every_s=0.01)
        self.kill_and_resume()

    def kill_at_cue(self, least_px, most_px):
        """A busy machine can miss a cue. The trial is then made void, and starts again."""

        def again():
            self.desktop.tap("escape" if self.desktop.dots_shown() else "space")

        until(lambda: least_px < self.lit_span() < most_px, again, every_s=0.01)
        self.kill_and_resume()

    def lit_span(self):
        """The width in pixels of what is lit at the screen's centre, if no dots are."""
        box = self.desktop.screenshot().crop((340, 300, 940, 420)).getbbox()
        return box[2] - box[0] if box and not self.desktop.dots_shown() else 0


def test_speed_accuracy_killed_at_a_cue(desktop):
    limit = "factors: {emphasis: {speed: {timing: {too_slow_s: 0.01}}}}"
    timing = "fixation_s: 0.02, cue_s: 0.3, deadline_s: 60"
    sitting = Sitting(desktop, "speed-accuracy", SHORT % 6 + limit, timing)
    sitting.answer(3)
    sitting.kill_at_cue(80, 260)
    rows = sitting.finish()
    slow = Counter((row["emphasis"], row["outcome"] == "too_slow") for row in rows)
    assert slow == {("speed", True): 3, ("accuracy", False): 3}


def test_prior_cue_killed_at_an_arrow(desktop):
    sitting = Sitting(desktop, "prior-cue", SHORT % 15, f"{DRAWN}, cue_s: 0.15, deadline_s: 60")
    sitting.answer(7)
    sitting.kill_at_cue(78, 88)  # 0.12 of 720 pixels
    valid = Counter(row["cue"] for row in sitting.finish() if row["cue"] == row["direction"])
    assert valid == {"left": 4, "right": 4}


def test_shadlen_killed_with_the_point_among_the_dots(desktop):
    sitting = Sitting(desktop, "shadlen", SHORT % 4, DRAWN)
    sitting.answer(2)
    desktop.start_trial()
    assert desktop.screenshot().getpixel((640, 360))[0] == 255
    sitting.kill_and_resume()
    for row in sitting.finish():
        assert float(row["fixation_shown_s"]) > float(row["fixation_s"]) - 0.02


def test_fixed_duration_killed_while_it_waits_for_the_answer(desktop):
    sitting = Sitting(desktop, "fixed-duration", SHORT % 4, "fixation_s: 0.02, deadline_s: 60")
    sitting.answer(2)
    desktop.start_trial()
    sitting.kill_when(lambda: sitting.lit_span() > 40)
    rows = sitting.finish()
    assert sorted(row["stimulus_s"] for row in rows) == ["0.1", "0.2", "0.4", "0.8"]
    for row in rows:
        assert float(row["rt_s"]) > float(row["stimulus_shown_s"]) > float(row["stimulus_s"]) - 0.03


def test_confidence_killed_at_the_rating(desktop):
    sitting = Sitting(desktop, "confidence", SHORT % 4, keys=("left", "right"))
    sitting.answer(2, also=["4"])
    desktop.answer("left")
    sitting.kill_when(lambda: sitting.lit_span() > 300)
    assert [row["confidence"] for row in sitting.finish(also=["2"])] == ["4", "4", "2", "2"]


def test_reward_rate_killed_within_a_timed_block(desktop):
    parts = "parts: [{name: first, duration_s: 3}, {name: second, duration_s: 0.5}]\n"
    timing = f"{DRAWN}, too_fast_s: 0.001"
    sitting = Sitting(desktop, "reward-rate", parts + "blocks: {minimum_break_s: 0}", timing)
    sitting.answer(2)
    sitting.kill_when(desktop.dots_shown)
    used_s = [float(row["part_time_s"]) for row in sitting.finish() if row["part"] == "first"]
    assert used_s == sorted(used_s)
    assert used_s[-2] < 3 <= used_s[-1]


def test_staircase_ramp_killed_within_the_staircase(desktop):
    search = "{name: staircase, trials: 6, staircase: {kind: quest, accuracies: [0.65, 0.95]}}"
    parts = f"parts: [{search}, {{own_levels: 5, trials: 5}}]"
    sitting = Sitting(desktop, "staircase-ramp", parts, keys=("left", "right"))
    sitting.answer(3)
    sitting.kill_when(desktop.dots_shown)
    assert [row["level"] for row in sitting.finish()] == [""] * 6 + ["1", "2", "3", "4", "5"]
    assert "did not settle" in sitting.said


def test_effort_probe_killed_among_its_surprises(desktop):
    schedule = "schedule: {levels: [0.1, 0.2, 0.3], cycles: 2, closing_trial: false}"
    sitting = Sitting(desktop, "effort-probe", schedule, keys=("left", "right"))
    sitting.answer(4)
    sitting.kill_when(desktop.dots_shown)
    rows = sitting.finish()
    assert [row["expected_coherence"] for row in rows] == ["0.1", "0.2", "0.3", "0.2"] * 2
    assert any(row["coherence"] != row["expected_coherence"] for row in rows)


def test_effort_choice_killed_at_the_choice_and_amid_a_questionnaire(desktop):
    choice = "{show: Which one will it be, keys: {d: easy, f: hard}, column: chosen}"
    steps = (
        f"parts: [{{trials: 4, before: [{choice}]}}]\nblocks: {{trials: null}}\n"
        "closing:\n- {show: Tired, keys: [1, 2], column: tired}\n"
        "- {show: Fun, keys: [3, 4], column: fun}"
    )
    sitting = Sitting(desktop, "effort-choice", steps, "fixation_s: 0.02, cue_s: 0.02")

    def trial(key):
        done = len(sitting.rows)
        until(
            desktop.dots_shown, lambda: [desktop.tap(one) for one in ("space", key)], every_s=0.01
        )
        until(lambda: len(sitting.rows) > done, lambda: desktop.tap("left"), every_s=0.03)

    def details():
        return read_sidecar(sitting.path).details

    trial("f")
    trial("d")
    sitting.kill_when(lambda: sitting.lit_span() > 200)
    trial("d")
    trial("f")
    until(details, lambda: desktop.tap("2"), every_s=0.03)
    sitting.kill_and_resume()
    until(lambda: "fun" in details(), lambda: [desktop.tap(key) for key in "13"], every_s=0.03)
    desktop.leave(sitting.process)
    assert (sitting.process.returncode, details()) == (0, {"tired": "2", "fun": "1"})
    chosen = [(row["chosen"], row["coherence"]) for row in sitting.rows]
    assert chosen == [("hard", "0.1"), ("easy", "0.4"), ("easy", "0.4"), ("hard", "0.1")]


def test_noise_onset_killed_in_the_noise_and_pressed_in_it(desktop):
    noise = "segments: {lead_in: {duration_s: {uniform: [0.8, 1]}}}"
    sitting = Sitting(desktop, "noise-onset", SHORT % 2 + noise, "fixation_s: 0, deadline_s: 60")

    def is_noise():
        box = desktop.screenshot().crop((340, 200, 940, 520)).getbbox()
        return box and 180 < box[2] - box[0] < 215 and not desktop.dots_shown()  # 8° is 205 pixels

    sitting.answer(1)
    sitting.kill_when(is_noise)
    until(is_noise, lambda: desktop.tap("space"), every_s=0.02)
    until(
        desktop.dots_shown,
        lambda: (desktop.tap("space"), is_noise() and desktop.tap("j")),
        every_s=0.02,
    )
    first, second = sitting.finish()
    assert first["early_press_s"] == ""
    assert (
        -float(second["lead_in_s"]) - 0.5
        < float(second["early_press_s"])
        < 0
        < float(second["rt_s"])
    )


def test_four_choice_killed_between_a_key_and_a_mouse_button(desktop):
    button = "answers: {choices: {down-right: {key: mouse_right}}}"
    timing = "fixation_s: 0.02, deadline_s: 60"
    sitting = Sitting(desktop, "four-choice", SHORT % 3 + button, timing, ("e", "mouse_right"))
    sitting.answer(1)
    sitting.kill_when(desktop.dots_shown)
    for row in sitting.finish(answers=("up-left", "down-right")):
        assert row["correct"] == str(int(row["response"] == row["direction"]))


def test_direction_report_killed_at_the_ring(desktop):
    sitting = Sitting(desktop, "direction-report", SHORT % 2, "fixation_s: 0.02, stimulus_s: 0.05")

    def ring_is_shown():
        return 225 < sitting.lit_span() < 235  # 9° is 230 pixels

    def pointer():
        found = desktop.root.query_pointer()
        return found.root_x, found.root_y

    def click_until(count, x, y):
        def click():
            desktop.click(x, y) if ring_is_shown() else desktop.tap("space")

        until(lambda: len(sitting.rows) >= count, click, every_s=0.05)

    click_until(1, 640 - 100, 360 - 100)
    # The answered ring may still be on the screen. The next one has the pointer at its centre.
    until(
        lambda: pointer() == (640, 360) and ring_is_shown(),
        lambda: desktop.tap("space"),
        every_s=0.05,
    )
    sitting.kill_and_resume()
    click_until(2, 640, 360 + 110)
    desktop.leave(sitting.process)
    assert read_sidecar(sitting.path).status == "finished"
    assert [round(float(row["response_deg"])) for row in sitting.rows] == [135, 270]
