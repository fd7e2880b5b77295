"""The report's replication of the paper's own analysis."""

import pandas as pd

from analysis.behaviour.inference import p_value
from analysis.behaviour.summaries import ramp_test
from analysis.effort.boosts import boost_tests, boosts_table
from analysis.report.chapter import Chapter, count, listing
from analysis.report.figures import behaviour as behaviour_figures


def ramps(chapter: Chapter) -> None:
    with chapter.section("Up and down ramps", "replication"):
        chapter.tables["ramp_test"] = table = ramp_test(chapter.trials)
        paired = _directions(table["coherence"], table["paired_t"], table["paired_p_bonferroni"])
        chapter.state(
            "replication",
            "In two-sample t-tests, down ramps were "
            f"{_directions(table['coherence'], table['t'], table['p_bonferroni'])}."
            + (
                f" With the participant as the unit, they were {paired}."
                if table["paired_t"].notna().any()
                else ""
            ),
        )
        chapter.say(
            "A trial is on a down ramp if it is harder than the one before. The paper's test "
            "treats all trials as independent, and neither test allows for slowing after "
            "errors, which also follow the ramps. Bought trials have no RT here."
        )
        caption = (
            "Left: mean RT with 1 SD, as in the paper's Figure 2. Right: each participant's "
            "difference, averaged, with its 95% interval."
        )
        chapter.draw("ramps", behaviour_figures.ramps(table), caption)
        columns = {
            "coherence": ("Coherence", "g"),
            "n_up": ("n up", ",d"),
            "n_down": ("n down", ",d"),
        }
        columns |= {"mean_up_s": ("Up (s)", ".3f"), "mean_down_s": ("Down (s)", ".3f")}
        columns |= {"t": ("t", ".2f"), "p_bonferroni": ("p", "p")}
        columns |= {"paired_t": ("Paired t", ".2f"), "paired_p_bonferroni": ("Paired p", "p")}
        chapter.show(
            table, columns, f"Down minus up, Bonferroni-corrected for {count(len(table), 'level')}."
        )


def _directions(coherences: pd.Series, t: pd.Series, p: pd.Series) -> str:
    parts = [
        f"{word} at coherence {listing(f'{level:g}' for level in levels)}"
        for word, sign in (("slower", 1), ("faster", -1))
        if len(levels := coherences[(p < 0.05) & (sign * t > 0)])
    ]
    return (
        ", and ".join(parts) + " (corrected p < 0.05)"
        if parts
        else "not reliably slower or faster at any level"
    )


def boosts(chapter: Chapter) -> None:
    with chapter.section("Use of boosts", "replication"):
        chapter.tables["boosts"] = table = boosts_table(chapter.trials)
        chapter.tables["boost_tests"] = tests = boost_tests(chapter.trials)
        hardest = tests.iloc[0]
        held = ""
        if pd.notna(hardest.held_p):
            held = (
                " Against each participant's chance while holding a full bar, the difference was "
                f"{100 * hardest.held_excess:+.1f} points ({p_value(hardest.held_p)})."
            )
        chapter.state(
            "replication",
            f"{hardest.share:.1%} of {count(table['n_boosts'].sum(), 'boost')} were spent on the "
            f"hardest trials, where the schedule's chance is {hardest.chance:.1%} "
            f"({p_value(hardest.p)}).{held}",
        )
        chapter.say(
            "Bars tend to fill after easy trials, so even spending every boost at once "
            "departs from the schedule's chance. The second test allows for that."
        )
        chapter.draw("boosts", behaviour_figures.boosts(table), "Where boosts were spent.")
        columns = {"up_to_coherence": ("Coherence up to", "g"), "n_boosts": ("Boosts", ",d")}
        columns |= {
            "share": ("Share", ".1%"),
            "chance": ("Chance", ".1%"),
            "p": ("Binomial p", "p"),
        }
        columns |= {
            "held_excess": ("Excess when held", "+.1%"),
            "held_t": ("t", ".2f"),
            "held_p": ("p", "p"),
        }
        chapter.show(tests, columns, "The hardest level, and the two hardest.")
