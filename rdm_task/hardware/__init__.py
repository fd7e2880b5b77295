"""Everything that needs a screen or a device. Only this package imports PsychoPy, pyglet or Qt."""

from rdm_task.hardware.systems import declare_dpi_awareness

declare_dpi_awareness()  # here, since it must come before both Qt and pyglet
