"""What `rdm-task check` says about a design that has no mistakes."""

from rdm_task.design import Condition, load_condition
from rdm_task.design.schedule import make_schedule

TYPICAL_START_S, TYPICAL_ANSWER_S, TYPICAL_PAGE_S = 0.7, 1.5, 20.0


def describe(condition: Condition) -> str:
    """A design in one line: its trials and its expected duration."""
    trials, timing = make_schedule(condition, seed=0), condition.timing
    answer_s = min(TYPICAL_ANSWER_S, timing.deadline_s or TYPICAL_ANSWER_S)
    trial_s = (
        TYPICAL_START_S + timing.fixation_s + answer_s + timing.feedback_s * condition.feedback
    )
    breaks = trials[-1].block - 1
    pauses_s = TYPICAL_PAGE_S * (len(condition.text.instructions) + 1)
    pauses_s += breaks * max(TYPICAL_PAGE_S, condition.blocks.minimum_break_s)
    levels = {trial.coherence for trial in trials if not trial.practice}
    parts = [f"{condition.schedule.n_trials} trials at {len(levels)} levels"]
    parts += [f"{condition.practice.trials} for practice"] if condition.practice.trials else []
    parts += [f"{breaks} break{'s' * (breaks > 1)}"] if breaks else []
    minutes = max(1, round((len(trials) * trial_s + pauses_s) / 60))
    english = _left_in_english(condition)
    return (
        f"{condition.name}: ok. {', '.join(parts)}; about {minutes} min, "
        f"if an answer takes {answer_s:g} s."
        + (f"\nMost of the text is your own, but not: {', '.join(english)}." if english else "")
    )


def _left_in_english(condition: Condition) -> list[str]:
    """The sentences that a translation forgot: shown in this design, and still ours."""
    kind, timing = condition.scoring.kind, condition.timing
    unused = {
        "font key_names points": True,
        "streak_rules streak": kind != "streak",
        "boost_rules bar_filling bar_full bought": kind != "boost",
        "score": kind == "none",
        "practice_start practice_end practice": not condition.practice.trials,
        "correct wrong": not (condition.feedback or condition.practice.trials),
        "rest": not condition.blocks.trials,
        "too_slow": not timing.deadline_s,
    }
    hidden = " ".join(names for names in unused if unused[names]).split()
    ours = load_condition("experiment2" if kind == "boost" else "experiment1").text
    shown = {
        name: text == getattr(ours, name) for name, text in condition.text if name not in hidden
    }
    left = [name for name in shown if shown[name]]
    return left if 2 * len(left) < len(shown) else []
