"""What each screen shows."""

from rdm_task.data.record import Record
from rdm_task.design import Condition
from rdm_task.design.schedule import Trial
from rdm_task.design.scoring import Boost, Standing
from rdm_task.design.text import fill
from rdm_task.presentation.display import Box, Label, Scene
from rdm_task.rig.settings import Rig

BAR = Box("", x=0, y=-0.26, width=0.45, height=0.045)
_KEY_SIGNS = {"left": "←", "right": "→", "up": "↑", "down": "↓"}
_PATCH = 0.08


def on_bar(place: tuple[float, float]) -> bool:
    return abs(place[0] - BAR.x) <= BAR.width / 2 and abs(place[1] - BAR.y) <= BAR.height


def photodiode_patch(rig: Rig, aspect: float, lit: bool) -> Scene:
    if rig.photodiode == "off":
        return ()
    x = (aspect - _PATCH) / 2 * (1 if "right" in rig.photodiode else -1)
    y = (1 - _PATCH) / 2 * (1 if "top" in rig.photodiode else -1)
    return (Box("white" if lit else "black", x, y, _PATCH, _PATCH),)


class Screens:
    def __init__(self, condition: Condition) -> None:
        self.condition = condition
        self.text, self.colours = condition.text, condition.colours
        self.shows_score = condition.feedback and condition.scoring.kind != "none"

    def say(self, sentence: str, standing: Standing, trial: int = 0) -> str:
        keys, scoring = self.condition.keys, self.condition.scoring
        # A font of the lab's own may have no arrows.
        signs = ({} if self.text.font else _KEY_SIGNS) | self.text.key_names
        values = {
            f"{'continue' if use == 'next' else use}_key": signs.get(key, key.upper())
            for use, key in keys
        }
        numbers = {
            "trials": self.condition.schedule.n_trials,
            "trial": trial - self.condition.practice.trials,
            "base_points": getattr(scoring, "points", 0),
            "run_length": getattr(scoring, "run_length", 0),
            "factor": getattr(scoring, "factor", 1),
            "points": standing.points,
            "score": standing.score,
            "streak": standing.run,
            "boosts": standing.boosts,
        }
        return fill(sentence, values | {name: str(value) for name, value in numbers.items()})

    def message(self, sentence: str, standing: Standing, detail: str = "") -> Scene:
        return (
            Label(self.say(sentence, standing), self.colours.text, y=0.04),
            Label(detail, self.colours.faint, y=-0.38, size=0.028, height=0.2),
        )

    def page(self, sentence: str, standing: Standing, passable: bool) -> Scene:
        hint = self.say(self.text.next_page, standing) if passable else ""
        return self.message(sentence, standing, hint)

    def closing(self) -> str:
        scored = self.condition.scoring.kind != "none"
        return self.text.closing + (f"\n\n{self.text.score}" if scored else "")

    def ready(self, trial: Trial, standing: Standing) -> Scene:
        heading = self.text.practice if trial.practice else self.text.progress
        scene = (
            Label(self.say(heading, standing, trial.number), self.colours.faint, 0.42, size=0.028),
            Label(self.say(self.text.ready, standing, trial.number), self.colours.text, y=0),
        )
        return scene if trial.practice else scene + self._standing(standing)

    def fixation(self) -> Scene:
        colour = self.colours.dots
        return (Box(colour, 0, 0, 0.03, 0.003), Box(colour, 0, 0, 0.003, 0.03))

    def feedback(self, record: Record, standing: Standing) -> Scene:
        """Empty where there is nothing to say."""
        if record.boosted:
            sentence, colour = self.text.bought, self.colours.boost
        elif record.timed_out:
            sentence, colour = self.text.too_slow, self.colours.wrong
        elif not (self.condition.feedback or record.practice):
            return ()
        elif record.correct:
            sentence, colour = self.text.correct, self.colours.correct
        else:
            sentence, colour = self.text.wrong, self.colours.wrong
        scene: Scene = (Label(self.say(sentence, standing, record.trial), colour, 0.03, size=0.06),)
        if self.shows_score and record.points:
            scene += (Label(self.say(self.text.points, standing), colour, y=-0.05, height=0.08),)
        return scene if record.practice else scene + self._standing(standing)

    def _standing(self, standing: Standing) -> Scene:
        scoring, scene = self.condition.scoring, []
        if self.shows_score:
            scene.append(self._small(self.text.score, standing, self.colours.text, 0.37))
        if self.shows_score and scoring.kind == "streak":
            scene.append(self._small(self.text.streak, standing, self.colours.faint, BAR.y))
        return (*scene, *(self._bar(scoring, standing) if scoring.kind == "boost" else ()))

    def _bar(self, scoring: Boost, standing: Standing) -> Scene:
        full = standing.boosts > 0
        lit = scoring.run_length if standing.boosts == scoring.max_held else standing.run
        step = BAR.width / scoring.run_length
        segments = [
            Box(
                self.colours.boost if index < lit else self.colours.faint,
                x=(index + 0.5) * step - BAR.width / 2,
                y=BAR.y,
                width=step - 0.008,
                height=BAR.height if index < lit else BAR.height / 4,
                rounded=True,
            )
            for index in range(scoring.run_length)
        ]
        caption = self.text.bar_full if full else self.text.bar_filling
        caption += " (×{boosts})" if standing.boosts > 1 else ""
        colour = self.colours.boost if full else self.colours.faint
        return (*segments, self._small(caption, standing, colour, BAR.y - 0.06))

    def _small(self, sentence: str, standing: Standing, colour: str, y: float) -> Label:
        return Label(self.say(sentence, standing), colour, y, size=0.028, height=0.06)
