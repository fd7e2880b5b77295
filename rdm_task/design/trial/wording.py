"""Fill a sentence's placeholders from a trial's settings and the participant's standing."""

from rdm_task.design.trial.keys import key_label
from rdm_task.design.trial.scoring import Standing
from rdm_task.design.trial.settings import TrialSettings
from rdm_task.design.trial.text import PLACEHOLDERS, fill


def name_of_key(key: str, settings: TrialSettings) -> str:
    # A font of the lab's own may have no arrows.
    return settings.text.key_names.get(key) or key_label(key, arrows=not settings.text.font)


def say(sentence: str, settings: TrialSettings, standing: Standing, n_counted: int) -> str:
    if "{" not in sentence:
        return sentence
    keys = {
        f"{'continue' if use == 'next' else use}_key": name_of_key(key, settings)
        for use, key in settings.keys
    }
    labels = {f"{side}_label": label for side, label in settings.labels}
    numbers = {
        "trials": n_counted,
        "trial": standing.trial,
        "factor": 1,
        "points": standing.points,
        "score": standing.score,
        "streak": standing.run,
        "boosts": standing.boosts,
        **settings.scoring.placeholders(),
    }
    answers, correct, total_rt_s = standing.tally
    means = {
        "accuracy": round(100 * correct / answers) if answers else "-",
        "mean_rt_ms": round(1000 * total_rt_s / answers) if answers else "-",
    }
    values = dict.fromkeys(PLACEHOLDERS, 0) | keys | labels | numbers | means
    return fill(sentence, {name: str(value) for name, value in values.items()})
