"""From a pilot to the levels of a design."""

from analysis.planning.calibration.curve import Calibration, calibrate

__all__ = ["Calibration", "calibrate"]
