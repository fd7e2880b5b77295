"""Questions for the supervisor, apart from how they are put: in a dialog or at the terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from rdm_task.common.errors import UserError

Result = TypeVar("Result")


class Cancelled(Exception):
    """The supervisor closed a form without answering."""


class Question(NamedTuple):
    label: str
    default: str = ""
    choices: Sequence[str] = ()
    free: bool = False
    """Whether something other than the choices may be typed."""


@dataclass(frozen=True)
class Form(Generic[Result]):
    title: str
    text: str
    questions: Sequence[Question]
    accept: Callable[..., Result]
    """Takes one answer for each question, and raises `UserError` to ask again."""


class Ask(Protocol):
    def __call__(self, form: Form[Result], /) -> Result: ...


def ask_in_terminal(form: Form[Result]) -> Result:
    print(form.text)
    while True:
        try:
            return form.accept(*(input(f"{asked.label}: ").strip() for asked in form.questions))
        except UserError as error:
            print(error)
        except EOFError:
            raise Cancelled from None
