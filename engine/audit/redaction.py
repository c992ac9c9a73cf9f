"""`gsd redact`: masking a text, and saying where it is still to be found."""

import os
from contextlib import suppress
from typing import TypedDict

from gsd_journal.adapters.disk import blotting, files, scaffold
from gsd_journal.adapters.disk.own_files import BACKUPS
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core.errors import NotFound
from gsd_journal.domain.runs.attempts import running
from gsd_journal.engine.audit.git_history import ExposedCommit, GitHistory
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.redactions import erasure, own_files, progress
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.records.reports import Reports
from gsd_journal.journal.store import masked_lines
from gsd_journal.journal.store.codec import decode
from gsd_journal.projections.log_lines import id_of


class Redaction(TypedDict):
    events: int
    """How many were masked or, in a dry run, would be."""
    ids: list[str]
    """What those concern."""
    files: list[str]
    """The agents' output, reports and quarantined files that it is taken out of."""
    commits: list[ExposedCommit]
    """Those that brought it into git's history, newest first. Their descendants hold it too."""
    staged: list[str]
    """The paths at which git's index holds it."""
    left: list[str]
    """Where else it still stands, since that is not gsd's to change."""


def redact(workspace: Workspace, text: str, *, dry_run: bool) -> Redaction:
    secret, dirs = Secret.typed(text), workspace.dirs
    history = GitHistory(dirs.root, secret)
    committed = [record for record, _ in history.events.values()]
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        found = erasure.unnamed(journal, secret, committed)
        items = (journal.views.remembered(each.record.item) for each in found)
        reports = own_files.reports(dirs, secret)
        kept = (*reports, *own_files.holding(dirs, secret))
        result = Redaction(
            events=len(found),
            ids=list(dict.fromkeys(id_of(journal.views, item) for item in items if item)),
            files=sorted(dirs.shown(each) for each in kept if not dirs.own.is_second(each)),
            commits=history.commits(),
            staged=history.staged(),
            left=_in_fixed_fields(journal, secret),
        )
        if not dry_run:
            erasure.erase(workspace, secret, found)
            if found:
                workspace.publish(ordinary=True)
            progress.note_level(journal)
            erasure.clear_residue(workspace)
            if running(journal.views):
                workspace.notify("An agent is at work, and may write the text again. Once it has ended, redact again.")
        result["left"] += _in_others_files(journal, secret, ours_too=not dry_run)
    for name in () if dry_run else (path.name.removesuffix(own_files.REPORT) for path in reports):
        with suppress(NotFound):  # its milestone has been removed
            Reports(workspace).write(None if name == "project" else name)
    return result


def purge_rules(workspace: Workspace, text: str) -> list[str]:
    return list(GitHistory(workspace.dirs.root, Secret.typed(text)).purge_rules())


def _in_fixed_fields(journal: Journal, secret: Secret) -> list[str]:
    """Such as an actor, an id, a branch's name, or a text that a mask would take past its limit."""
    found = []
    for position, line in journal.log.lines():
        if secret.in_bytes.search(line):
            record = decode(line)
            _, rest = masked_lines.masked(record, secret.ranges_in(record)) or (record, line)
            if secret.in_bytes.search(rest):
                found.append(f"event {position} ({record.type}), in a field that takes no mask")
    return found


def _in_others_files(journal: Journal, secret: Secret, *, ours_too: bool) -> list[str]:
    """The user's own files, a migration's source and backups, and the copies that git has checked out in worktrees."""
    dirs, worktrees = journal.dirs, journal.dirs.worktrees
    names = (name for name in files.walk(dirs.gsd) if not scaffold.is_runtime(f".gsd/{name}"))
    paths = [
        dirs.gsd / name for name in names if ours_too or not (name.startswith("journal/") or journal.written.get(name))
    ]
    inner = dirs.root.relative_to(dirs.top or dirs.root)
    copies = [worktrees / name / inner / ".gsd" for name in files.names(worktrees)] if worktrees.is_dir() else []
    paths += [
        folder / name
        for folder in (dirs.root / BACKUPS, dirs.root / ".planning", *copies)
        for name in files.walk(folder)
    ]
    return sorted(
        dirs.shown(each) for each in paths if not os.path.islink(each) and blotting.holds(each, secret.in_bytes)
    )
