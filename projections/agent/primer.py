"""What a session that has just begun is told, in a fixed room whatever the project's size."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

ROOM = 4500
"""In bytes: 1,500 tokens even of a script or of ids that take one for every three."""
_LONGEST_LINE = 600
_TITLE = "# gsd: this project's plan and record\n"
_RECORDING = """\
- Finish a task with `gsd task complete UNIT --check --summary "TEXT"`, or `gsd_task_complete` with check. It is not \
done until its checks pass.
- If it cannot be done: `gsd task block UNIT --reason "TEXT"`. If a person must decide: `gsd ask UNIT "QUESTION"`.
- Keep what later work should know: `gsd decision add "TEXT"`, `gsd knowledge add lesson "TEXT"`, \
`gsd note UNIT "TEXT"`.
- If you notice other work, such as a bug, leave it for later with `gsd capture "TEXT"`.
- The documents in .gsd/ are generated. Change them through gsd.
"""
_ATTENDED = """\
A milestone (M001) holds slices (M001/S01), which hold tasks (M001/S01/T01). Use the `gsd_` tools, or the command.

- When the user wants the plan worked on, take work with `gsd next --claim` or `gsd_next`, and read \
`gsd context UNIT`. Record it the way you took it, by command or by tool, since each holds its own claims.
- A small job beside the plan is `gsd quick "TITLE"`, which gives a task such as Q001.
"""
_UNATTENDED = """\
This session is part of an unattended run, for {unit} alone. Do what your prompt asks, and then stop: the run hands \
out all other work. If you no longer have the unit's plan, read `gsd context {unit}`.

"""


class Section(NamedTuple):
    title: str
    lines: Sequence[str]
    whole_in: str
    """The command that gives all of it."""


def opening(unit: str | None) -> str:
    """How to work: in a run on this unit, or else with a person."""
    return f"{_TITLE}\n{_UNATTENDED.format(unit=_clipped(unit, 100)) if unit else _ATTENDED}{_RECORDING}"


def fitted(start: str, sections: Sequence[Section]) -> tuple[str, list[str]]:
    """The text, and what it leaves out. Sections take a line each in turn, so that a long one crowds out no other."""
    sections = [section for section in sections if section.lines]
    frame = [_heading(each) + f"- {_omission(each, len(each.lines), len(each.lines))}\n" for each in sections]
    room = ROOM - _size("".join([start, *frame, "\n## Left out\n\n"]))
    taken: list[list[str]] = [[] for _ in sections]
    shortened = [0] * len(sections)
    for turn, lines in enumerate(zip_longest(*(section.lines[:ROOM] for section in sections))):
        for index, line in enumerate(lines):
            if line is not None and len(taken[index]) == turn:
                whole = " ".join(line.split())
                shown = _clipped(whole, _LONGEST_LINE)
                if (size := _size(f"- {shown}\n")) <= room:
                    room -= size
                    taken[index].append(f"- {shown}\n")
                    shortened[index] += shown != whole
    text, left_out = start, []
    for section, kept, cut in zip(sections, taken, shortened, strict=True):
        text += _heading(section) + "".join(kept) if kept else ""
        if (missing := len(section.lines) - len(kept)) or cut:
            left_out.append(_omission(section, missing, cut))
    return text + "\n## Left out\n\n" * bool(left_out) + "".join(f"- {each}\n" for each in left_out), left_out


def _heading(section: Section) -> str:
    return f"\n## {section.title}\n\n"


def _omission(section: Section, missing: int, cut: int) -> str:
    counts = [f"{count} {what}" for count, what in ((missing, "more"), (cut, "cut short")) if count]
    return f"{section.title}: {', '.join(counts)}. See `{section.whole_in}`."


def _clipped(line: str, most: int) -> str:
    return line if _size(line) <= most else line.encode(errors="replace")[: most - 3].decode(errors="ignore") + "…"


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
