"""`project.decisions`, `project.requirements`, `project.knowledge` and `project.documents`."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from gsd_journal.domain.core.errors import Refusal, one_of
from gsd_journal.domain.core.items import (
    KNOWLEDGE,
    REQUIREMENT_STATUSES,
    Decision,
    Document,
    Item,
    Knowledge,
    Lesson,
    Pattern,
    Requirement,
    Rule,
    Unit,
)
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import document, find
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.workspace import Workspace

if TYPE_CHECKING:
    from gsd_journal.domain.core.event import Context, Deciding


class _Register:
    """Rules are imported where they are used, so that listing does not load pydantic."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def _list(self, *kinds: type[Item]) -> list[as_json.Json]:
        with self._workspace.reading() as state:
            return [as_json.listed(state, entry, "") for kind in kinds for entry in register(state, kind)]

    def _label(self, add: Callable[["Context"], "Deciding[str]"]) -> str:
        def rule(context: "Context") -> "Deciding[str]":
            added = context.state.remembered((yield from add(context)))
            assert added
            return added.label

        return self._workspace.execute(rule)


class DecisionFields(TypedDict, total=False):
    choice: str
    rationale: str
    constraint: str
    scope: str
    when: str
    revisable: str
    made_by: str
    details: dict[str, str]


class Decisions(_Register):
    def add(self, text: str, *, supersedes: str | None = None, **fields: Unpack[DecisionFields]) -> str:
        """Record a decision, and give its id. One that it supersedes stays in the register."""
        from gsd_journal.domain.records.registers import add_decision

        return self._label(lambda context: add_decision(context, {"title": text, **fields}, supersedes))

    def list(self) -> Sequence[as_json.Json]:
        return self._list(Decision)


class RequirementFields(TypedDict, total=False):
    status: str | None
    owner: str | None
    category: str | None
    description: str | None
    why: str | None
    source: str | None
    supporting: str | None
    validation: str | None
    notes: str | None


class Requirements(_Register):
    def add(self, title: str, **fields: Unpack[RequirementFields]) -> str:
        from gsd_journal.domain.records.registers import add_requirement

        return self._label(lambda context: add_requirement(context, {"title": title, **fields}))

    def update(self, id: str, *, title: str | None = None, **fields: Unpack[RequirementFields]) -> str:
        """Change what is given."""
        from gsd_journal.domain.records.registers import update_requirement

        def rule(context: "Context") -> "Deciding[str]":
            requirement = find(context.state, Requirement, id)
            yield from update_requirement(context, requirement, {"title": title, **fields})
            return requirement.uid

        return self._label(rule)

    def list(self, *, status: str | None = None) -> Sequence[as_json.Json]:
        if status is not None:
            one_of(status, REQUIREMENT_STATUSES, "status")
        return [entry for entry in self._list(Requirement) if status in (None, entry["status"])]


class KnowledgeBase(_Register):
    def add(self, kind: str, text: str, details: Mapping[str, str] | None = None) -> str:
        """Add a `rule`, `pattern` or `lesson`. `details` fills its other columns, such as `Why`."""
        from gsd_journal.domain.records.knowledge import add, sort_of

        return self._label(lambda context: add(context, sort_of(kind), text, details))

    def forget(self, id: str) -> str:
        from gsd_journal.domain.records.knowledge import forget

        def rule(context: "Context") -> "Deciding[str]":
            entry = find(context.state, Knowledge, id)
            yield from forget(entry)
            return entry.uid

        return self._label(rule)

    def list(self, kind: str | None = None) -> Sequence[as_json.Json]:
        if kind is not None:
            one_of(kind, KNOWLEDGE, "kind of knowledge")
        return self._list(*(each for each in (Rule, Pattern, Lesson) if kind in (None, each.kind)))


class Documents(_Register):
    def save(self, kind: str, text: str, unit: str | None = None) -> str:
        """Save a prose document, such as a unit's `context`, and give its path under `.gsd/`."""
        from gsd_journal.domain.records.documents import save
        from gsd_journal.projections import catalog
        from gsd_journal.projections.markdown.markup import normalise

        def rule(context: "Context") -> "Deciding[str]":
            owner = find(context.state, Unit, unit) if unit else None
            saved = context.state.get((yield from save(context, kind, owner, normalise(text))))
            page = saved and catalog.render(context.state, catalog.Slot(saved.parent, saved.label))
            assert page
            return page.path

        return self._workspace.execute(rule)

    def read(self, kind: str, unit: str | None = None) -> str:
        with self._workspace.reading() as state:
            saved: Document | None = document(state, kind.upper(), find(state, Unit, unit).uid if unit else "")
        if saved is None:
            raise Refusal(
                f"No {kind.lower()} document has been saved for {unit or 'the project'}. See: gsd doc save --help"
            )
        return saved.text
