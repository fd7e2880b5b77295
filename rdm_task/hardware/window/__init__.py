"""The full-screen PsychoPy window."""
