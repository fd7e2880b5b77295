"""The one kind of error that is shown to users without a traceback."""


class UserError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""
