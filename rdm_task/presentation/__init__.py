"""A session on a display: its screens, its frame loop and its checks, with no PsychoPy in them."""
