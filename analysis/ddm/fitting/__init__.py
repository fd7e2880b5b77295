"""Maximum-likelihood fits, one for each participant and model."""
