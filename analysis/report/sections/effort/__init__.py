"""Sections on the paper's question."""
