"""Sections on who was counted, and what they did."""
