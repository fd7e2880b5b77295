"""How accurate a participant must be to be analysed."""

CRITERION = 0.85
"""The paper keeps participants who are at least this accurate at the highest coherence."""
