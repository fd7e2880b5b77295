"""Let several commands share one set of options."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def shares_options(build: Callable[..., Any], argument: str) -> Callable[[Command], Command]:
    """A decorator that gives a command the options of `build`, in place of the named argument.

    That argument then receives what `build` returns.
    """
    shared = inspect.signature(build).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_options(*positional: Any, **given: Any) -> None:
            built = build(**{name: given.pop(name) for name in shared})
            command(*positional, **given, **{argument: built})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != argument]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
        vars(with_options)["__signature__"] = inspect.Signature(parameters)
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate
