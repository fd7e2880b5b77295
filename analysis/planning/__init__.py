"""Before a study: simulated participants, power and calibration."""
