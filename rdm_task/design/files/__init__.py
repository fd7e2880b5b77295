"""The files that a condition names, and the slips that only a whole design shows."""
