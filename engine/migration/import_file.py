"""`gsd import`: finding which document a file is, and recording what was changed in it."""

import os
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.importers import load_folder
from gsd_journal.adapters.importers.hand_edits import Editor, pair
from gsd_journal.domain.core.errors import Invalid, Run, WrongState, missing
from gsd_journal.domain.core.event import Context, Deciding, filled
from gsd_journal.domain.core.items import KNOWLEDGE, Document, Task, Unit
from gsd_journal.domain.core.merge3 import merge
from gsd_journal.domain.core.state import State
from gsd_journal.domain.records.documents import DocumentSaved, derived_uid
from gsd_journal.engine.core import knowledge_import
from gsd_journal.engine.core.open_journal import Journal
from gsd_journal.engine.core.pending_render import PendingRender
from gsd_journal.engine.core.workspace import Workspace
from gsd_journal.engine.migration.import_baseline import moment_edited
from gsd_journal.journal.views.at_moment import StateAtMoment
from gsd_journal.journal.views.moment import Moment
from gsd_journal.projections import catalog
from gsd_journal.projections.catalog import Slot
from gsd_journal.projections.documents.quick import SECTIONS
from gsd_journal.projections.documents.quick_reader import with_ids
from gsd_journal.projections.markdown.equivalence import says_the_same
from gsd_journal.projections.markdown.markup import normalise
from gsd_journal.projections.markdown.source import Entry, ParsedDocument, Source, key
from gsd_journal.projections.migrated import snapshot
from gsd_journal.projections.migrated.current_text import current_text
from gsd_journal.projections.migrated.splicing import READERS
from gsd_journal.projections.migrated.unread import unread_lines


class ImportResult(TypedDict):
    path: str
    changes: list[str]
    changed: bool


class _Edit(NamedTuple):
    text: str
    path: str
    slot: Slot
    moment: Moment | None
    """When the text that was edited was rendered, unless that is now."""


def import_file(
    workspace: Workspace, file: str | os.PathLike[str], dry_run: bool, approve: Callable[[ImportResult], object] | None
) -> ImportResult:
    dirs = workspace.dirs
    given = Path(file) if os.path.lexists(file) or not (dirs.root / file).exists() else dirs.root / file
    text = load_folder.read(given)  # before any catching up, which may write the file anew
    if not normalise(text).strip():
        raise Invalid(f"{file} is empty, so nothing was imported. To write it again, run: ", Run("gsd replay"))
    with workspace.reading():
        journal = workspace.journal
        path, slot = _slot(journal, given)
        stamped = slot == catalog.KNOWLEDGE  # so the file itself says what it was edited from
        edit = _Edit(text, path, slot, None if stamped else moment_edited(journal, given, path, slot, text))

    def decide(context: Context) -> Deciding[list[str]]:
        journal = workspace.journal
        changes = yield from (_knowledge if slot == catalog.KNOWLEDGE else _document)(journal, context, edit)
        disk = journal.rendered_files()
        if changes and digest(disk.read(path) or b"") == digest(text.encode()):
            disk.remember(path, digest(text.encode()), slot)
        return changes

    result = ImportResult(path=f".gsd/{path}", changes=workspace.execute(decide, dry_run=True), changed=False)
    if result["changes"] and not dry_run:
        if approve:
            approve(result)
        result = ImportResult(path=result["path"], changes=workspace.execute(decide), changed=True)
    return result


def _slot(journal: Journal, file: Path) -> tuple[str, Slot]:
    """The document that a path under `.gsd/`, a worktree's copy of it or the quarantine ends in."""
    real = file.parent.resolve() / file.name
    parts = real.parts if ".gsd" in real.parts or real.is_relative_to(journal.dirs.gsd) else ()
    inside = real.relative_to(journal.dirs.gsd).parts if real.is_relative_to(journal.dirs.gsd) else ("quarantine",)
    paths = ["/".join(parts[n:]) for n in range(len(parts))] if inside[0] in load_folder.LOGS else ["/".join(inside)]
    for path in paths:
        if written := journal.written.get(path):
            if written.owner is None or written.role is None:
                raise missing(f".gsd/{path} no longer applies to any unit.")
            return path, Slot(written.owner, written.role)
    if file.name == "STATE.md":
        raise Invalid("STATE.md only reports on the other documents. Make the change in one of those, or by a command.")
    raise Invalid(
        f"{file} is not one of this project's documents under .gsd/, nor a quarantined copy of one. "
        "To add a document, run: ",
        Run("gsd doc save KIND [UNIT] --file FILE"),
    )


def _knowledge(journal: Journal, context: Context, edit: _Edit) -> Deciding[list[str]]:
    changes = []
    for new in knowledge_import.take_in(journal, context, edit.text, kinds=KNOWLEDGE):
        yield new
        item = context.state.remembered(new.uid)
        changes.append(f"{item.label}: {new.event.verb}" if item and item.prefix else "The free text changed")
    journal.mark_pending(PendingRender.KNOWLEDGE)
    return changes


def _document(journal: Journal, context: Context, edit: _Edit) -> Deciding[list[str]]:
    state, slot = context.state, edit.slot
    owner = state.get(slot.owner) if slot.owner else None
    current = catalog.render(state, slot)
    if current is None or (slot.owner and not isinstance(owner, Unit)):
        raise WrongState(
            f"The unit of .gsd/{edit.path} has been removed. To bring it back, see: ", Run("gsd undo --help")
        )
    if _same(current.text, edit.text):
        return []
    base: State = StateAtMoment(journal.views, journal.log, edit.moment) if edit.moment else state
    earlier = catalog.render(base, slot)
    base, old = (base, earlier.text) if earlier else (state, current.text)
    editor = Editor(context, owner if isinstance(owner, Unit) else None, slot.role)
    saved = state.named(Document, slot.role, slot.owner)
    if _same(old, edit.text):
        return []
    if saved and saved.text != edit.text:
        edit = edit._replace(text=_with_later_prose(edit, base, old, saved, current.text))
    listed = snapshot.unpacked(saved)[1] if saved else {}
    then, before = (
        deepcopy(snapshot.facts(each, each.get(slot.owner), slot.role, listed) or {}) for each in (base, state)
    )
    if read := READERS.get((owner.kind if owner else "", slot.role)):
        typed = with_ids(edit.text, state.highest(Task)) if slot == catalog.QUICK_TASKS else edit.text
        parsed, edited = read(old), read(typed)
        yield from editor.documents(parsed, edited, _uids(base, slot, parsed, then, read))
        if slot == catalog.QUICK_TASKS:
            _require_all_read(editor, edit.path, parsed.source, edited)
            return editor.changes
    elif owner and slot.role in snapshot.OUTCOMES:
        yield from editor.outcome(slot.role, old, edit.text)
    after = catalog.render(state, slot)
    if after and _same(after.text, edit.text):
        return editor.changes
    shown = snapshot.facts(state, state.get(slot.owner), slot.role, listed)
    values: dict[str, Any] = {"parent": slot.owner, "replaces": saved and derived_uid(saved.text)}
    values["basis"] = shown and snapshot.basis(_as_written(then, before, shown, editor), editor.lines)
    if saved and (saved.text, saved.basis) == (edit.text, values["basis"] or {}):
        return editor.changes
    if saved and after and base is not state:  # a copy that was imported before
        again = Document(uid=saved.uid, parent=slot.owner, label=slot.role, text=edit.text, basis=values["basis"] or {})
        if _same(current_text(state, again), after.text):
            return editor.changes
    uid = saved.uid if saved else derived_uid("document", slot.role, slot.owner)
    yield DocumentSaved(role=slot.role, text=edit.text, **filled(values)).of(uid)
    return [*editor.changes, "The text is kept as you wrote it"]


def _require_all_read(editor: Editor, path: str, old: Source, new: ParsedDocument) -> None:
    """QUICK.md is always written afresh, since splicing would make each write cost what the whole list does."""
    source, known = new.source, set(map(str.strip, old.lines))
    typed = {number for number, line in enumerate(source.lines) if line.strip() and line.strip() not in known}
    typed -= {heading.line for heading in source.headings if key(heading.text).title() in SECTIONS}
    at_line = {line: editor.state.get(uid) for uid, line in editor.lines.items()}
    for entry in new.entries:
        lines = set(source.lines_of(entry))
        if isinstance(task := at_line.get(entry.line), Unit) and not typed.isdisjoint(lines):
            typed -= lines.difference(unread_lines(editor.state, task, source, entry))
    if typed:
        numbers = ", ".join(str(number + 1) for number in sorted(typed)[:10])
        fields = ", ".join(field.label for field in Task.declared if field.name != "description" and not field.tag)
        raise Invalid(
            f".gsd/{path}, line {numbers}: no task can hold all that this says, so nothing was imported. A new task is "
            f"“- [ ] Title”. Indented under it may stand its description, and then bullets for {fields} and Depends "
            "on. For anything else, run: ",
            Run('gsd note ID "TEXT"'),
        )


def _same(one: str, other: str) -> bool:
    return normalise(one) == normalise(other) or says_the_same(one, other)


def _with_later_prose(edit: _Edit, base: State, old: str, saved: Document, current: str) -> str:
    """The edited text, merged with any prose that was saved after `old` was rendered from `base`."""
    if (then := base.named(Document, saved.label, saved.parent)) and then.text == saved.text:
        return edit.text
    # Shown with the facts of that time, the later text differs from `old` in its prose alone.
    later = current_text(base, saved) if saved.basis and saved.label not in snapshot.OUTCOMES else current
    return merge(*map(normalise, (old, later, edit.text)))


def _uids(
    state: State,
    slot: Slot,
    parsed: ParsedDocument,
    shown: dict[str, snapshot.Facts],
    read: Callable[[str], ParsedDocument],
) -> dict[Entry, str]:
    """Which item each entry of a rendering is. In a held text, an id may be another item's by now."""
    uids: dict[Entry, str] = {}
    if saved := state.named(Document, slot.role, slot.owner):
        at_line = {line: uid for uid, line in snapshot.unpacked(saved)[1].items()}
        pairs = pair(read(saved.text).entries, parsed.entries)
        uids = {entry: at_line[old.line] for entry, old in pairs.items() if old.line in at_line}
    known = {snapshot.HEAD, *uids.values()}
    by_label = {facts["label"].lower(): uid for uid, facts in shown.items() if uid not in known}

    def has_another_title(entry: Entry) -> bool:
        """A row that an earlier release could not read may have the id of a unit that was added since."""
        return shown.get(by_label.get(entry.label.lower(), ""), {}).get("title") != entry.values.get("title")

    for entry in sorted(parsed.entries, key=has_another_title):
        uids[entry] = uids.get(entry) or by_label.pop(entry.label.lower(), "")
    return {entry: uids[entry] for entry in parsed.entries if uids[entry]}


def _as_written(
    then: dict[str, snapshot.Facts], before: dict[str, snapshot.Facts], after: dict[str, snapshot.Facts], editor: Editor
) -> dict[str, snapshot.Facts]:
    """The facts as the edited text has them: as they were `then`, but for what the edit changed."""
    written = {}
    for uid, now in after.items():
        if uid in then and uid not in editor.dropped:
            changed = editor.touched[uid] | {name for name in now if now[name] != before.get(uid, {}).get(name)}
            written[uid] = then[uid] | {name: now.get(name) for name in changed if not name.startswith("count:")}
        elif uid in editor.lines:
            written[uid] = now | {"label": editor.mislabelled.get(uid, now["label"])}
    return written | {uid: then[uid] for uid in editor.lines if uid in then and uid not in after}
