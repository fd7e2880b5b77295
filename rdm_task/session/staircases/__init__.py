"""Staircases as they run: the next coherence from the answers so far, and what they found."""

from rdm_task.design.plan.staircases import Quest, UpDown
from rdm_task.session.staircases.quest import QuestTracker
from rdm_task.session.staircases.tracker import Finding, Tracker
from rdm_task.session.staircases.up_down import UpDownTracker

__all__ = ["Finding", "Tracker", "tracker_for"]


def tracker_for(staircase: Quest | UpDown) -> Tracker:
    return QuestTracker(staircase) if isinstance(staircase, Quest) else UpDownTracker(staircase)
