"""The copy of `.gsd/` that git checks out in a worktree. It is not state, but what is typed into it is not lost."""

import json
import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gsd_journal.adapters.disk import files, scaffold
from gsd_journal.adapters.disk.event_files import EventFiles
from gsd_journal.adapters.disk.fingerprints import checksum, fingerprint
from gsd_journal.adapters.disk.own_files import DATABASE
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.git import SCRATCH
from gsd_journal.adapters.git.layout import top_of
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import NotFound, Refusal, Run
from gsd_journal.engine.core import knowledge_sync, spare_sync
from gsd_journal.engine.core.branches import sighting
from gsd_journal.engine.core.writer import Writer

_EVENTS = "journal/events"


def edited(writer: Writer, checkout: Path) -> bool:
    """Whether the copy may hold new Rules or events. It opens no folder of documents, so any read can ask."""
    return _is_copy(writer, checkout) and _top_fingerprint(checkout) != _recall(writer, checkout).get("glance")


def absorb(writer: Writer, checkout: Path) -> bool:
    """Under the write lock: import the Rules that were typed into the copy, and quarantine each other edit once.

    The copy is left as it is. This says whether the journal has grown.
    """
    if not _is_copy(writer, checkout):
        return False
    current = {"glance": _top_fingerprint(checkout), "signature": _full_fingerprint(checkout)}
    notes = _recall(writer, checkout)
    if current.items() <= notes.items():
        return False
    head = writer.journal.log.head()
    if "seen" not in notes and _had_own_database(checkout):
        spare_sync.take_from(writer.journal, checkout / ".gsd" / DATABASE)
        writer.publish(ordinary=True)
    seen: dict[str, str] = notes.get("seen", {})
    kept, paths = _edits(writer, checkout)
    for path in paths:
        file, original = checkout / ".gsd" / path, writer.dirs.gsd / path
        if files.is_file(file) and not file.is_symlink() and not scaffold.is_runtime(f".gsd/{path}"):
            data = files.read(file) or b""
            if digest(data) != seen.get(path) and not (files.is_file(original) and files.read(original) == data):
                _take(writer, checkout, path, data, kept=kept)
            seen[path] = digest(data)
    if not kept:
        _point_out_events(writer, checkout)
    if grown := writer.journal.log.head() != head:
        writer.publish(ordinary=True)
    _note(writer, checkout, {**current, "seen": seen})
    return grown


def overwrite(writer: Writer, checkout: Path, contents: Mapping[str, bytes]) -> None:
    """Under the write lock: write these files of the copy, as no edit of anyone's, once what they hold is absorbed."""
    folder, scratch = checkout / ".gsd", writer.dirs.runtime
    while contents:
        found = {path: files.read(folder / path) for path in contents}
        absorb(writer, checkout)
        seen = _recall(writer, checkout).get("seen", {}) | {path: digest(data) for path, data in contents.items()}
        _note(writer, checkout, {"seen": seen})
        contents = {
            path: data
            for path, data in contents.items()
            if not files.replace_if(folder / path, found[path], data, scratch)
        }


def forget(writer: Writer, checkout: Path) -> None:
    files.delete(_notes(writer, checkout))


def _take(writer: Writer, checkout: Path, path: str, data: bytes, *, kept: bool) -> None:
    dirs, journal, file = writer.dirs, writer.journal, checkout / ".gsd" / path
    if path == knowledge_sync.path_of(journal):
        from gsd_journal.engine.core.knowledge_import import take_in

        try:
            text = files.read_text(file, limits.DOCUMENT, "utf-8") if kept else _typed_here(writer, file)
            if writer.record(lambda context: take_in(journal, context, text), source=writer.made_in(checkout)):
                return
        except Refusal as refusal:
            writer.notify(f"{file} was not taken in. {refusal}")
    saved = dirs.shown(dirs.own.quarantine(path, data))
    document = (written := journal.written.get(path)) and written.role is not None
    cure = f"run there: gsd import {saved}" if document else f"copy it over to .gsd/{path} there."
    writer.notify(
        f"{file} was edited, but a worktree's copy of .gsd/ is never merged. The edit is saved as {saved} in the "
        f"project's root. To take it in, {cure}"
    )


def _typed_here(writer: Writer, file: Path) -> str:
    """The root's KNOWLEDGE.md with what was typed into this one, and without what git has put there."""
    from gsd_journal.adapters.git import holdings, revisions
    from gsd_journal.domain.core.merge3 import merge
    from gsd_journal.projections.documents import knowledge
    from gsd_journal.projections.markdown.markup import normalise

    if holdings.has_content_of(file):
        return ""
    typed = normalise(files.read_text(file, limits.DOCUMENT, "utf-8"))
    base = normalise(revisions.text_in(file.parent, "HEAD", file.name))
    return merge(base, knowledge.render(writer.journal.views), typed) if base else typed


def _edits(writer: Writer, checkout: Path) -> tuple[bool, list[str]]:
    """Whether the copy is on a branch that gsd keeps, and which of its documents were edited.

    On any other branch, what is committed may be anyone's.
    """
    from gsd_journal.adapters.git import revisions, status
    from gsd_journal.adapters.git.command import Git
    from gsd_journal.adapters.git.queries import operation_under_way
    from gsd_journal.domain.git import commit_messages

    top, own_top = top_of(writer.dirs.root), top_of(checkout)
    if top is None or own_top is None or own_top == top:
        raise NotFound(f"{checkout} is not a checkout of this repository. See them with: ", Run("gsd worktree list"))
    main, prefix = Git.open(top), f"{writer.dirs.root.relative_to(top) / '.gsd'}/"
    git = main.at(own_top)
    kept, paths = git.branch() in sighting.last(writer.journal).kept, set()
    for change in status.changes(git, ignored=True) if kept or not operation_under_way(own_top) else ():
        if (change.path.rstrip("/") + "/").startswith(prefix):
            inside = files.walk(git.top / change.path) if change.path.endswith("/") else [""]
            paths |= {change.path + name for name in inside}
    root = main.commit_at("HEAD")
    if kept and root:  # neither a merge nor a commit of gsd's is anyone's edit
        others = (root, *sighting.last(writer.journal).tips.values())
        paths |= revisions.changed_by_hand(own_top, commit_messages.PLANNING.rpartition("\n")[2], others)
    inner = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
    return kept, sorted(path for path in inner if not path.startswith(_EVENTS))


def _point_out_events(writer: Writer, checkout: Path) -> None:
    from gsd_journal.adapters.git.queries import whereabouts
    from gsd_journal.journal.store.upcasting import event_of
    from gsd_journal.journal.sync import event_file

    log, copy, others = writer.journal.log, EventFiles(ProjectDirs(checkout)), set()
    for name in copy.names() - writer.journal.copy.names():
        with suppress(Refusal):
            records = (record for record, _ in event_file.parse(copy.read(name)))
            others |= {record.command for record in records if not (log.place_of(record) or event_of(record).quiet)}
    if others:
        there = shlex.quote(whereabouts(checkout)[0].removeprefix("refs/heads/"))
        writer.notify(
            f"This worktree holds {len(others):,} command{'s' * (len(others) > 1)} that the project does not, and gsd "
            f"shows the project's plan. To see what a merge would do, run: gsd diff "
            f"{writer.journal.trunk or 'TRUNK'}...{there}. To take them in without their code, run: gsd adopt {there}"
        )


def _is_copy(writer: Writer, checkout: Path) -> bool:
    copy, scratch = checkout / ".gsd", writer.dirs.worktrees / SCRATCH
    return checkout != writer.dirs.root and copy.is_dir() and not (copy.is_symlink() or copy.is_relative_to(scratch))


def _had_own_database(checkout: Path) -> bool:
    """Under release 1.0, each worktree of a bare repository kept a journal of its own."""
    return files.is_file(checkout / ".gsd" / DATABASE) and DATABASE not in ProjectDirs(checkout).own.displaced()


def _top_fingerprint(checkout: Path) -> str:
    top = sorted(f"{checkout}/.gsd/{name}" for name in files.names(checkout / ".gsd"))
    return checksum(fingerprint(*top, checkout / ".gsd" / _EVENTS).encode())


def _full_fingerprint(checkout: Path) -> str:
    copy = checkout / ".gsd"
    watched = [f"{copy}/{path}" for path in files.walk(copy, passing_over=_EVENTS)]
    return checksum(fingerprint(copy / _EVENTS, *sorted(watched)).encode())


def _notes(writer: Writer, checkout: Path) -> Path:
    return writer.dirs.runtime / "copies" / f"{checksum(os.fsencode(checkout))}.json"


def _recall(writer: Writer, checkout: Path) -> dict[str, Any]:
    try:
        notes: dict[str, Any] = json.loads(files.read(_notes(writer, checkout)) or "{}")
    except ValueError:
        return {}
    return notes


def _note(writer: Writer, checkout: Path, notes: dict[str, Any]) -> None:
    files.replace(_notes(writer, checkout), json.dumps(notes).encode(), writer.dirs.runtime)
