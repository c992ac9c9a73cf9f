"""`diff A...B`: what merging a revision would do to a plan. Nothing of that revision is taken in."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gsd_journal.adapters.git import queries, revisions
from gsd_journal.adapters.preferences import preference_files, reader
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.engine.audit.signatures import SIGNERS, signers_at
from gsd_journal.engine.core import knowledge_sync
from gsd_journal.engine.core.branches import revision
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.redactions import looking
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.history import diff
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment
from gsd_journal.projections import catalog
from gsd_journal.projections.changes import FieldChange, ProposedChange, renumbered, section
from gsd_journal.projections.documents import knowledge, knowledge_reader
from gsd_journal.projections.markdown.markup import normalise


def brought_by(workspace: Workspace, proposal: str) -> Moment:
    """The present, with the events that merging a revision would bring."""
    _, theirs, fork = _commits(workspace, "HEAD", proposal)
    offered, shared = (revision.files_of(workspace.journal, commit) for commit in (theirs, fork))
    return Moment(foreign=_brought(workspace.journal, proposal, offered, shared).foreign)


def of_merge(workspace: Workspace, base: str, proposal: str) -> list[ProposedChange]:
    ours, theirs, fork = _commits(workspace, base, proposal)
    with workspace.reading() as views:
        journal = workspace.journal
        held, offered, shared = (revision.files_of(journal, commit) for commit in (ours, theirs, fork))
        if not (held or offered):
            workspace.notify(f"Neither {base} nor {proposal} holds a journal, so no change to the plan can show.")
        before, brought = revision.moment_of(journal, held)[0], _brought(journal, proposal, offered, shared)
        foreign = {record.hash: record for record in (*before.foreign, *brought.foreign)}
        after = Moment(set(before.later).intersection(brought.later), list(foreign.values()))
        old, new = (StateAtMoment(views, journal.log, moment) for moment in (before, after))
        changes = [
            ProposedChange(**each, binding=each["kind"] == "rule" or "verify" in each["fields"] or renumbered(each))
            for each in diff.compare(old, new, with_content=True)
        ]
        redactions = [ProposedChange(**each, binding=True) for each in diff.redactions(journal.log, new, before, after)]
        changes += redactions
        gone = {shared[blob] for blob in shared.keys() - offered.keys()} - {*(offered.values() if redactions else ())}
        if gone:
            workspace.notify(
                f"{proposal} deletes or alters {len(gone):,} of the journal's files, such as {min(gone)}. If it is a "
                "revert, it takes no command back in a clone that has it. For that, use: gsd undo --commit REV"
            )
        page = catalog.render(new, catalog.KNOWLEDGE)
        masked = looking.secret_of(journal.log, diff.redactions_at(journal.log, after)).masked
        changes += _typed_rules(journal, fork, theirs, masked(page.text if page else ""), masked)
    changes += _preferences(workspace.dirs.root / ".gsd", fork, theirs)
    changes += _signers(workspace.dirs.root / ".gsd", fork, theirs)
    return sorted(changes, key=lambda change: (section(change), change["binding"] and change["kind"] != "rule"))


def _commits(workspace: Workspace, base: str, proposal: str) -> tuple[str, str, str]:
    """Those of both sides, and the one at which they forked."""
    ours, theirs = (revisions.require_commit(workspace.dirs.checkout, name) for name in (base, proposal))
    return ours, theirs, (queries.ask(workspace.dirs.root, "merge-base", ours, theirs) or ours).strip()


def _brought(journal: Journal, proposal: str, offered: dict[str, str], shared: dict[str, str]) -> Moment:
    brought, refused = revision.moment_of(journal, {blob: offered[blob] for blob in offered.keys() - shared.keys()})
    for name, error in refused.items():
        raise type(error)(f"{revision.EVENTS}/{name} in {proposal} cannot be read: {error}. Do not merge it.")
    return brought


def _typed_rules(
    journal: Journal, fork: str, theirs: str, rendered: str, masked: Callable[[str], str]
) -> Iterator[ProposedChange]:
    """What was typed into the branch's KNOWLEDGE.md and has no event. The first command after a merge takes it in."""
    folder, name = journal.dirs.root / ".gsd", knowledge_sync.path_of(journal)
    was, now = (knowledge.STAMP.sub("", normalise(revisions.text_in(folder, each, name))) for each in (fork, theirs))
    if (was := masked(was)) == now or not now:
        return
    known, (earlier, typed, merged) = set(), (knowledge_reader.read(text) for text in (was, now, rendered))
    recorded = {each.text for each in (*earlier.entries, *merged.entries)}
    for entry in typed.entries:
        if entry.kind == "rule" and entry.text not in recorded:
            known.update(entry.raw.split("\n"))
            yield _binding(entry.label or name, "rule", entry.text) | {"change": "added"}
    known.update(was.split("\n"), rendered.split("\n"))
    kept = {*now.split("\n"), *(each.text for each in typed.entries)}
    removed = {each.text for each in earlier.entries if each.kind == "rule"} & {each.text for each in merged.entries}
    patch = [f"-{text}" for text in sorted(removed - kept)]
    if patch := patch + [f"+{line}" for line in now.split("\n") if line.strip() and line not in known]:
        yield _binding(name, "notes", name) | {"patch": patch}


def _preferences(folder: Path, fork: str, theirs: str) -> Iterator[ProposedChange]:
    was, now = (revisions.text_in(folder, commit, *preference_files.NAMES) for commit in (fork, theirs))
    if was != now:
        name = preference_files.NAMES[0]
        old, new = (_settings(folder / name, text) for text in (was, now))
        fields = {key: FieldChange(before=old.get(key), after=new.get(key)) for key in old | new}
        fields = {key: change for key, change in fields.items() if change["before"] != change["after"]}
        patch = [] if fields else diff.patch(was.split("\n"), now.split("\n"))
        yield _binding(name, "preferences", name) | {"fields": fields, "patch": patch}


def _signers(folder: Path, fork: str, theirs: str) -> Iterator[ProposedChange]:
    was, now = (signers_at(folder, commit).splitlines() for commit in (fork, theirs))
    if was != now:
        yield _binding(SIGNERS, "preferences", SIGNERS) | {"patch": diff.patch(was, now)}


def _settings(path: Path, text: str) -> dict[str, Any]:
    try:
        return {".".join(key): value for key, value in reader.read(path, text, lenient=True).values.items()}
    except Refusal:
        return {"unreadable": text}


def _binding(id: str, kind: Any, title: str) -> ProposedChange:
    return ProposedChange(
        id=id, kind=kind, title=title, change="changed", status=None, fields={}, patch=[], binding=True
    )
