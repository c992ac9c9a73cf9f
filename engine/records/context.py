"""`project.context`: what an agent needs for one unit, fitted to a token budget."""

from collections.abc import Sequence
from typing import NamedTuple

from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import Unit
from gsd_journal.domain.core.state import address, find
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.records import user_instructions
from gsd_journal.projections.agent import context
from gsd_journal.projections.agent.context import Part

DEFAULT_TOKENS, FEWEST_TOKENS = 10_000, 50
BYTES_PER_TOKEN = 4
"""Every model counts differently. Bytes, unlike characters, make the estimate hold for other scripts too."""
_CUT = "\n[cut short]"
_SHORTEST_CUT, _LONGEST_NOTE = 80, 600


class Briefing(NamedTuple):
    id: str
    text: str
    """Markdown, which ends by saying what is left out, if anything is."""
    tokens: int
    left_out: list[str]


def gather(workspace: Workspace, unit: str, max_tokens: int | None = None) -> Briefing:
    """The context of a unit, or of `PROJECT`, in at most `max_tokens`."""
    budget = DEFAULT_TOKENS if max_tokens is None else max_tokens
    if budget < FEWEST_TOKENS:
        raise Invalid(f"Nothing useful fits in {budget} tokens. Allow at least {FEWEST_TOKENS}.")
    with workspace.reading() as state:
        found = None if unit.strip().upper() == "PROJECT" else find(state, Unit, unit)
        name = address(state, found) if found else "PROJECT"
        parts = [*user_instructions.parts(workspace, state), *context.parts(state, found)]
    title = f"# Context for {name}\n"
    room = budget * BYTES_PER_TOKEN - _size(title)
    text, left_out = _fit(parts, 2 * sum(map(_cost, parts)))
    if _size(text) > room:
        text, left_out = _fit(parts, room - min(_LONGEST_NOTE, room // 4))
        text += _note(left_out, min(_LONGEST_NOTE, room - _size(text)))
    return Briefing(name, title + text, -(-_size(title + text) // BYTES_PER_TOKEN), left_out)


def _size(text: str) -> int:
    return len(text.encode())


def _fit(parts: Sequence[Part], room: int) -> tuple[str, list[str]]:
    """Take each part in turn if there is room for it, or for a shorter form of it."""
    pending, for_short_forms = sum(_cost(part) for part in parts), room // 4
    for_the_plan = min(room // 4, sum(_cost(part) for part in parts if part.section == context.PLAN))
    sections: dict[str, list[str]] = {}
    left_out = []
    for part in parts:
        lead = f"\n## {part.section}\n\n" if part.section not in sections else "\n" * part.text.startswith("#")
        pending -= _cost(part)
        free = room - _size(lead) - 1
        if part.section in (context.INSTRUCTIONS, context.OVERRIDES):
            free -= for_the_plan
        elif part.divisible:
            free -= _held_back(part, parts, room, pending)
        spared = min(for_short_forms, pending) if part.brief else 0  # or else long summaries would leave no decision
        text = part.text if _size(part.text) <= free - spared else _shortened(part, free)
        if text != part.text:
            left_out.append(f"the rest of {part.name}" if text else part.name)
        if text:
            sections.setdefault(part.section, []).append(f"{lead}{text}\n")
            room -= _size(lead + text) + 1
    return "".join(block for blocks in sections.values() for block in blocks), left_out


def _cost(part: Part) -> int:
    """The most room that it can take, which is when it opens its section."""
    return _size(f"\n## {part.section}\n\n{part.text}\n")


def _held_back(part: Part, parts: Sequence[Part], room: int, pending: int) -> int:
    """The room that a long text must leave: the plan to the Rules, and background to all that follows it."""
    if part.section == context.PLAN:
        return min(room // 2, sum(_cost(rule) for rule in parts if rule.section == context.RULES))
    return 0 if part.section == context.CODEBASE else min(room * 2 // 3, pending)


def _shortened(part: Part, room: int) -> str:
    if part.divisible and (room >= _SHORTEST_CUT or (part.section == context.PLAN and room > len(_CUT))):
        start = part.text.encode()[: room - len(_CUT)].decode(errors="ignore")
        whole_lines = start.rpartition("\n")[0]
        return (whole_lines if len(whole_lines) > len(start) // 2 else start) + _CUT
    return part.brief if _size(part.brief) <= room else ""


def _note(left_out: Sequence[str], room: int) -> str:
    """Names as many as there is room for, most needed first, and counts the others."""
    for named in range(min(len(left_out), 60), 0, -1):
        more = f", and {len(left_out) - named} more" if named < len(left_out) else ""
        note = f"\n## Left out\n\n{', '.join(left_out[:named])}{more}. A larger token budget brings these in.\n"
        if _size(note) <= room:
            return note
    return f"\nLeft out: {len(left_out)} of its parts.\n"
