"""`project.decisions`, `project.requirements`, `project.knowledge` and `project.documents`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypedDict, Unpack

from gsd_journal.domain.core.errors import NotFound, Run, one_of
from gsd_journal.domain.core.event import Context, Deciding, NewEvent
from gsd_journal.domain.core.items import (
    KINDS,
    KNOWLEDGE,
    REQUIREMENT_STATUSES,
    Decision,
    Document,
    Item,
    Knowledge,
    Requirement,
    Unit,
)
from gsd_journal.domain.core.labels import register
from gsd_journal.domain.core.state import document, find
from gsd_journal.domain.records import knowledge, registers
from gsd_journal.engine.core import as_json
from gsd_journal.engine.core.item_commands import act_on, create, titled
from gsd_journal.engine.core.workspace import Subject, Workspace


class _Register(Subject):
    def _list(self, *kinds: type[Item]) -> list[as_json.Json]:
        with self._workspace.reading() as state:
            return [as_json.listed(state, entry, "") for kind in kinds for entry in register(state, kind)]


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
        values = titled(Decision, text, fields)
        return create(self._workspace, lambda context: registers.add_decision(context, values, supersedes))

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
    details: dict[str, str] | None


class Requirements(_Register):
    def add(self, title: str, **fields: Unpack[RequirementFields]) -> str:
        values = titled(Requirement, title, fields)
        return create(self._workspace, lambda context: registers.add_requirement(context, values))

    def update(self, id: str, *, title: str | None = None, **fields: Unpack[RequirementFields]) -> str:
        """Change what is given."""
        return act_on(
            self._workspace, Requirement, id, registers.update_requirement, titled(Requirement, title, fields)
        )

    def list(self, *, status: str | None = None) -> Sequence[as_json.Json]:
        wanted = None if status is None else one_of(status, REQUIREMENT_STATUSES, "status")
        return [entry for entry in self._list(Requirement) if wanted in (None, entry["status"])]


class KnowledgeBase(_Register):
    def add(self, kind: str, text: str, details: Mapping[str, str] | None = None) -> str:
        """Add a `rule`, `pattern` or `lesson`. `details` fills its other columns, such as `Why`."""
        return create(self._workspace, lambda context: knowledge.add(context, knowledge.sort_of(kind), text, details))

    def forget(self, id: str) -> str:
        return act_on(self._workspace, Knowledge, id, lambda context, entry: knowledge.forget(entry))

    def list(self, kind: str | None = None) -> Sequence[as_json.Json]:
        kinds = KNOWLEDGE if kind is None else [one_of(kind, KNOWLEDGE, "kind of knowledge")]
        return self._list(*(KINDS[each] for each in kinds))


class Documents(_Register):
    def save(self, kind: str, text: str, unit: str | None = None) -> str:
        """Save a prose document, such as a unit's `context`, and give its path under `.gsd/`."""
        return save_document(self._workspace, kind, text, unit)

    def read(self, kind: str, unit: str | None = None) -> str:
        with self._workspace.reading() as state:
            saved = document(state, kind.upper(), find(state, Unit, unit).uid if unit else "")
        if saved is None:
            problem = f"No {kind.lower()} document has been saved for {unit or 'the project'}."
            raise NotFound(f"{problem} See: ", Run("gsd doc save --help"))
        return saved.text


def save_document(
    workspace: Workspace,
    kind: str,
    text: str,
    unit: str | None,
    then: Callable[[Context, Document], Iterable[NewEvent]] = lambda context, saved: (),
) -> str:
    """`then` is a decider for the same command."""
    from gsd_journal.domain.records import documents
    from gsd_journal.projections import catalog
    from gsd_journal.projections.markdown.markup import normalise

    def decide(context: Context) -> Deciding[str]:
        owner = find(context.state, Unit, unit) if unit else None
        saved = context.state.get((yield from documents.save(context, kind, owner, normalise(text))))
        assert isinstance(saved, Document)
        yield from then(context, saved)
        page = catalog.render(context.state, catalog.Slot(saved.parent, saved.label))
        assert page
        return page.path

    return workspace.execute(decide)
