"""The report on who and what was analysed."""

import pandas as pd

from analysis.behaviour.summaries import by_coherence, timing_quality
from analysis.reading.dataset import Dataset
from analysis.report.chapter import Chapter, count, listing
from analysis.report.figures import behaviour as behaviour_figures
from rdm_task.common.plots import schedule_figure

MOST_DROPPED_FRAMES = 0.01
MOST_SCHEDULE_TRIALS = 500


def _sessions(rows: pd.DataFrame) -> str:
    pairs = rows[["participant", "session"]].drop_duplicates().itertuples(index=False)
    return listing(f"{participant} (session {session})" for participant, session in pairs)


def participants(chapter: Chapter, table: pd.DataFrame, data: Dataset) -> None:
    withdrawn = data.withdrawn[data.withdrawn["condition"] == chapter.condition]
    gone = sorted(set(withdrawn["participant"]) - set(table["participant"]))
    rows = {
        "participant": gone,
        "n_trials": 0,
        "included": 0,
        "reason": "withdrawn",
        "n_answered": 0,
    }
    table = pd.concat([table, pd.DataFrame(rows)], ignore_index=True) if gone else table
    chapter.tables["participants"] = table
    excluded, least = table[table["included"] == 0], chapter.settings.min_accuracy
    with chapter.section("Participants"):
        rule = f"The criterion is {100 * least:g}% correct at the highest coherence."
        chapter.state(
            "data",
            f"{len(table) - len(excluded)} of {count(len(table), 'participant')} included, with "
            f"{count(len(chapter.included), 'trial')}. "
            + (rule if least else "No accuracy criterion was applied."),
        )
        if chapter.included.empty:
            chapter.caution(
                "Every participant was excluded, so nothing was tested. Check that accuracy was "
                "read from the right column, and calibrate the task if it was too hard. To look at "
                "the data anyway, lower --min-accuracy.",
                "conclusion",
            )
        if len(excluded):
            columns = {
                "participant": ("Participant", ""),
                "n_trials": ("Trials", "d"),
                "reason": ("Reason", ""),
            }
            chapter.show(excluded, columns, "Excluded participants.")
        if len(withdrawn):
            chapter.caution(f"Withdrawn and left out: {_sessions(withdrawn)}.", "data")
        _cautions(chapter, data)


def _cautions(chapter: Chapter, data: Dataset) -> None:
    trials = chapter.all_trials
    flags = {
        "unfinished": "Unfinished, and analysed as far as they go if they meet the criterion",
        "override": "Run in spite of a fault in the rig, so their timing may be wrong",
    }
    for flag, sentence in flags.items():
        if flag in trials and trials[flag].eq(True).any():
            chapter.caution(f"{sentence}: {_sessions(trials[trials[flag].eq(True)])}.", "data")
    files = [data.files[index] for index in trials["file"].unique()]
    sidecars = [file.sidecar for file in files if file.sidecar]
    designs = {
        s.condition.model_dump_json(exclude={"text", "participant_fields"}) for s in sidecars
    }
    if len(designs) > 1:
        chapter.caution(
            f"These sessions share a condition's name but were run with {len(designs)} different "
            "designs, and are pooled here. Compare their sidecars, or analyse them apart.",
            "data",
        )
    if missed := int((trials["rt_s"].isna() & ~trials["boosted"]).sum()):
        known = "deadline_s" in trials and trials["deadline_s"].notna().any()
        chapter.caution(
            f"{count(missed, 'trial')} ({missed / len(trials):.1%}) had no answer, and are "
            "left out of accuracy and RT. "
            + (
                "The likelihood fits count them as slower than the deadline."
                if known
                else "The fits leave them out too, which lowers the bound if they are many: "
                "--deadline counts them as slow answers."
            ),
            "data",
        )
    longest_s = chapter.settings.declared_models[0].longest_rt_s
    if slow := int((chapter.included["rt_s"] > longest_s).sum()):
        chapter.caution(
            f"RTs over {longest_s:g} s: {slow}. They count in the mean RTs and in the paper's "
            "tests, which are untrimmed. Our own analysis sets them aside as breaks.",
            "data",
        )
    for note in dict.fromkeys(note for file in files for note in file.notes):
        chapter.state("data", note)


def behaviour(chapter: Chapter) -> None:
    with chapter.section("Design"):
        sessions = chapter.all_trials.groupby(["participant", "session"])
        who = sessions.size().idxmax()
        coherences = sessions.get_group(who)["coherence"].tolist()
        cut = f"first {MOST_SCHEDULE_TRIALS} " if len(coherences) > MOST_SCHEDULE_TRIALS else ""
        caption = f"The {cut}trials of participant {who[0]}, as in the paper's Figure 1B."
        chapter.draw("design", schedule_figure(coherences[:MOST_SCHEDULE_TRIALS]), caption)

    with chapter.section("Accuracy and response time"):
        chapter.tables["by_coherence"] = table = by_coherence(chapter.trials)
        if len(known := table.dropna()) > 1:
            low, high = known.iloc[0], known.iloc[-1]
            chapter.state(
                "data",
                f"From coherence {low.coherence:g} to {high.coherence:g}, accuracy went from "
                f"{low.accuracy:.1%} to {high.accuracy:.1%}, and mean RT from "
                f"{low.mean_rt_s:.2f} s to {high.mean_rt_s:.2f} s.",
            )
        figure = behaviour_figures.by_coherence(chapter.trials)
        chapter.draw(
            "by_coherence", figure, "Blue: all answered trials. Grey: single participants."
        )
        columns = {"coherence": ("Coherence", "g"), "n": ("Trials", ",d")}
        columns |= {"accuracy": ("Accuracy", ".1%"), "mean_rt_s": ("Mean RT (s)", ".3f")}
        chapter.show(table, columns, "Answered trials of included participants, untrimmed.")

    with chapter.section("Timing quality"):
        chapter.tables["timing"] = table = timing_quality(chapter.all_trials)
        dropped, shown = table["frames_dropped"].sum(), table["frames_shown"].sum()
        chapter.say(f"{dropped:,} of {dropped + shown:,} frames were dropped.")
        if len(poor := table[table["share_dropped"] > MOST_DROPPED_FRAMES]):
            chapter.caution(
                f"Over {MOST_DROPPED_FRAMES:.0%} of frames dropped: {_sessions(poor)}.", "data"
            )
        columns = {"participant": ("Participant", ""), "session": ("Session", "")}
        columns |= {
            "share_dropped": ("Frames dropped", ".2%"),
            "trials_with_drops": ("Trials affected", "d"),
        }
        columns |= {"breaks": ("Breaks", "d"), "override": ("Override", "d")}
        chapter.show(
            table.sort_values("share_dropped", ascending=False), columns, "Sessions, worst first."
        )
