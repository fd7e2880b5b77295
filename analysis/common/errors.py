"""The error that lets a report skip one section and go on."""

from rdm_task.common.errors import UserError


class Unsupported(UserError):
    """The data cannot support this analysis. The message says why."""
