"""Event markers for other recordings, on a serial port and a Lab Streaming Layer stream."""

from rdm_task.hardware.markers.sender import MarkerSender, open_markers

__all__ = ["MarkerSender", "open_markers"]
