"""The one way in which the engine says no."""

from collections.abc import Sequence


class Refusal(Exception):
    """A command was not carried out. The message gives the cause and the way out."""


class NeedsAttention(Refusal):
    """The command was recorded, but one of its git steps needs a person."""


class AlreadyDone(Refusal):
    """The project is already as the command would leave it, so a caller that retries may carry on."""


def require_choice(value: str | None, choices: Sequence[str], what: str) -> None:
    """Refuse a filter that nothing could match, since an empty list would pass for an answer."""
    if value is not None and value not in choices:
        raise Refusal(f"{value!r} is not a {what}. Choose from: {', '.join(choices)}.")
