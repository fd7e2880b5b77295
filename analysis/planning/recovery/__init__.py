"""Which parameters, effects and models the user's own trials can tell apart."""
