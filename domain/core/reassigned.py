"""Refusing an id that a pull has only just given to a teammate's item, since whoever typed it cannot have known."""

from typing import Any, TypeVar, cast

from gsd_journal.domain.core.errors import WrongState
from gsd_journal.domain.core.event import Decider
from gsd_journal.domain.core.state import State, T, address

R = TypeVar("R")
Reassigned = dict[tuple[str, str, str], str]
"""By the kind, parent and label that each has lost, the uids of some items."""


def wary_of(reassigned: Reassigned, decide: Decider[R]) -> Decider[R]:
    return lambda context: decide(context._replace(state=wary(reassigned, context.state)))


def wary(reassigned: Reassigned, state: State) -> State:
    return cast(State, _Wary(state, reassigned))


class _Wary:
    """A state, except that it refuses to look those labels up."""

    def __init__(self, state: State, reassigned: Reassigned) -> None:
        self._state, self._reassigned = state, reassigned

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, name)

    def named(self, kind: type[T], label: str, parent: str = "", *, gone: bool = False) -> T | None:
        state, found = self._state, self._state.named(kind, label, parent, gone=gone)
        if found and (former := state.get(self._reassigned.get((found.kind, parent, found.label), ""))):
            raise WrongState(
                f"Nothing was recorded: {address(state, found)} has just come to mean {found.title[:60]!r}, and what "
                f"it meant before is now {address(state, former)}. Run this again with the id that you mean."
            )
        return found
