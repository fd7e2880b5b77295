"""The report's section on the paper's model comparison."""

import pandas as pd

from analysis.effort.paper.comparison import paper_fit
from analysis.effort.paper.runs import EVALUATIONS
from analysis.report.chapter import Chapter, listing
from analysis.report.figures import paper as model_figures


def _preference(pair: pd.DataFrame) -> str:
    """The paper's reading of ΔBIC, unless the noise of its own simulation is as large."""
    delta, error = pair["delta_bic"].iloc[0], ((pair["bic_sd"] ** 2).sum() / EVALUATIONS) ** 0.5
    numbers = f"(ΔBIC = {delta:.1f}, with a simulation error of {error:.1f})"
    if abs(delta) < max(2, 2 * error):
        return f"cannot tell the models apart {numbers}"
    model = "hierarchical" if delta > 0 else "simple"
    return f"{'strongly ' if abs(delta) > 10 else ''}prefers the {model} model {numbers}"


def observer_models(chapter: Chapter) -> None:
    with chapter.section("The paper's model comparison", "replication"):
        result = paper_fit(chapter.trials, chapter.settings.seed, chapter.settings.threshold)
        chapter.tables |= {f"paper_{name}": table for name, table in vars(result).items()}
        overall, blocks = result.comparison.iloc[:2], result.comparison.iloc[2::2]
        chapter.state(
            "replication",
            f"The paper's comparison {_preference(overall)}. With the trials shuffled, which "
            f"destroys any adaptation, it {_preference(result.shuffled)}.",
        )
        chapter.say(
            "ΔBIC is simple minus hierarchical. This method sees only the overall accuracy and RT "
            "distribution, and hardly the order of the trials, so it cannot show that thresholds "
            "adapt. Its 125 ms steps also leave the sign of γ all but unidentified."
        )
        both = pd.concat([overall.assign(order="real"), result.shuffled.assign(order="shuffled")])
        columns = {
            "order": ("Trial order", ""),
            "model": ("Model", ""),
            "n_parameters": ("Parameters", "d"),
        }
        columns |= {"aic": ("AIC", ".1f"), "bic": ("BIC", ".1f"), "bic_sd": ("SD of each", ".1f")}
        chapter.show(
            both, columns, "The paper's Table 1: the mean and SD of 20 evaluations at the optimum."
        )
        columns = {
            "block": ("Block", ""),
            "n_trials": ("Trials", ",.0f"),
            "delta_bic": ("ΔBIC", ".1f"),
        }
        chapter.show(
            blocks,
            columns,
            "The paper's Tables 2 and 3: each quarter, scored at the overall optimum.",
        )
        if len(empty := blocks["block"][blocks["bic"].isna()]):
            chapter.caution(
                f"Block {listing(empty)}: too few errors (or answers) for RT quantiles."
            )
        columns = {"model": ("Model", ""), "noise": ("σ", ".2f"), "believed_noise": ("σ̂", ".2f")}
        columns |= {"non_decision_s": ("Non-decision (s)", ".3f"), "gamma": ("γ", ".3f")}
        columns |= {"share_clipped": ("λ clipped", ".1%"), "ddm_drift": ("v", ".2f")}
        columns |= {"ddm_diffusion": ("s", ".2f"), "ddm_bound": ("B", ".2f")}
        caption = (
            f"The optima with λ starting at {chapter.settings.threshold:g}, and the "
            "equivalent DDM's v, s and B."
        )
        chapter.show(result.parameters, columns, caption)
        if result.parameters["on_edge"].any():
            chapter.caution(
                "An optimum stayed on the edge of the widened grid: the data does not settle it."
            )
        chapter.draw(
            "paper_quantiles",
            model_figures.paper_quantiles(result.quantiles),
            "Observed and predicted RT quantiles.",
        )
