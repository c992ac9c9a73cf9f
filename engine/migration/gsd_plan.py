"""The plan for migrating a `.gsd/` or a `.planning/`."""

import os
from pathlib import Path
from typing import Literal, get_args

from gsd_journal.adapters.disk import files, formatter_ignores
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.disk.rendered_files import digest
from gsd_journal.adapters.importers import gsd_folder, load_folder, signs
from gsd_journal.adapters.importers.gsd import pi_database
from gsd_journal.adapters.importers.gsd_v1 import planning_folder
from gsd_journal.adapters.importers.judgement_calls import settle
from gsd_journal.adapters.importers.model import FileLine, FoundKnowledge, FoundProject
from gsd_journal.adapters.importers.names import words
from gsd_journal.domain.core.errors import Invalid, NotFound, Run
from gsd_journal.domain.core.items import NOTES, PROJECT, QUICK, Document, Milestone, Task
from gsd_journal.domain.core.state import settings
from gsd_journal.domain.records.knowledge import SORTS
from gsd_journal.domain.records.migration_origin import is_gsd, origin
from gsd_journal.engine.core.presence import is_foreign
from gsd_journal.engine.migration import preference_import
from gsd_journal.engine.migration.preview import MigrationPlan, entries_of, lacks_map
from gsd_journal.journal.store.written_files import WrittenFiles
from gsd_journal.journal.views.current import Views

GsdKind = Literal["gsd", "planning"]
_PREFERENCES = "PREFERENCES.MD"
_OURS = ("gsd.db", ".gitattributes", "runtime/", *formatter_ignores.SETTINGS)


def make(
    dirs: ProjectDirs, path: str | os.PathLike[str] | None, choice: GsdKind | None, state: Views | None, pi: bool
) -> MigrationPlan:
    """`state` is the journal that the project has already, and `pi` says that its `gsd.db` is GSD Pi's."""
    came = origin(state) if state else None
    done = list(filter(is_gsd, came.sources.values())) if came else []
    if state and (pi or (done and not (path or choice))):
        return _database_alone(dirs, state, pi, done[0] if done else ".gsd")
    root, choice = _locate(dirs, path, choice)
    # The preferences are read apart, and a QUICK.md of ours may be larger than any document.
    apart = (_PREFERENCES, "QUICK.MD") if state and state.tally(Task, QUICK) else (_PREFERENCES,)
    here = (
        load_folder.load(dirs.gsd, load_folder.LOGS, lambda path: path.upper() not in apart)
        if dirs.gsd.is_dir() and not done
        else load_folder.LoadedFolder({}, [], [])
    )
    unknown = _unknown_documents(here.texts, state)
    wanted = f".{choice}/" if choice else ".gsd/ or .planning/, and no tracker,"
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
    if in_place:
        loaded = here._replace(texts=unknown)
    elif choice == "gsd":
        loaded = load_folder.load(source, load_folder.LOGS, lambda path: path.upper() != _PREFERENCES)
    else:
        loaded = load_folder.load(source)
    database = choice == "gsd" and (pi if in_place else is_foreign(source / "gsd.db"))
    if not (loaded.texts or database):
        if in_place and state:
            return MigrationPlan(name, name, repeated=True)
        raise NotFound(f"{source} holds no documents to migrate. To start a project, run: ", Run("gsd init"))
    plan.found_project = gsd_folder.read(
        source, plan.shown_as, loaded, database, state.highest(Milestone) if state else 0
    )
    plan.left = [
        f"{plan.shown_as}/{path}" for path in loaded.others if not path.startswith(_OURS) and path.upper() not in apart
    ]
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
    preference_import.take_over(dirs, plan, source, names, founding=state is None)
    settle(plan.found_project, plan.source, state, in_place)
    signs.compare(plan.found_project)
    if state and state.get(PROJECT):
        _join(plan, state, in_place)
    _drop_known_entries(plan.found_project, state)
    plan.codebase_map = lacks_map(dirs, plan, state)
    return plan


def has_unknown_plans(dirs: ProjectDirs, state: Views | None) -> bool:
    """Whether `.gsd/` holds plans that no journal has. A stray note in a project of ours does not count."""
    if state is None:
        return bool(dirs.documents())
    written = {file.path for file in WrittenFiles(state.database).all()}
    paths = (f"{top}/{path}" for top in ("milestones", "phases") for path in files.walk(dirs.gsd / top))
    return any(path.upper().endswith("-ROADMAP.MD") and path not in written for path in paths)


def kind_here(dirs: ProjectDirs, unread: bool) -> GsdKind | None:
    return "gsd" if unread else "planning" if dirs.nearest(".planning") or (dirs.root / ".planning").is_dir() else None


def kind_at(given: Path) -> GsdKind | None:
    kinds: tuple[GsdKind, ...] = get_args(GsdKind)
    return next((kind for kind in kinds if given.name == f".{kind}" or (given / f".{kind}").is_dir()), None)


def _locate(
    dirs: ProjectDirs, path: str | os.PathLike[str] | None, choice: GsdKind | None
) -> tuple[Path, GsdKind | None]:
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
    ours = ("STATE.MD", "KNOWLEDGE.MD") if state else ()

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
        preference_import.mend(dirs, plan)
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
            FoundKnowledge(entry.kind, "", entry.text, entry.details) for entry in entries_of(found_project.knowledge)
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
    known = {(entry.kind, *words(entry.text)) for entry in entries_of(found_project.knowledge)}
    for name, kind in SORTS.items():
        known |= {(name, *words(entry.title)) for entry in (state.each(kind, gone=True) if state else ())}
    found_project.knowledge_entries = [
        entry for entry in found_project.knowledge_entries if (entry.kind, *words(entry.text)) not in known
    ]
