"""`gsd redact`: masking a text, and saying where it is still to be found."""

import json
import os
from contextlib import suppress
from typing import TypedDict

from gsd_journal.adapters.disk import blotting, files, scaffold
from gsd_journal.adapters.disk.own_files import BACKUPS
from gsd_journal.adapters.git import holdings, revisions, traces
from gsd_journal.domain.audit.secret import Secret
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import NotFound
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.redactions import erasure, own_files, progress
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.records.reports import Reports
from gsd_journal.journal.store import masked_lines
from gsd_journal.projections.log_lines import id_of

_MOST_DESCRIBED = 1000


class ExposedCommit(TypedDict):
    id: str
    subject: str
    in_message: bool
    """Its message holds the text. Otherwise only files that it brought do."""


class Redaction(TypedDict):
    events: int
    """How many were masked or, in a dry run, would be."""
    ids: list[str]
    """What those concern."""
    files: list[str]
    """The agents' output, reports and quarantined files that it is taken out of."""
    commits: list[ExposedCommit]
    """Those that brought it into git's history, newest first. Their descendants hold it too."""
    blobs: list[str]
    """Git's ids for the committed files that hold it."""
    staged: list[str]
    """The paths at which git's index holds it."""
    left: list[str]
    """Where else it still stands, since that is not gsd's to change."""


def redact(workspace: Workspace, text: str, *, dry_run: bool) -> Redaction:
    secret, dirs = Secret.typed(text), workspace.dirs
    with workspace.locked():
        workspace.catch_up(writing=True)
        journal = workspace.journal
        found = erasure.unnamed(journal, secret)
        items = (journal.views.remembered(record.item) for record, _ in found)
        reports = own_files.reports(dirs, secret)
        result = Redaction(
            events=len(found),
            ids=list(dict.fromkeys(id_of(journal.views, item) for item in items if item)),
            files=sorted(
                dirs.shown(each)
                for each in (*reports, *own_files.holding(dirs, secret))
                if not dirs.own.is_second(each)
            ),
            commits=[],
            blobs=[],
            staged=[],
            left=_in_fixed_fields(journal, secret),
        )
        if not dry_run:
            erasure.erase(workspace, secret)
            if found:
                workspace.publish(ordinary=True)
            progress.note_level(journal)
            erasure.clear_residue(workspace)
        result["left"] += _in_others_files(journal, secret, ours_too=not dry_run)
    for name in () if dry_run else (path.name.removesuffix(own_files.REPORT) for path in reports):
        with suppress(NotFound):  # its milestone has been removed
            Reports(workspace).write(None if name == "project" else name)
    if dirs.top:
        _search_git(workspace, secret, result)
    return result


def _in_fixed_fields(journal: Journal, secret: Secret) -> list[str]:
    """An actor, an id or a branch's name takes no mask."""
    found = []
    for position, line in journal.log.lines():
        if secret.in_bytes.search(line):
            [record] = journal.log.with_aside().select(positions=[position]).values()
            rest, _ = masked_lines.masked(record, secret.ranges_in(record)) or (record, line)
            if secret.in_text.search(json.dumps(rest, ensure_ascii=False)):
                found.append(f"event {position} ({record.type}), outside its free text")
    return found


def _in_others_files(journal: Journal, secret: Secret, *, ours_too: bool) -> list[str]:
    """The user's own files, a migration's backups, and the copies that git has checked out in worktrees."""
    dirs, worktrees = journal.dirs, journal.dirs.root / ".gsd-worktrees"
    names = (name for name in files.walk(dirs.gsd) if not scaffold.is_runtime(f".gsd/{name}"))
    paths = [
        dirs.gsd / name for name in names if ours_too or not (name.startswith("journal/") or journal.written.get(name))
    ]
    inner = dirs.root.relative_to(dirs.top or dirs.root)
    copies = [worktrees / name / inner / ".gsd" for name in files.names(worktrees)] if worktrees.is_dir() else []
    paths += [folder / name for folder in (dirs.root / BACKUPS, *copies) for name in files.walk(folder)]
    return sorted(
        dirs.shown(each) for each in paths if not os.path.islink(each) and blotting.holds(each, secret.in_bytes)
    )


def _search_git(workspace: Workspace, secret: Secret, result: Redaction) -> None:
    """Here and not by git, whose command line any user of the machine can read."""
    root = workspace.dirs.root
    committed, staged = list(traces.versions(root, ".gsd")), list(traces.staged(root, ".gsd"))
    with holdings.reading(root, limits.JOURNAL_FILE) as content:
        blobs = {each.blob for each in (*committed, *staged)}
        holding = {blob for blob in blobs if secret.in_bytes.search(content(blob) or b"")}
    bringing = {each.commit for each in committed if each.blob in holding}
    said = {commit: bool(secret.in_bytes.search(message)) for commit, message in traces.messages(root)}
    commits = [commit for commit, in_message in said.items() if in_message or commit in bringing]
    subjects = {each.id: secret.masked(each.subject) for each in revisions.described(root, commits[:_MOST_DESCRIBED])}
    result["commits"] = [
        ExposedCommit(id=each, subject=subjects.get(each, ""), in_message=said[each]) for each in commits
    ]
    result["blobs"] = sorted(holding.intersection(each.blob for each in committed))
    result["staged"] = [each.path for each in staged if each.blob in holding and each.blob not in result["blobs"]]
