"""A Markov chain that uses the multilevel model's structure.

Given the population, participants are independent, so each moves on their own (`participants`).
The population then moves, and carries them along (`population`). Both moves are proposed under a
`Guide`, a normal approximation to each participant's likelihood, and accepted or refused under the
exact likelihood. So the guide sets only the speed: the posterior is exact.

It is written by hand because NUTS took five times as long on the default models, and needs more
steps as a study grows. A test holds it to NUTS.
"""
