"""The commands that work on stored sessions: corrections, scores, status and methods."""
