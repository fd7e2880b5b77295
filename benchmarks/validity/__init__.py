"""The adaptation test's error rates, on people from a simulator that shares no code with it."""
