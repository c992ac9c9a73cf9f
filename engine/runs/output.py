"""What attempts printed, which is kept under `.gsd/exec/` and never in the journal."""

import codecs
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.domain.core.errors import NotFound, Run
from gsd_journal.domain.core.items import PROJECT, WORKABLE, Unit
from gsd_journal.domain.core.state import State, address, children, find, lineage, lookup_unit
from gsd_journal.domain.runs.attempts import Attempt, AttemptStatus, attempts_at
from gsd_journal.engine.core.workspace import Workspace, now
from gsd_journal.engine.runs.liveness import alive, held

Stream = Literal["stdout", "stderr", "checks", "prompt", "log", "reason"]
PRINTED: tuple[Stream, ...] = ("stdout", "stderr", "checks")
_POLL = 0.1


class AttemptInfo(TypedDict):
    id: str
    kind: str
    attempt: int
    """Its number among the attempts at that unit."""
    outcome: AttemptStatus
    reason: str
    cost: float
    tokens: int
    started: str


class AttemptOutput(AttemptInfo):
    stdout: str
    stderr: str
    checks: str


class OutputChunk(NamedTuple):
    of: AttemptInfo
    stream: Stream
    text: str


def path_of(dirs: ProjectDirs, uid: str, stream: Stream) -> Path:
    return dirs.own.place("exec") / f"{uid}.{stream}"


def place_for(dirs: ProjectDirs, uid: str, stream: Stream) -> Path:
    """The file, ready to be written in place. It has its second name before an agent could run `git clean`."""
    path = path_of(dirs, uid, stream)
    if not dirs.own.in_place():
        dirs.own.bring_back()
    files.appending(path).close()
    dirs.own.keep(path)
    return path


def add_note(dirs: ProjectDirs, uid: str, text: str) -> None:
    """Add to what an attempt's checks printed, which the next attempt is shown."""
    with files.appending(place_for(dirs, uid, "checks")) as file:
        file.write((text if text.endswith("\n") else f"{text}\n").encode(errors="replace"))


def text_of(dirs: ProjectDirs, uid: str, stream: Stream) -> str:
    return (files.read(path_of(dirs, uid, stream)) or b"").decode(errors="replace")


def tail_of(dirs: ProjectDirs, uid: str, stream: Stream, most: int) -> str:
    """Its last `most` bytes, marked if there were more."""
    try:
        with files.reading(path_of(dirs, uid, stream)) as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - most))
            return "…" * bool(start) + file.read(most).decode(errors="replace")
    except FileNotFoundError:
        return ""


def latest(workspace: Workspace, name: str, count: int, most: int) -> list[AttemptOutput]:
    """The ends of the last few attempts, with those that are running first."""
    found = sorted(_attempts(workspace, name, awaited=True).items(), key=lambda each: each[1]["outcome"] == "running")
    return [_with_text(of, partial(tail_of, workspace.dirs, uid, most=most)) for uid, of in found[::-1][:count]]


def outputs(workspace: Workspace, name: str) -> list[AttemptOutput]:
    return [_with_text(of, partial(text_of, workspace.dirs, uid)) for uid, of in _attempts(workspace, name).items()]


def _with_text(of: AttemptInfo, text: Callable[[Stream], str]) -> AttemptOutput:
    stdout, stderr, checks = map(text, PRINTED)
    return {**of, "stdout": stdout, "stderr": stderr, "checks": checks}


def pieces(workspace: Workspace, name: str, follow: bool) -> Iterator[OutputChunk]:
    """The output, each attempt announced by an empty piece. To `follow` is to go on until no more is coming."""
    places: dict[tuple[str, Stream], tuple[int, codecs.IncrementalDecoder]] = {}
    finished: set[str] = set()
    quiet = 0
    while quiet < 3:  # a retry begins a moment after the attempt before it has ended
        awaited = follow and _awaited(workspace, name)
        attempts = {uid: of for uid, of in _attempts(workspace, name, awaited).items() if uid not in finished}
        for uid, of in attempts.items():
            if (uid, "stdout") not in places:
                yield OutputChunk(of, "stdout", "")
            for stream in PRINTED:
                start, decoder = places.get((uid, stream)) or (0, codecs.getincrementaldecoder("utf-8")("replace"))
                data = files.read(path_of(workspace.dirs, uid, stream), start=start) or b""
                places[uid, stream] = start + len(data), decoder
                if text := decoder.decode(data):
                    yield OutputChunk(of, stream, text)
        if not follow:
            return
        finished |= {uid for uid, of in attempts.items() if of["outcome"] != "running"}
        quiet = 0 if attempts or awaited else quiet + 1
        time.sleep(_POLL)


def _awaited(workspace: Workspace, name: str) -> bool:
    """Whether a run is at work in the unit's milestone, and may yet come to the unit."""
    with workspace.reading() as state:
        unit = lookup_unit(state, name)
        if unit is None or unit.status not in WORKABLE:
            return False
        return held(workspace.dirs, "milestone", lineage(state, unit)[0].uid)


def _attempts(workspace: Workspace, name: str, awaited: bool = False) -> dict[str, AttemptInfo]:
    """By uid and oldest first, the attempts at a unit and at all that is in it."""
    with workspace.reading() as state:
        unit = None if name.strip().upper() == "PROJECT" else find(state, Unit, name)
        label = address(state, unit) if unit else "PROJECT"
        found = sorted(_within(state, unit), key=lambda each: each[0].first_order)
        if not (found or awaited):
            nothing = f"No agent has been run on {label}, so there is no output. To run one: "
            raise NotFound(nothing, Run(f"gsd run {label}"))
        running = (attempt for attempt, _, _ in found if attempt.status == "running")
        dead = {attempt.uid for attempt in running if not alive(workspace, state, attempt, now())}
        return {
            attempt.uid: AttemptInfo(
                id=id,
                kind=attempt.work,
                attempt=number,
                outcome="interrupted" if attempt.uid in dead else attempt.status,
                reason=attempt.reason,
                cost=attempt.cost,
                tokens=attempt.tokens,
                started=attempt.created,
            )
            for attempt, id, number in found
        }


def _within(state: State, unit: Unit | None) -> Iterator[tuple[Attempt, str, int]]:
    for number, attempt in enumerate(attempts_at(state, unit.uid if unit else PROJECT), 1):
        yield attempt, address(state, unit) if unit else "PROJECT", number
    for child in children(state, unit) if unit else ():
        yield from _within(state, child)
