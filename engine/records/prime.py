"""`project.prime`: what a session that has just begun needs."""

import os
from collections.abc import Iterator

from gsd_journal.domain.core.items import Rule
from gsd_journal.domain.core.labels import register
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.plan.status import ProjectStatus, claimed
from gsd_journal.engine.records import user_instructions
from gsd_journal.engine.records.context import BYTES_PER_TOKEN, Briefing
from gsd_journal.projections.agent import client_texts, primer
from gsd_journal.projections.agent.primer import Section


def prime(workspace: Workspace, status: ProjectStatus, program: str) -> Briefing:
    """Within a run it names no other work, since the agent would take that for its own."""
    unit = os.environ.get("GSD_UNIT")
    with workspace.reading() as state:
        rules = [f"{rule.label}: {rule.title}" for rule in register(state, Rule)]
        wishes = [part.text.removeprefix("- ") for part in user_instructions.parts(workspace, state)]
    sections = [
        *(() if unit else _of_status(status)),
        Section("The user's instructions", wishes, "gsd context PROJECT"),
        Section("Rules", rules, "gsd knowledge list rule"),
    ]
    start = primer.opening(unit) + ("" if unit else client_texts.other_name(program))  # a run puts gsd on the PATH
    text, left_out = primer.fitted(start, sections)
    return Briefing(unit or "PROJECT", text, -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN), left_out)


def _of_status(status: ProjectStatus) -> list[Section]:
    questions = [f"{each['id']}: {each['question']}" for each in status["questions"]]
    return [
        Section("Where it stands", list(_standing(status)), "gsd status"),
        Section("Open questions, for the user", questions, "gsd status --json"),
        Section("Blockers", status["blockers"], "gsd status"),
        Section("Notices", status["notices"], "gsd status"),
    ]


def _standing(status: ProjectStatus) -> Iterator[str]:
    yield f"Next: {status['next_action']}"
    counts = (
        f"{count['done'] - skipped} of {count['total']} {level}" + (f" ({skipped} skipped)" if skipped else "")
        for level, count in status["progress"].items()
        for skipped in [status["skipped"][level]]
    )
    yield f"Phase: {status['phase']}. Done: {', '.join(counts)}."
    if (quick := status["quick"])["open"] or quick["inbox"]:
        yield f"Quick tasks: {quick['open']} open, and {quick['inbox']} in the inbox."
    line = [unit for unit in (status["milestone"], status["slice"], status["task"]) if unit]
    for depth, unit in enumerate(line, 1):
        yield f"Active: {'/'.join(each['id'] for each in line[:depth])} {unit['title']}"
    for name, held in claimed(status["tree"]):
        yield f"Claimed by {held['claimed_by']}: {name} {held['title']}"
