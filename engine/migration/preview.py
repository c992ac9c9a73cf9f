"""The plan of a migration, which is shown and then carried out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, TypedDict

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.importers.model import FoundDocument, FoundProject
from gsd_journal.adapters.preferences.keys import SettingKey
from gsd_journal.domain.core.items import KNOWLEDGE, Document, Layout
from gsd_journal.journal.views.current import Views
from gsd_journal.projections.documents import knowledge_reader
from gsd_journal.projections.markdown.markup import normalise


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
    """As the journal names it: `.gsd`, `.planning` or a tracker's tool, perhaps under another project's name."""
    shown_as: str
    found_project: FoundProject = field(default_factory=FoundProject)
    left: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    displaced: list[str] = field(default_factory=list)
    """What stands in `.gsd/` and is not being imported, so that it has to make way."""
    settings: dict[SettingKey, Any] = field(default_factory=dict)
    """What is set in the project's PREFERENCES.md."""
    preferences: str = ""
    """What that file is to hold first, if it cannot be read as it is."""
    repeated: bool = False
    """This source has been migrated before, and has nothing to add."""
    codebase_map: bool = False

    def counts(self) -> dict[str, int]:
        found_project = self.found_project
        new = [
            each
            for each in (*found_project.units(), *found_project.decisions, *found_project.requirements)
            if not each.present
        ]
        quick = set(found_project.quick)
        named = [("quick_task" if each in quick else each.kind.kind, each.status) for each in new]
        kinds, done = Counter[str](kind for kind, _ in named), Counter(named)
        kinds.update(entry.kind for entry in found_project.knowledge_entries)
        kinds.update(entry.kind for entry in entries_of(found_project.knowledge))
        return {
            **{f"{kind}s": kinds[kind] for kind in ("milestone", "slice", "task")},
            "tasks_done": done["task", "complete"],
            "quick_tasks": kinds["quick_task"],
            "quick_tasks_done": done["quick_task", "complete"],
            "notes": sum(len(each.comments) for each in found_project.units()),
            **{f"{kind}s": kinds[kind] for kind in ("decision", "requirement", *KNOWLEDGE)},
            "documents": len(found_project.documents) + bool(found_project.knowledge),
        }

    def preview(self) -> MigrationResult:
        remarks = sorted(dict.fromkeys(self.found_project.remarks), key=lambda remark: remark[:2])
        unread = [document for document in self.found_project.documents if not document.read]
        if self.found_project.knowledge and not entries_of(self.found_project.knowledge):
            unread.append(self.found_project.knowledge)
        return MigrationResult(
            source=self.shown_as,
            layout=self.found_project.layout,
            counts=self.counts(),
            codebase_map=self.codebase_map,
            remarks=[MigrationRemark(path=path, line=line or None, message=message) for path, line, message in remarks],
            text_only=[document.source for document in unread],
            left=self.left,
            backup=None,
            changed=False,
        )


def entries_of(document: FoundDocument | None) -> list[knowledge_reader.KnowledgeEntry]:
    return knowledge_reader.read(normalise(document.text)).entries if document else []


def lacks_map(dirs: ProjectDirs, plan: MigrationPlan, state: Views | None) -> bool:
    """Whatever stands in its place counts as a map, even if it was not read, as a link or an empty file is not."""
    standing = {name.lower() for name in files.names(dirs.gsd) if name not in plan.displaced}
    arriving = any(each.role == "CODEBASE" and not each.owner for each in plan.found_project.documents)
    return not (arriving or "codebase.md" in standing or (state and state.named(Document, "CODEBASE")))
