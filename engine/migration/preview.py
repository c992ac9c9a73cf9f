"""Choosing what a migration reads, and reading it into the plan that is shown and then carried out."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

from gsd_journal.adapters.disk import files, formatter_ignores
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.importers import gsd_folder, load_folder
from gsd_journal.adapters.importers.gsd import pi_database
from gsd_journal.adapters.importers.gsd_v1 import planning_folder
from gsd_journal.adapters.importers.judgement_calls import settle
from gsd_journal.adapters.importers.model import FileLine, FoundDocument, FoundKnowledge, FoundProject
from gsd_journal.adapters.importers.names import words
from gsd_journal.adapters.preferences.keys import SettingKey
from gsd_journal.domain.core.errors import Invalid, NotFound, Run, one_of
from gsd_journal.domain.core.items import KNOWLEDGE, NOTES, PROJECT, Document, Layout, Milestone
from gsd_journal.domain.core.state import settings
from gsd_journal.domain.records.knowledge import SORTS
from gsd_journal.domain.records.migration_origin import origin
from gsd_journal.engine.core.presence import is_foreign
from gsd_journal.engine.migration import preference_import
from gsd_journal.journal.store.written_files import WrittenFiles
from gsd_journal.journal.views.current import Views
from gsd_journal.projections.documents import knowledge_reader
from gsd_journal.projections.markdown.markup import normalise

SourceKind = Literal["gsd", "planning"]
_OURS = ("gsd.db", ".gitattributes", "runtime/", *formatter_ignores.SETTINGS)


class MigrationRemark(TypedDict):
    path: str
    line: int | None
    message: str


class MigrationResult(TypedDict):
    source: str
    """The folder that was read."""
    layout: Layout
    counts: dict[str, int]
    """What the source has that is new to the journal."""
    codebase_map: bool
    """CODEBASE.md is written too, since there is none."""
    remarks: list[MigrationRemark]
    """Every judgement call."""
    text_only: list[str]
    """The documents that go in whole, but from which no item was read."""
    left: list[str]
    """What is not a document, and stays out of the journal."""
    backup: str | None
    """Where GSD Pi's database went."""
    changed: bool


@dataclass
class MigrationPlan:
    source: str
    """The folder as the journal names it: `.gsd`, `.planning`, or either under another project's name."""
    shown_as: str
    found_project: FoundProject = field(default_factory=FoundProject)
    left: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    """What stands in `.gsd/` and is not being imported, so that it has to make way."""
    settings: dict[SettingKey, Any] = field(default_factory=dict)
    """What is set in the project's PREFERENCES.md."""
    repeated: bool = False
    """This source has been migrated before."""
    codebase_map: bool = False

    def counts(self) -> dict[str, int]:
        found_project = self.found_project
        new = [
            each
            for each in (*found_project.units(), *found_project.decisions, *found_project.requirements)
            if not each.present
        ]
        kinds = Counter[str](each.kind.kind for each in new)
        kinds.update(entry.kind for entry in found_project.knowledge_entries)
        kinds.update(entry.kind for entry in _entries(found_project.knowledge))
        return {
            **{f"{kind}s": kinds[kind] for kind in ("milestone", "slice", "task")},
            "tasks_done": sum(each.kind.kind == "task" and each.status == "complete" for each in new),
            **{f"{kind}s": kinds[kind] for kind in ("decision", "requirement", *KNOWLEDGE)},
            "documents": len(found_project.documents) + bool(found_project.knowledge),
        }

    def preview(self) -> MigrationResult:
        remarks = sorted(dict.fromkeys(self.found_project.remarks), key=lambda remark: remark[:2])
        unread = [document for document in self.found_project.documents if not document.read]
        if self.found_project.knowledge and not _entries(self.found_project.knowledge):
            unread.append(self.found_project.knowledge)
        return MigrationResult(
            source=self.shown_as,
            layout=self.found_project.layout,
            counts=self.counts(),
            codebase_map=self.codebase_map,
            remarks=[MigrationRemark(path=path, line=line or None, message=message) for path, line, message in remarks],
            text_only=[document.source for document in unread],
            left=[f"{self.shown_as}/{path}" for path in self.left],
            backup=None,
            changed=False,
        )


def _entries(document: FoundDocument | None) -> list[knowledge_reader.KnowledgeEntry]:
    return knowledge_reader.read(normalise(document.text)).entries if document else []


def make(
    dirs: ProjectDirs, path: str | os.PathLike[str] | None, choice: SourceKind | None, state: Views | None, pi: bool
) -> MigrationPlan:
    """`state` is the journal that the project has already, and `pi` says that its `gsd.db` is GSD Pi's."""
    came = origin(state) if state else None
    done = list(came.sources.values()) if came else []
    if state and (pi or (done and not (path or choice))):
        return _database_alone(dirs, state, pi, done[0] if done else ".gsd")
    root, choice = _locate(dirs, path, choice)
    here = (
        load_folder.load(dirs.gsd, load_folder.LOGS)
        if dirs.gsd.is_dir() and not done
        else load_folder.LoadedFolder({}, [], [])
    )
    unknown = _unknown_documents(here.texts, state)
    wanted = f".{choice}/" if choice else ".gsd/ or .planning/"
    if choice is None:
        has_gsd = bool(unknown or pi) if root == dirs.root else (root / ".gsd").is_dir()
        choice = "gsd" if has_gsd or not (root / ".planning").is_dir() else "planning"
    source = root if root.name == f".{choice}" else root / f".{choice}"
    in_place = source.resolve() == dirs.gsd
    name = source.name if source.parent == dirs.root else f"{source.parent.name}/{source.name}"
    plan = MigrationPlan(name, os.path.relpath(source, dirs.root))
    if name in done:
        return _database_alone(dirs, state, pi, name) if state else plan
    if not source.is_dir():
        raise NotFound(f"There is no {wanted} to migrate in {root}. Give its path, or start with: ", Run("gsd init"))
    loaded = (
        here._replace(texts=unknown)
        if in_place
        else load_folder.load(source, load_folder.LOGS if choice == "gsd" else ())
    )
    database = choice == "gsd" and (pi if in_place else is_foreign(source / "gsd.db"))
    if not (loaded.texts or database):
        if in_place and state:
            return MigrationPlan(name, name, repeated=True)
        raise NotFound(f"{source} holds no documents to migrate. To start a project, run: ", Run("gsd init"))
    plan.found_project = gsd_folder.read(
        source, plan.shown_as, loaded, database, state.highest(Milestone) if state else 0
    )
    plan.left = [path for path in loaded.others if not path.startswith(_OURS)]
    if in_place:
        plan.links = loaded.links
        if (root / ".planning").is_dir():
            plan.found_project.remark(
                FileLine(".planning"), "Left out, since .gsd wins. To take it instead, add: --from planning"
            )
    elif state is None:
        plan.displaced = sorted({name.partition("/")[0] for name in unknown})
        for name in plan.displaced:
            plan.found_project.remark(FileLine(f".gsd/{name}"), "Moved to .gsd-backups/, to make way.")
    names = {*loaded.texts, *loaded.others}
    plan.settings = preference_import.take_over(dirs, plan.found_project, source, names, founding=state is None)
    settle(plan.found_project, plan.source, state, in_place)
    if state and state.get(PROJECT):
        _join(plan, state, in_place)
    _drop_known_entries(plan.found_project, state)
    plan.codebase_map = _lacks_map(dirs, plan, state)
    return plan


def _lacks_map(dirs: ProjectDirs, plan: MigrationPlan, state: Views | None) -> bool:
    """Whatever stands in its place counts as a map, even if it was not read, as a link or an empty file is not."""
    standing = {name.lower() for name in files.names(dirs.gsd) if name not in plan.displaced}
    arriving = any(each.role == "CODEBASE" and not each.owner for each in plan.found_project.documents)
    return not (arriving or "codebase.md" in standing or (state and state.named(Document, "CODEBASE")))


def _locate(
    dirs: ProjectDirs, path: str | os.PathLike[str] | None, choice: SourceKind | None
) -> tuple[Path, SourceKind | None]:
    if choice is not None:
        one_of(choice, get_args(SourceKind), "source")
    if path is None:
        nearest = dirs.nearest(".planning") if choice != "gsd" else None
        return nearest if nearest and nearest != dirs.checkout else dirs.root, choice
    given = Path(os.path.abspath(path))
    if not given.is_dir():
        raise Invalid(f"{path} is not a folder. Give a project's folder, or its .gsd/ or .planning/.")
    if given.name in (".gsd", ".planning"):
        return given.parent.resolve(), choice or ("gsd" if given.name == ".gsd" else "planning")
    return given.resolve(), choice


def _unknown_documents(texts: dict[str, str], state: Views | None) -> dict[str, str]:
    """The documents that are not the journal's own. A hand edit of one that is belongs to `gsd import`."""
    written = {file.path: file for file in WrittenFiles(state.database).all()} if state else {}
    ours = ("PREFERENCES.MD", "STATE.MD", "KNOWLEDGE.MD") if state else ("PREFERENCES.MD",)

    def is_ours(path: str, text: str) -> bool:
        if not (state and (file := written.get(path))):
            return False
        saved = state.named(Document, file.role or "", file.owner or "")
        return bool(saved) or digest(text.encode()) == file.digest or "<!-- Generated by gsd" in text

    return {path: text for path, text in texts.items() if path.upper() not in ours and not is_ours(path, text)}


def _database_alone(dirs: ProjectDirs, state: Views, pi: bool, name: str) -> MigrationPlan:
    """The journal came with git, and has the documents. This clone's old database may still know more."""
    plan = MigrationPlan(name, name, repeated=True)
    if pi:
        pi_database.read_into(plan.found_project, dirs.gsd / "gsd.db", ".gsd/gsd.db")
        settle(plan.found_project, ".gsd", state, in_place=True)
        found_project = plan.found_project
        found_project.documents = [
            document
            for document in found_project.documents
            if not state.named(Document, document.role, document.owner.uid if document.owner else "")
            and document.owner
            and not document.owner.present
        ]
        found_project.remarks.clear()
        for found in (*found_project.units(), *found_project.decisions, *found_project.requirements):
            if not found.present:
                found_project.remark(found.place, f"{found.address} is only in this clone's database.")
            elif found.status == "complete" and (item := state.get(found.uid)) and item.status != "complete":
                found_project.remark(
                    found.place, f"{found.address} is complete here, but stays {item.status} as in the journal."
                )
        _drop_known_entries(found_project, state)
    plan.found_project.layout = settings(state).layout
    return plan


def _join(plan: MigrationPlan, state: Views, in_place: bool) -> None:
    """Fit the documents into a project that has its own: one whose place is taken is kept beside them, as text."""
    found_project = plan.found_project
    found_project.layout = settings(state).layout
    if in_place:
        return
    found_project.folders = {}
    if found_project.knowledge and state.get(NOTES):
        found_project.knowledge_entries += [
            FoundKnowledge(entry.kind, "", entry.text, entry.details) for entry in _entries(found_project.knowledge)
        ]
        found_project.documents.append(found_project.knowledge)
        found_project.knowledge = None
    for document in found_project.documents:
        if document.owner:
            document.path = ""
        elif not document.path.startswith(f"{planning_folder.KEPT_IN}/") and (
            document.path or state.named(Document, document.role)
        ):
            document.role, document.path = "", f"migration/{document.path or document.role + '.md'}"


def _drop_known_entries(found_project: FoundProject, state: Views | None) -> None:
    known = {(entry.kind, *words(entry.text)) for entry in _entries(found_project.knowledge)}
    for name, kind in SORTS.items():
        known |= {(name, *words(entry.title)) for entry in (state.each(kind, gone=True) if state else ())}
    found_project.knowledge_entries = [
        entry for entry in found_project.knowledge_entries if (entry.kind, *words(entry.text)) not in known
    ]
