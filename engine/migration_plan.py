"""Choosing what a migration reads, and reading it into the plan that is shown and then carried out."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gsd_journal.adapters import formatters
from gsd_journal.adapters.home import Home
from gsd_journal.adapters.importers import folder, gsd_files, pi_database, planning
from gsd_journal.adapters.importers.found import Haul, Lore, Paper, Place, words
from gsd_journal.adapters.importers.settling import settle
from gsd_journal.adapters.preferences_keys import Key
from gsd_journal.adapters.rendered import digest
from gsd_journal.domain.errors import Refusal
from gsd_journal.domain.items import KNOWLEDGE, NOTES, PROJECT, Document, Milestone
from gsd_journal.domain.knowledge import SORTS
from gsd_journal.domain.origin import origin
from gsd_journal.domain.state import settings
from gsd_journal.engine import migration_settings
from gsd_journal.engine.migration import Migrated, Remark
from gsd_journal.engine.presence import is_foreign
from gsd_journal.journal.views import Views
from gsd_journal.projections import knowledge_reader
from gsd_journal.projections.markdown import normalise

_OURS = ("gsd.db", ".gitattributes", "runtime/", *formatters.SETTINGS)


@dataclass
class Plan:
    source: str
    """The folder as the journal names it: `.gsd`, `.planning`, or either under another project's name."""
    shown_as: str
    haul: Haul = field(default_factory=Haul)
    left: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    """What stands in `.gsd/` and is not being imported, so that it has to make way."""
    settings: dict[Key, Any] = field(default_factory=dict)
    """What is set in the project's PREFERENCES.md."""
    repeated: bool = False
    """This source has been migrated before."""

    def counts(self) -> dict[str, int]:
        haul = self.haul
        new = [each for each in (*haul.units(), *haul.decisions, *haul.requirements) if not each.present]
        kinds = Counter(each.kind.kind for each in new)
        kinds.update(lore.kind for lore in haul.lore)
        kinds.update(entry.kind for entry in _entries(haul.knowledge))
        return {
            **{f"{kind}s": kinds[kind] for kind in ("milestone", "slice", "task")},
            "tasks_done": sum(each.kind.kind == "task" and each.status == "complete" for each in new),
            **{f"{kind}s": kinds[kind] for kind in ("decision", "requirement", *KNOWLEDGE)},
            "documents": len(haul.papers) + bool(haul.knowledge),
        }

    def preview(self) -> Migrated:
        remarks = sorted(dict.fromkeys(self.haul.remarks), key=lambda remark: remark[:2])
        unread = [paper for paper in self.haul.papers if not paper.read]
        if self.haul.knowledge and not _entries(self.haul.knowledge):
            unread.append(self.haul.knowledge)
        return Migrated(
            source=self.shown_as,
            layout=self.haul.layout,
            counts=self.counts(),
            remarks=[Remark(path=path, line=line or None, message=message) for path, line, message in remarks],
            text_only=[paper.source for paper in unread],
            left=[f"{self.shown_as}/{path}" for path in self.left],
            backup=None,
            changed=False,
        )


def _entries(paper: Paper | None) -> list[knowledge_reader.Entry]:
    return knowledge_reader.read(normalise(paper.text)).entries if paper else []


def make(home: Home, path: str | os.PathLike[str] | None, choice: str | None, state: Views | None, pi: bool) -> Plan:
    """`state` is the journal that the project has already, and `pi` says that its `gsd.db` is GSD Pi's."""
    came = origin(state) if state else None
    done = list(came.sources.values()) if came else []
    if state and (pi or (done and not (path or choice))):
        return _database_alone(home, state, pi, done[0] if done else ".gsd")
    root, choice = _locate(home, path, choice)
    here = folder.load(home.gsd, folder.LOGS) if home.gsd.is_dir() and not done else folder.Folder({}, [], [])
    strange = _strangers(here.texts, state)
    wanted = f".{choice}/" if choice else ".gsd/ or .planning/"
    if choice is None:
        has_gsd = bool(strange or pi) if root == home.root else (root / ".gsd").is_dir()
        choice = "gsd" if has_gsd or not (root / ".planning").is_dir() else "planning"
    source = root if root.name == f".{choice}" else root / f".{choice}"
    in_place = source.resolve() == home.gsd
    name = source.name if source.parent == home.root else f"{source.parent.name}/{source.name}"
    plan = Plan(name, os.path.relpath(source, home.root))
    if name in done:
        return _database_alone(home, state, pi, name) if state else plan
    if not source.is_dir():
        raise Refusal(f"There is no {wanted} to migrate in {root}. Give its path, or start with: gsd init")
    loaded = here._replace(texts=strange) if in_place else folder.load(source, folder.LOGS if choice == "gsd" else ())
    database = choice == "gsd" and (pi if in_place else is_foreign(source / "gsd.db"))
    if not (loaded.texts or database):
        if in_place and state:
            return Plan(name, name, repeated=True)
        raise Refusal(f"{source} holds no documents to migrate. To start a project, run: gsd init")
    _read(plan, source, loaded, choice, database and "gsd.db" not in loaded.links, state)
    if in_place:
        plan.links = loaded.links
        if (root / ".planning").is_dir():
            plan.haul.remark(Place(".planning"), "Left out, since .gsd wins. To take it instead, add: --from planning")
    elif state is None:
        plan.displaced = sorted({name.partition("/")[0] for name in strange})
        for name in plan.displaced:
            plan.haul.remark(Place(f".gsd/{name}"), "Moved to .gsd-backups/, to make way.")
    names = {*loaded.texts, *loaded.others}
    plan.settings = migration_settings.take_over(home, plan.haul, source, names, founding=state is None)
    settle(plan.haul, plan.source, state, in_place)
    if state and state.get(PROJECT):
        _join(plan, state, in_place)
    _drop_known_lore(plan.haul, state)
    return plan


def _locate(home: Home, path: str | os.PathLike[str] | None, choice: str | None) -> tuple[Path, str | None]:
    if choice not in (None, "gsd", "planning"):
        raise Refusal(f"{choice!r} is not a source. Choose from: gsd, planning.")
    if path is None:
        nearest = home.nearest(".planning") if choice != "gsd" else None
        return nearest if nearest and nearest != home.checkout else home.root, choice
    given = Path(os.path.abspath(path))
    if not given.is_dir():
        raise Refusal(f"{path} is not a folder. Give a project's folder, or its .gsd/ or .planning/.")
    if given.name in (".gsd", ".planning"):
        return given.parent.resolve(), choice or given.name[1:]
    return given.resolve(), choice


def _strangers(texts: dict[str, str], state: Views | None) -> dict[str, str]:
    """The documents that are not the journal's own. A hand edit of one that is belongs to `gsd import`."""
    written = dict(state.database.execute("SELECT path, digest FROM files")) if state else {}
    ours = ("PREFERENCES.MD", "STATE.MD", "KNOWLEDGE.MD") if state else ("PREFERENCES.MD",)
    saved = {path for path in written if state and state.named(Document, *_slot(state, path))}
    return {
        path: text
        for path, text in texts.items()
        if path.upper() not in ours
        and path not in saved
        and not (path in written and (digest(text.encode()) == written[path] or "<!-- Generated by gsd" in text))
    }


def _slot(state: Views, path: str) -> tuple[str, str]:
    role, owner = state.database.execute("SELECT role, owner FROM files WHERE path = ?", (path,)).fetchone()
    return role or "", owner or ""


def _read(plan: Plan, source: Path, loaded: folder.Folder, choice: str, database: bool, state: Views | None) -> None:
    texts = {path: text for path, text in loaded.texts.items() if choice != "gsd" or path.lower() != "preferences.md"}
    if choice == "gsd":
        plan.haul = haul = gsd_files.read(texts, plan.shown_as)
    else:
        plan.haul = haul = planning.read(texts, plan.shown_as, state.highest(Milestone) if state else 0)
    if database:
        pi_database.read_into(haul, source / "gsd.db", f"{plan.shown_as}/gsd.db")
    if "QUEUE-ORDER.json" in loaded.others:
        gsd_files.follow_queue(haul, source / "QUEUE-ORDER.json")
    plan.left = [path for path in loaded.others if not path.startswith(_OURS)]
    for path in loaded.links:
        haul.remark(Place(f"{plan.shown_as}/{path}"), "This symlink is not followed.")


def _database_alone(home: Home, state: Views, pi: bool, name: str) -> Plan:
    """The journal came with git, and has the documents. This clone's old database may still know more."""
    plan = Plan(name, name, repeated=True)
    if pi:
        pi_database.read_into(plan.haul, home.gsd / "gsd.db", ".gsd/gsd.db")
        settle(plan.haul, ".gsd", state, in_place=True)
        haul = plan.haul
        haul.papers = [
            paper
            for paper in haul.papers
            if not state.named(Document, paper.role, paper.owner.uid if paper.owner else "")
            and paper.owner
            and not paper.owner.present
        ]
        haul.remarks.clear()
        for found in (*haul.units(), *haul.decisions, *haul.requirements):
            if not found.present:
                haul.remark(found.place, f"{found.address} is only in this clone's database.")
            elif found.status == "complete" and (item := state.get(found.uid)) and item.status != "complete":
                haul.remark(
                    found.place, f"{found.address} is complete here, but stays {item.status} as in the journal."
                )
        _drop_known_lore(haul, state)
    plan.haul.layout = settings(state).layout
    return plan


def _join(plan: Plan, state: Views, in_place: bool) -> None:
    """Fit the documents into a project that has its own: one whose place is taken is kept beside them, as text."""
    haul = plan.haul
    haul.layout = settings(state).layout
    if in_place:
        return
    haul.folders = {}
    if haul.knowledge and state.get(NOTES):
        haul.lore += [Lore(entry.kind, "", entry.text, entry.details) for entry in _entries(haul.knowledge)]
        haul.papers.append(haul.knowledge)
        haul.knowledge = None
    for paper in haul.papers:
        if paper.owner:
            paper.path = ""
        elif not paper.path.startswith(f"{planning.KEPT_IN}/") and (paper.path or state.named(Document, paper.role)):
            paper.role, paper.path = "", f"migration/{paper.path or paper.role + '.md'}"


def _drop_known_lore(haul: Haul, state: Views | None) -> None:
    known = {(entry.kind, *words(entry.text)) for entry in _entries(haul.knowledge)}
    for name, kind in SORTS.items():
        known |= {(name, *words(entry.title)) for entry in (state.each(kind, gone=True) if state else ())}
    haul.lore = [lore for lore in haul.lore if (lore.kind, *words(lore.text)) not in known]
