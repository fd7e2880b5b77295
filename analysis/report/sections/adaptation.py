"""The report's section on the adaptation test."""

from analysis.behaviour.inference import p_value
from analysis.effort.adaptation.conclusion import adaptation_test
from analysis.report.chapter import Chapter
from analysis.report.figures import adaptation as model_figures

_INTERVAL = {"ci_low": ("95% from", ".3f"), "ci_high": ("to", ".3f")}


_RIVALS = {
    "post_error": "Change in log bound after an error",
    "carry_over": "Drift per unit of the previous coherence",
    "hierarchical_despite_carry_over": "γ (hierarchical), allowing for any change in drift",
    "trend_despite_carry_over": "γ (trend), allowing for any change in drift",
}


def adaptation(chapter: Chapter) -> None:
    with chapter.section(
        "Does the threshold adapt?", "conclusion" if len(chapter.included) else None
    ):
        settings = chapter.settings
        result = adaptation_test(
            chapter.trials, settings.smallest_gamma, settings.declared_models[0]
        )
        chapter.tables |= {"adaptation": result.overall, "adaptation_by_block": result.by_block}
        chapter.tables["adaptation_rivals"] = result.rivals
        chapter.state("conclusion", result.headline)
        chapter.say(
            "γ is the change in log bound for one SD of log RT on the last trial "
            "(hierarchical), or of its change from the trial before (trend). The two forms "
            "can give one behaviour opposite signs. The schedule-caused γ uses only the part "
            "of earlier RTs that earlier coherences caused, at a fixed current coherence, "
            "allowing for errors and boosts."
        )
        columns = {"model": ("Form", ""), "gamma": ("Schedule-caused γ", ".3f"), **_INTERVAL}
        columns |= {"p": ("p", "p"), "p_corrected": ("Corrected p", "p")}
        columns |= {"ordinary_gamma": ("Ordinary γ", ".3f"), "ordinary_p": ("p", "p")}
        chapter.show(result.overall, columns, "A dash marks a form that this data cannot identify.")
        chapter.say(
            "The ordinary γ is the mean of the participants' own fits. It is more precise, but "
            "anything that makes neighbouring RTs alike passes for it: practice, tiredness, "
            "drifting attention. Where it alone differs from 0, it may be adaptation or any "
            "of those."
        )
        figure = model_figures.adaptation(result.overall, result.by_block, settings.smallest_gamma)
        chapter.draw(
            "adaptation",
            figure,
            "γ with 95% intervals, overall and by quarter of the session. The band marks "
            "effects too small to matter. The blocks are not corrected for their number.",
        )
        rivals = result.rivals.set_index("account")
        for name, effect, signs in (
            ("post_error", "After an error, the bound was", ("lower", "higher")),
            ("carry_over", "After an easier trial, the drift was", ("weaker", "stronger")),
        ):
            if (rival := rivals.loc[name]).p < 0.01:
                chapter.find(
                    "conclusion",
                    f"{effect} {signs[int(rival.estimate > 0)]} ({p_value(rival.p)}, uncorrected).",
                )
        columns = {
            "account": ("Rival account", ""),
            "estimate": ("Estimate", ".3f"),
            **_INTERVAL,
            "p": ("p", "p"),
        }
        chapter.show(
            result.rivals.replace(_RIVALS),
            columns,
            "Other ways in which one trial can affect the next.",
        )
