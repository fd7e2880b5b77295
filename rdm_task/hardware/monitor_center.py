"""Take a rig's geometry from PsychoPy's Monitor Center."""

from psychopy import monitors

from rdm_task.common.errors import UserError
from rdm_task.common.validation import changed
from rdm_task.rig.settings import Rig

_FACTORY_GEOMETRY = ("testMonitor", 30, 57)


def with_monitor_geometry(rig: Rig) -> Rig:
    known = monitors.getAllMonitors()
    if rig.monitor not in known:
        raise UserError(
            f"'{rig.monitor}' is neither a rig file nor a monitor in PsychoPy's Monitor Center "
            f"(it has: {', '.join(known) or 'none'}). Correct the name, or run 'rdm-task rig'."
        )
    monitor = monitors.Monitor(rig.monitor)
    width_cm, distance_cm = monitor.getWidth(), monitor.getDistance()
    if (rig.monitor, width_cm, distance_cm) == _FACTORY_GEOMETRY:
        raise UserError(
            "testMonitor holds PsychoPy's made-up sizes. Measure the screen, and give its sizes to "
            "'rdm-task rig'."
        )
    geometry = {"width_cm": rig.width_cm or width_cm, "distance_cm": rig.distance_cm or distance_cm}
    return changed(rig, geometry)
