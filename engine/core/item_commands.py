"""The two shapes that most commands have: one adds an item, and one acts on an item that it names."""

from collections.abc import Callable, Mapping
from typing import Concatenate, ParamSpec

from gsd_journal.domain.core.event import Context, Decider, Deciding
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.state import T, address, find
from gsd_journal.engine.core.workspace import Workspace

P = ParamSpec("P")


def create(workspace: Workspace, decide: Decider[str]) -> str:
    """Carry out a decider that gives an item's uid, and give the item's id."""

    def naming(context: Context) -> Deciding[str]:
        item = context.state.remembered((yield from decide(context)))
        assert item
        return address(context.state, item)

    return workspace.execute(naming)


def act_on(
    workspace: Workspace,
    kind: type[T],
    name: str,
    decide: Callable[Concatenate[Context, T, P], Deciding[object]],
    *arguments: P.args,
    **keywords: P.kwargs,
) -> str:
    """Carry out a decider on the item with this name, and give the item's id."""

    def acting(context: Context) -> Deciding[str]:
        item = find(context.state, kind, name)
        yield from decide(context, item, *arguments, **keywords)
        return item.uid

    return create(workspace, acting)


def titled(kind: type[Item], title: str | None, keywords: Mapping[str, object]) -> dict[str, object]:
    """The fields that a method was called with. As in any call, a keyword that it does not take is a `TypeError`."""
    for name in keywords.keys() - {"details", *(field.name for field in kind.declared)}:
        raise TypeError(f"A {kind.kind} has no field {name!r}.")
    return {"title": title, **keywords}
