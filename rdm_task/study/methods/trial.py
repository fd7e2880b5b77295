"""One kind of trial in words. Each clause has one topic, so that kinds can be compared by them."""

from collections.abc import Iterator

from pydantic import BaseModel

from rdm_task.common.words import counted, joined
from rdm_task.design.trial.dots import Dots
from rdm_task.design.trial.durations import Drawn
from rdm_task.design.trial.keys import key_label
from rdm_task.design.trial.motions import MOTIONS
from rdm_task.design.trial.scoring import Boost, Points, Scheme, Streak
from rdm_task.design.trial.settings import TrialSettings

_COLOURS = {"#000000": "black", "#ffffff": "white"}
_HEADINGS = {0.0: "right", 90.0: "up", 180.0: "left", 270.0: "down"}
_NOISE = {
    "direction": "each noise dot kept one random direction",
    "walk": "each noise dot took a new random direction at every move",
    "position": "each noise dot jumped to a random place at every move",
}


def trial_in_words(trial: TrialSettings) -> list[str]:
    """Clauses without a capital or a full stop, in the order of a reader's questions."""
    return [
        *_dots(trial.shown_dots, trial.colours.background),
        *_motion(trial.dots),
        _direction(trial),
        *_before_the_dots(trial),
        *_answer(trial),
        *_after_the_answer(trial),
        *_scoring(trial.scoring),
    ]


def settings_in_words(section: BaseModel) -> str:
    """For a kind of section that has no wording of its own here."""
    settings = section.model_dump(exclude_none=True)
    kind = settings.pop("kind")
    return f"'{kind}' ({', '.join(f'{name} {value}' for name, value in settings.items())})"


def _time(duration: float | Drawn) -> str:
    return str(duration) if isinstance(duration, Drawn) else f"{duration:g} s"


def _colour(name: str | None) -> str:
    return _COLOURS.get(str(name).lower(), str(name))


def _heading(dots: Dots, side: str) -> str:
    degrees = dots.heading_deg(side)
    return _HEADINGS.get(degrees, f"towards {degrees:g}° (anticlockwise from right)")


def _dots(dots: Dots, background: str) -> Iterator[str]:
    width, height = dots.field_size_deg
    shape = {"square": ("square", "rectangular"), "circle": ("circular", "elliptical")}
    size = f"{width:g}°" if width == height else f"{width:g}° × {height:g}°"
    place = ""
    if dots.centre_x_deg or dots.centre_y_deg:
        place = f", centred at ({dots.centre_x_deg:g}°, {dots.centre_y_deg:g}°)"
    yield f"dots moved in a {size} {shape[dots.field_shape][width != height]} field{place}"
    count = f"{dots.visible:.0f} dots on view at a time"
    if dots.density_per_deg2_s or dots.density_per_deg2:
        unit = "dots/deg²/s" if dots.density_per_deg2_s else "dots/deg²"
        count += f" ({dots.density_per_deg2_s or dots.density_per_deg2:g} {unit})"
    on_average = "on average " if dots.field_shape == "circle" else ""
    yield f"there were {on_average}{count}, each {dots.size_deg:g}° across"
    colour = _colour(dots.colour)
    if dots.second_colour:
        colour += f" or ({100 * dots.second_share:g}% of them) {_colour(dots.second_colour)}"
    yield f"the dots were {colour} on {_colour(background)}"
    sets = f", in {dots.sets} interleaved sets" if dots.sets > 1 else ""
    life = f", and each lasted {dots.lifetime_s:g} s" if dots.lifetime_s else ""
    yield f"the dots were updated at {dots.step_hz:g} Hz{sets}{life}"


def _motion(dots: Dots) -> Iterator[str]:
    chosen = "for the whole trial" if dots.signal == "kept" else "anew at every move"
    yield f"each dot carried the signal with a probability equal to the coherence, drawn {chosen}"
    mean = "a mean of " if dots.motion == "brownian" else ""
    way = f"{_heading(dots, 'left')} or {_heading(dots, 'right')}"
    yield f"signal dots moved {way} at {mean}{dots.speed_deg_s:g}°/s"
    if dots.motion == "brownian":
        yield (
            "steps along the axis were uniformly distributed, forward for signal dots and either "
            f"way for noise dots, and all dots jittered across it (SD {dots.jitter_deg_s:g}°/s)"
        )
    else:
        rule = MOTIONS[dots.motion].__doc__
        yield _NOISE.get(dots.motion, f"the motion was of the kind '{dots.motion}' ({rule})")


def _direction(trial: TrialSettings) -> str:
    if trial.right_share is not None:
        return f"{100 * trial.right_share:g}% of trials moved {_heading(trial.dots, 'right')}"
    if trial.repeat_share is not None:
        return f"the last direction was repeated with a probability of {trial.repeat_share:g}"
    return "the direction was drawn at random"


def _before_the_dots(trial: TrialSettings) -> Iterator[str]:
    timing, phases = trial.timing, trial.own_phases
    yield "a key press started each trial" if "start" in phases else "trials started by themselves"
    if cue := trial.cue:
        arrow = "a two-headed arrow"
        if cue.arrow in ("left", "right"):
            arrow = f"an arrow pointing {_heading(trial.dots, cue.arrow)}"
        shown = [f'"{" ".join(cue.text.split())}"'] * bool(cue.text)
        shown += [arrow] * bool(cue.arrow) + ["a picture"] * bool(cue.picture)
        stays = ", and stayed until the answer" if cue.stays else ""
        yield f"a cue ({joined(shown)}) was shown for {_time(timing.cue_s)}{stays}"
    if "fixation" in phases:
        yield f"a fixation {trial.fixation.shape} preceded the dots by {_time(timing.fixation_s)}"
    if trial.fixation.stays:
        yield f"a fixation {trial.fixation.shape} stayed on with the dots"


def _answer(trial: TrialSettings) -> Iterator[str]:
    timing = trial.timing
    if timing.stimulus_s is None:
        yield "the dots stayed until the answer"
    else:
        yield f"the viewing time was {_time(timing.stimulus_s)}"
        delay = f" and a delay of {_time(timing.delay_s)}" if "delay" in trial.own_phases else ""
        yield {
            "during": "an earlier answer ended the dots",
            "throughout": "an earlier answer was taken, but did not end the dots",
            "after": f"answers were taken only after the dots{delay}",
        }[timing.answer]
    if timing.dots_after_s:
        yield f"the dots then went on for {_time(timing.dots_after_s)}"
    keys = joined(key_label(key) for key in (trial.keys.left, trial.keys.right))
    yield f"answers were given with the keys {keys}"
    yield (
        f"the deadline was {timing.deadline_s:g} s"
        if timing.deadline_s
        else "there was no deadline"
    )
    if timing.too_slow_s:
        yield f"answers after {timing.too_slow_s:g} s were called too slow"
    if timing.too_fast_s:
        yield f"answers before {timing.too_fast_s:g} s were called too fast"


def _after_the_answer(trial: TrialSettings) -> Iterator[str]:
    timing = trial.timing
    if rating := trial.rating:
        limit = f", within {rating.deadline_s:g} s" if rating.deadline_s else ""
        when = f"after a blank of {_time(timing.interval_s)}, " if timing.interval_s else ""
        yield f"{when}{rating.name} was rated on a {len(rating.keys)}-point scale{limit}"
    if trial.feedback and timing.feedback_s:
        yield f"feedback on accuracy was shown for {timing.feedback_s:g} s"
    else:
        yield "no feedback on accuracy was given"
    if timing.error_timeout_s:
        missed = " or a missed deadline" if timing.deadline_s else ""
        yield f"an error{missed} added a time-out of {timing.error_timeout_s:g} s"
    if timing.too_fast_s and timing.too_fast_timeout_s:
        yield f"an answer that was too fast added a time-out of {timing.too_fast_timeout_s:g} s"
    if timing.gap_s:
        yield f"a blank of {_time(timing.gap_s)} ended the trial"
    if timing.trial_s:
        yield f"each trial was filled up to at least {timing.trial_s:g} s"


def _scoring(scheme: Scheme) -> Iterator[str]:
    match scheme:
        case Streak():
            yield (
                f"a correct answer earned {counted(scheme.points, 'point')}, multiplied by "
                f"{scheme.factor} after every {scheme.run_length} correct answers in a row until "
                "the next error"
            )
        case Boost():
            yield (
                f"a correct answer earned {counted(scheme.points, 'point')}, and "
                f"{scheme.run_length} in a row earned a boost (at most {scheme.max_held} could be "
                "held), which could be spent to skip a trial that then counted as correct"
            )
        case Points():
            amounts = scheme.model_dump(exclude={"kind"}, exclude_none=True)
            listed = (
                f"{points:+} for {outcome.replace('_', ' ')}"
                for outcome, points in amounts.items()
                if points or outcome.startswith("correct")
            )
            yield f"the points were {joined(listed)} answers"
        case _ if scheme.scored:
            yield f"answers were scored by the scheme {settings_in_words(scheme)}"
