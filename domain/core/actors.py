"""Telling who is who. An agent acts under its person's name, as `ci/mcp-1f` does under `ci`."""


def belong_together(one: str, other: str) -> bool:
    """Whether they are one actor, or an actor and its own agent."""
    shorter, longer = sorted((f"{one}/", f"{other}/"), key=len)
    return longer.startswith(shorter)


def is_meant(typed: str, actor: str) -> bool:
    """The same for a name that somebody typed, in any letter case and perhaps as `@name`."""
    return belong_together(*(name.strip().removeprefix("@").casefold() for name in (typed, actor)))
