"""How the slopes are estimated: the first stage, the model's terms, and the joint fit."""
