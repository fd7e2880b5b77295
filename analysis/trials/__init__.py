"""The validated table of trials, its history, and who is included."""
