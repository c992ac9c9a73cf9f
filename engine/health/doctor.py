"""`doctor`: checking everything against the journal, and changing nothing."""

import shlex
from collections.abc import Iterator

from gsd_journal.adapters.disk import scaffold
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.queries import paths
from gsd_journal.domain.core.items import OPEN, Unit
from gsd_journal.domain.core.state import address, children, units
from gsd_journal.engine.core.branches import reverts, sighting
from gsd_journal.engine.core.findings import Finding
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.git import health_checks
from gsd_journal.engine.health import document_checks, preference_checks
from gsd_journal.engine.parallel import worker_status
from gsd_journal.journal.store.codec import Unreadable
from gsd_journal.journal.store.database import Damaged
from gsd_journal.journal.store.integrity import sound_events
from gsd_journal.journal.sync import event_file
from gsd_journal.journal.sync.verification import vet
from gsd_journal.journal.views.updater import differs_from_replay
from gsd_journal.journal.views.whole import WholeViews


def examine(workspace: Workspace) -> list[Finding]:
    with workspace.looking():
        try:
            with workspace.reading():
                events = sound_events(workspace.journal.database)
                stale = Finding("views", "The views differ from a replay of the journal.", "gsd replay")
                findings = [stale] if differs_from_replay(workspace.journal.log, events) else []
            with workspace.locked():  # so that no command is caught between its events and its files
                workspace.catch_up()
                views = WholeViews(workspace.journal.views)
                findings += [*_travelling_copy(workspace.journal), *document_checks.findings(workspace, views)]
                findings += _plan(views)
        except Damaged as damage:
            return [Finding("journal", damage.problem, "gsd recover")]
        findings += [
            *_reverted(workspace),
            *tracked_runtime_files(workspace.dirs),
            *health_checks.findings(workspace),
            *worker_status.findings(workspace),
        ]
        return [*findings, *preference_checks.findings(workspace)]


def _reverted(workspace: Workspace) -> list[Finding]:
    with workspace.reading():
        return reverts.findings(workspace.journal, sighting.last(workspace.journal))


def tracked_runtime_files(dirs: ProjectDirs) -> Iterator[Finding]:
    tracked = (path for path in paths(dirs.gsd, "ls-files") or () if scaffold.is_runtime(f".gsd/{path}"))
    tops = sorted({f".gsd/{path.partition('/')[0]}" for path in tracked if not path.startswith("journal/")})
    if tops:
        message = f"Git tracks what each clone makes for itself, and gsd does not go by it: {', '.join(tops)}."
        yield Finding("git", message, f"git rm -rq --cached {shlex.join(tops)}, and commit that", fault=False)


def unsound_files(journal: Journal) -> dict[str, str]:
    """The files of the travelling copy that could not be read back, each with the reason.

    Ask once the database is known to be sound: a file with just the lines that it holds is then sound as well.
    """
    log, problems = journal.log, dict[str, str]()
    for name in sorted(journal.copy.files.names()):
        try:
            data, held = journal.copy.files.read(name), journal.copy.positions_in(name) or []
            if event_file.lines_of(data) == log.lines_at(held) and not log.aside.among(held):
                continue
            if refused := vet(log, {name: event_file.parse(data)}).refused:
                problems[name] = str(refused[name])
        except Unreadable as error:
            problems[name] = str(error)
    return journal.copy.refused() | problems


def _travelling_copy(journal: Journal) -> Iterator[Finding]:
    for name, problem in unsound_files(journal).items():
        path = f".gsd/journal/events/{name}"
        cure = "gsd recover" if journal.copy.original(name) else f"restore it from git's history: git log -- {path}"
        if name in journal.copy.too_new():
            cure = "upgrade gsd-journal"
        yield Finding("journal", f"{path} is refused: {problem}", cure)


def _plan(views: WholeViews) -> Iterator[Finding]:
    """What is left to decide after two clones' work has met. Every clone has settled it in the same way."""

    def notice(message: str, cure: str) -> Finding:
        return Finding("plan", message, cure, fault=False)

    for item in views.items():
        name = address(views, item)
        if item.gone:
            if item.status == "complete" and isinstance(item, Unit) and "removed" in item.overwritten:
                cure = f"to keep it, find the removal with gsd log {name}, and undo it"
                yield notice(f"One clone removed {name} while another finished it.", cure)
            if item.overwritten.get("removed", item.title) != item.title:
                yield notice(
                    f"One clone removed {name} while another reworded it to {item.title[:200]!r}.",
                    f"if it is still wanted, find the removal with gsd log {name}, and undo it",
                )
            continue
        if not views.get(item.uid):
            above = views.remembered(item.parent)
            if isinstance(item, Unit) and (above is None or above.gone):
                yield notice(
                    f"{item.kind.title()} {item.title[:60]!r} is hidden: the unit above it is not here.",
                    "find the command that took that unit away with gsd log, and undo it"
                    if above
                    else "merge the branch that adds that unit",
                )
            continue
        if item.prefix and item.label != item.requested_label:
            yield notice(
                f"{name} was created as {item.requested_label}, which another clone had used first.", "none needed"
            )
        for field, lost in item.overwritten.items():
            if field == "raw":  # a rule's line as typed, which only repeats its other fields
                continue
            if field == "place":
                moved = f"Two clones moved the same {item.kind} to different places. The later made it {name}."
                yield notice(moved, f"none needed, or: gsd move {name} --to UNIT")
                continue
            yield notice(
                f"Two clones made conflicting edits to the {field} of {name}; the later replaced {str(lost)[:80]!r}.",
                f"set the {field} again to settle it",
            )
        if isinstance(item, Unit):
            if item.finished_twice:
                yield notice(
                    f"Two clones both finished {name}, and its summary has both accounts.",
                    f"see that its code is there once; to settle it, run gsd task reopen {name} and complete it again",
                )
            for other in (address(views, unit) for unit in units(views, item.ignored)):
                yield notice(
                    f"The dependency of {name} on {other} is ignored: with another clone's edit it made a cycle.",
                    f"gsd {item.kind} edit {name} --remove-depends-on {other}",
                )
            if item.status == "complete" and (child := next(children(views, item, status=OPEN), None)):
                yield notice(
                    f"{name} is complete, but {address(views, child)} is open.", f"gsd {item.kind} reopen {name}"
                )
