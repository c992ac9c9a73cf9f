"""All that follows from a field's declaration, for every field that is declared."""

import typing

import pytest

from gsd_journal.domain.core.fields import declare
from gsd_journal.domain.core.items import KINDS, Decision, Item, Milestone, Requirement, Slice, Task
from gsd_journal.domain.plan.editing import Edited, UnitAdded, UnitData
from gsd_journal.engine.plan.milestones import MilestoneFields
from gsd_journal.engine.plan.slices import SliceFields
from gsd_journal.engine.plan.tasks import TaskFields
from gsd_journal.engine.records.registers import DecisionFields, RequirementFields
from gsd_journal.projections.markdown.markup import FIELDS
from mcp_support import Caller

KEYWORDS = {
    Milestone: MilestoneFields,
    Slice: SliceFields,
    Task: TaskFields,
    Decision: DecisionFields,
    Requirement: RequirementFields,
}
UNITS = {
    Milestone: ("M001", "M001-ROADMAP.md", "gsd_plan_milestone", {}),
    Slice: ("M001/S01", "M001-ROADMAP.md slices/S01/S01-PLAN.md", "gsd_plan_slice", {"sliceId": "S01"}),
    Task: ("M001/S01/T01", "slices/S01/S01-PLAN.md", "gsd_plan_task", {"sliceId": "S01", "taskId": "T01"}),
}
OLD_PROJECT = {
    "milestones/M001/M001-ROADMAP.md": "# M001: Billing\n\nMine.\n\n## Slices\n\n- [ ] **S01: Invoices** `risk:low`\n",
    "milestones/M001/slices/S01/S01-PLAN.md": "# S01: Invoices\n\nMine.\n\n## Tasks\n\n- [ ] **T01: Table**\n",
}


@pytest.mark.parametrize("kind", KEYWORDS)
def test_the_api_has_a_typed_keyword_for_each_field(kind):
    assert typing.get_type_hints(KEYWORDS[kind]).keys() - {"details"} == {field.name for field in kind.declared}


def test_fields_that_share_a_name_are_read_and_written_alike():
    for field in (field for kind in KINDS.values() for field in kind.declared):
        assert field.shape == FIELDS[field.name].shape


@pytest.mark.parametrize("kind", UNITS)
def test_a_field_goes_from_flag_and_tool_to_a_migrated_document_and_back(repo, kind):
    unit, names, tool, place = UNITS[kind]
    documents = [repo.path / ".gsd/milestones/M001" / name for name in names.split()]
    for path, text in OLD_PROJECT.items():
        repo.write(f".gsd/{path}", text)

    worded = [field for field in kind.declared if field.name != "priority"]

    def values(word):
        texts = {field: f"{word}{number}" for number, field in enumerate(worded)}
        return {field: [text] if field.many else text for field, text in texts.items()}

    def holds(word):
        shown, text = project.show(unit), "".join(path.read_text() for path in documents)
        context = project.context(unit).text
        for number, (field, value) in enumerate(values(word).items()):
            assert shown[field.name] == value and f"{word}{number}" in text and "Mine." in text
            assert (f"{word}{number}" in context) == bool(field.in_context)

    with repo.open() as project:
        project.migration.migrate()
        flags = (f"--{field.flag}=flag{number}" for number, field in enumerate(worded))
        repo.gsd(kind.kind, "edit", unit, *flags)
        holds("flag")
        Caller(repo.path)(
            tool, {"milestoneId": "M001"} | place | {each.parameter: value for each, value in values("tool").items()}
        )
        holds("tool")
        for path in documents:
            path.write_text(path.read_text().replace("tool", "hand"))
            project.migration.import_file(path)
        holds("hand")


def test_only_an_event_that_gives_a_later_field_needs_the_later_format():
    class Later(Item):
        note: str = declare("line", "A note.", since=2)

    class LaterData(UnitData):
        item = Later

    class LaterAdded(LaterData, UnitAdded):
        pass

    class LaterEdited(Edited):
        to: LaterData
        was: LaterData

    assert LaterAdded.fits_format_1({"label": "X1"}) and not LaterAdded.fits_format_1({"label": "X1", "note": "x"})
    assert LaterEdited.fits_format_1({"to": {"title": "x"}}) and not LaterEdited.fits_format_1({"to": {"note": "x"}})
    assert LaterAdded.restore({"label": "X1"}, 1) == LaterAdded(label="X1")
