"""Telling who is who. An agent acts under its person's name, as `ci/mcp-1f` does under `ci`."""


def person_of(actor: str) -> str:
    return actor.partition("/")[0] or actor


def belong_together(one: str, other: str) -> bool:
    """Whether they are one actor, or an actor and its own agent."""
    shorter, longer = sorted((f"{one}/", f"{other}/"), key=len)
    return longer.startswith(shorter)


def is_meant(typed: str, actor: str) -> bool:
    """The same for a name that somebody typed."""
    return belong_together(_plain(typed), _plain(actor))


def acts_for(actor: str, typed: str) -> bool:
    """Whether it is the actor of this name or one of its agents."""
    return f"{_plain(actor)}/".startswith(f"{_plain(typed)}/")


def _plain(name: str) -> str:
    """A name is typed in any letter case, and perhaps as `@name`."""
    return name.strip().removeprefix("@").casefold()
