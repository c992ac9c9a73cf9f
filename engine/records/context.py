"""`project.context`: what an agent needs for one unit, fitted to a token budget."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_journal.adapters.codebase import nearby
from gsd_journal.domain.core.errors import Invalid
from gsd_journal.domain.core.items import Task, Unit
from gsd_journal.domain.core.state import address, document, find
from gsd_journal.domain.plan.verification import commands_for
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.records import user_instructions
from gsd_journal.projections.agent import code_map, context
from gsd_journal.projections.agent.context import Part
from gsd_journal.projections.documents.codebase_sections import split

DEFAULT_TOKENS, FEWEST_TOKENS = 10_000, 50
BYTES_PER_TOKEN = 4
"""Every model counts differently. Bytes, unlike characters, make the estimate hold for other scripts too."""
_CUT = "\n[cut short]"
_SHORTEST_CUT, _SMALLEST_SHARE, _LONGEST_NOTE = 80, 300, 600


class Briefing(NamedTuple):
    id: str
    text: str
    """Markdown, which ends by saying what is left out, if anything is."""
    tokens: int
    left_out: list[str]


def gather(
    workspace: Workspace,
    unit: str,
    max_tokens: int | None = None,
    *,
    checkout: Path | None = None,
    checks_given: Container[str] = (),
) -> Briefing:
    """The context of a unit, or of `PROJECT`, in at most `max_tokens`.

    A run names the `checkout` in which the work is done, and the checks that its prompt has listed already.
    """
    budget = DEFAULT_TOKENS if max_tokens is None else max_tokens
    if budget < FEWEST_TOKENS:
        raise Invalid(f"Nothing useful fits in {budget} tokens. Allow at least {FEWEST_TOKENS}.")
    with workspace.reading() as state:
        found = None if unit.strip().upper() == "PROJECT" else find(state, Unit, unit)
        name = address(state, found) if found else "PROJECT"
        saved = document(state, "CODEBASE")
        sections, checks, near = split(saved.text if saved else ""), [], None
        if isinstance(found, Task):
            commands = commands_for(state, found, workspace.preferences.verification_commands)
            checks = [command for command in commands if command not in checks_given]
            names = map(workspace.dirs.relative, (*found.files, *found.outputs, *found.inputs))
            near = nearby.look(checkout or workspace.dirs.checkout, names, sections.descriptions)
        of_the_code = list(code_map.parts(sections, near))
        parts = [*user_instructions.parts(workspace, state), *context.parts(state, found, checks, of_the_code)]
    title = f"# Context for {name}\n"
    room = budget * BYTES_PER_TOKEN - _size(title)
    shares = [_within_share(part, room) for part in parts]
    text, left_out = _fit(parts, shares, 2 * sum(map(_cost, parts)))
    if left_out or _size(text) > room:
        text, left_out = _fit(parts, shares, room - min(_LONGEST_NOTE, room // 4))
        text += _note(left_out, min(_LONGEST_NOTE, room - _size(text)))
    return Briefing(name, title + text, -(-_size(title + text) // BYTES_PER_TOKEN), left_out)


def _size(text: str) -> int:
    return len(text.encode())


def _within_share(part: Part, room: int) -> Part:
    most = max(_SMALLEST_SHARE, room * part.percent // 100)
    return part._replace(text=_shortened(part, most)) if part.percent < 100 and _size(part.text) > most else part


def _fit(wholes: Sequence[Part], parts: Sequence[Part], room: int) -> tuple[str, list[str]]:
    """Take each part in turn if there is room for it, or for a shorter form of it.

    `wholes` are the parts as they were before each was held to its share.
    """
    pending, for_short_forms = sum(_cost(part) for part in parts), room // 4
    for_the_plan = min(room // 4, sum(_cost(part) for part in parts if part.section == context.PLAN))
    sections: dict[str, list[str]] = {}
    left_out = []
    for whole, part in zip(wholes, parts, strict=True):
        lead = f"\n## {part.section}\n\n" if part.section not in sections else "\n" * part.text.startswith("#")
        pending -= _cost(part)
        free = room - _size(lead) - 1
        if part.section in (context.INSTRUCTIONS, context.OVERRIDES):
            free -= for_the_plan
        elif part.divisible:
            free -= _held_back(part, parts, room, pending)
        spared = min(for_short_forms, pending) if part.brief else 0  # or else long summaries would leave no decision
        text = part.text if _size(part.text) <= free - spared else _shortened(part, free)
        if text != whole.text:
            left_out.append(f"the rest of {part.name}" if text else part.name)
        if text:
            sections.setdefault(part.section, []).append(f"{lead}{text}\n")
            room -= _size(lead + text) + 1
    return "".join(block for blocks in sections.values() for block in blocks), left_out


def _cost(part: Part) -> int:
    """The most room that it can take, which is when it opens its section."""
    return _size(f"\n## {part.section}\n\n{part.text}\n")


def _held_back(part: Part, parts: Sequence[Part], room: int, pending: int) -> int:
    """The room that a long text must leave: the plan to what binds the work, and background to all that follows it."""
    if part.section == context.PLAN:
        return min(room // 2, sum(_cost(other) for other in parts if other.binding))
    return 0 if part.binding or part.section == context.CODEBASE else min(room * 2 // 3, pending)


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
