"""The one way in which the engine says no. Each `code` is listed in docs/cli.md."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeVar

S = TypeVar("S", bound=str)


class Run(str):
    """A command to type, as a part of a refusal's message."""


class Refusal(Exception):
    """A command was not carried out. The message is its parts in a row, and gives the cause and the way out."""

    code: ClassVar[str] = "refused"
    next: list[str] = []
    """The commands that the message advises: each part that is a `Run`, and those of each that is a refusal."""

    def __init__(self, *parts: object) -> None:
        super().__init__("".join(map(str, parts)))
        advised = ([str(part)] if isinstance(part, Run) else getattr(part, "next", ()) for part in parts)
        self.next = list(dict.fromkeys(command for commands in advised for command in commands))


class Invalid(Refusal):
    code = "invalid"


class TooLarge(Refusal):
    code = "too-large"


class NotFound(Refusal):
    code = "not-found"


class WrongState(Refusal):
    code = "wrong-state"


class Taken(Refusal):
    code = "taken"


class ChangedMeanwhile(Refusal):
    """An edit would have replaced what its author had not seen."""

    code = "changed-meanwhile"

    def __init__(self, message: str, now: Mapping[str, object]) -> None:
        super().__init__(message)
        self.now = dict(now)
        """What those fields hold now."""


class NoProject(Refusal):
    code = "no-project"


class NeedsConsent(Refusal):
    code = "needs-consent"


class Unavailable(Refusal):
    code = "unavailable"


class NeedsAttention(Refusal):
    """The command was recorded, but one of its git steps needs a person."""

    code = "needs-attention"


class AlreadyDone(Refusal):
    """The project is already as the command would leave it, so a caller that retries may carry on."""

    code = "already-done"


def in_lines(parts: Sequence[object]) -> list[object]:
    """The parts of a refusal that gives each of these a line."""
    return [each for part in parts for each in ("\n", part)][1:]


def missing(problem: str, listing: str = "status") -> NotFound:
    return NotFound(f"{problem} To see what there is, run: ", Run(f"gsd {listing}"))


def unusable(error: OSError, place: object = "The system reports") -> Unavailable:
    """What the system said, as a refusal. `place` stands in for a file that it did not name."""
    return Unavailable(f"{error.filename or place}: {error.strerror}. Put that right, and try again.")


def explained(error: Exception) -> Refusal:
    """Any error as a refusal, for where no traceback may show."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError):
        return unusable(error)
    if isinstance(error, UnicodeEncodeError) and error.encoding != "utf-8":
        word = error.object[error.start : error.end]
        return Unavailable(f"This locale ({error.encoding}) cannot spell {word!r}. Run this with LC_ALL=C.UTF-8")
    return Refusal(f"gsd failed unexpectedly ({error!r:.300}). Run ", Run("gsd doctor"), "; GSD_DEBUG=1 shows where.")


def one_of(value: str, choices: Sequence[S], what: str) -> S:
    """The value as one of the choices. A filter that nothing could match is refused: no rows would pass for none."""
    for choice in choices:
        if choice == value:
            return choice
    raise Invalid(f"{value!r} is not a {what}. Choose from: {', '.join(choices)}.")
