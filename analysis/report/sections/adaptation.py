"""The report's sections on the adaptation test."""

from analysis.behaviour.inference import p_value
from analysis.effort.adaptation.conclusion import Adaptation, adaptation_test
from analysis.effort.adaptation.wording import course_sentence
from analysis.report.chapter import Chapter
from analysis.report.figures import adaptation as figures

_ESTIMATE = {
    "estimate": ("Estimate", ".3f"),
    "ci_low": ("95% from", ".3f"),
    "ci_high": ("to", ".3f"),
    "p": ("p", "p"),
    "p_corrected": ("Corrected p", "p"),
}
_NAMES = {
    "previous": "Last trial's difficulty",
    "expected": "Expected difficulty",
    "bound": "Log bound",
    "drift": "Drift",
    "non_decision_s": "Non-decision time (s)",
    "start": "Start, towards the last response",
    "drift_bias": "Drift, towards the last response",
    "guesses": "Log odds of a fast guess",
    "post_error": "Change in log bound after an error",
    "carry_over": "Drift per unit of the previous coherence",
}


def adaptation(chapter: Chapter) -> None:
    with chapter.section(
        "Does the threshold adapt?", "conclusion" if len(chapter.included) else None
    ):
        settings = chapter.settings
        result = adaptation_test(
            chapter.trials, settings.smallest_gamma, settings.declared_models[0]
        )
        chapter.tables |= {
            "attribution": result.attribution,
            "adaptation": result.overall,
            "adaptation_course": result.course,
            "adaptation_by_block": result.by_block,
            "adaptation_rivals": result.rivals,
        }
        chapter.state("conclusion", result.headline)
        _attribution(chapter, result)
        _course(chapter, result)
        _gammas(chapter, result)
        _rivals(chapter, result)


def _attribution(chapter: Chapter, result: Adaptation) -> None:
    chapter.draw(
        "attribution",
        figures.attribution(result.evidence),
        "What difficulty changes, with 95% intervals, all from one fit. The verdict rests on the "
        "top panel, whose band marks effects too small to matter. A filled point has a corrected p "
        "under 0.05.",
    )
    chapter.show(
        result.attribution.replace(_NAMES),
        {"cause": ("Cause", ""), "parameter": ("Parameter", ""), **_ESTIMATE},
        "Each parameter for the hardest level less that for the easiest, at a fixed current level, "
        "allowing for errors, boosts, the stake and slow drift. A dash marks a lean where left and "
        "right are unknown, or guesses where there are next to none.",
    )


def _course(chapter: Chapter, result: Adaptation) -> None:
    chapter.say(" ".join(course_sentence(result.course, c) for c in result.evidence.causes))
    chapter.draw(
        "adaptation_course",
        figures.course({chapter.condition: result.evidence}),
        "The change in the bound from the easiest level to the hardest, as a straight line "
        "through the session, with its 95% band.",
    )


def _gammas(chapter: Chapter, result: Adaptation) -> None:
    chapter.say(
        "γ is the change in log bound for one SD of log RT on the last trial (hierarchical), or of "
        "its change from the trial before (trend). The two forms can give one behaviour opposite "
        "signs. The schedule-caused γ uses only the part of earlier RTs that earlier difficulty "
        "caused. The ordinary γ is the mean of the participants' own fits. It is more precise, but "
        "anything that makes neighbouring RTs alike passes for it: practice, tiredness, drifting "
        "attention."
    )
    columns = {"model": ("Form", ""), "gamma": ("Schedule-caused γ", ".3f"), **_ESTIMATE}
    columns |= {"ordinary_gamma": ("Ordinary γ", ".3f"), "ordinary_p": ("p", "p")}
    chapter.show(result.overall, columns, "A dash marks a form that this data cannot identify.")
    chapter.draw(
        "adaptation",
        figures.gammas(result.overall, result.by_block, result.evidence.smallest_gamma),
        "γ with 95% intervals. The quarters are points on one straight line through the session. "
        "The band marks effects too small to matter; the panels' scales differ.",
    )


def _rivals(chapter: Chapter, result: Adaptation) -> None:
    rivals = result.rivals[result.rivals["account"].isin(_NAMES)]
    if (error := rivals.set_index("account").loc["post_error"]).p < 0.01:
        side = "higher" if error.estimate > 0 else "lower"
        text = f"After an error, the bound was {side} ({p_value(error.p)}, uncorrected)."
        chapter.find("conclusion", text)
    chapter.show(
        rivals.replace(_NAMES),
        {"account": ("Rival account", ""), **_ESTIMATE},
        "Other ways in which one trial can affect the next.",
    )
