import pytest

from found_projects import found_in, objections, units

ROADMAP = (
    "# Roadmap\n\n> **Milestone**: v2.0 — Shop\n\n"
    "### Phase 1: Till\n**Status**: ✅ Complete\n**Objective**: Take cash.\n\n"
    "### Phase 2: Stock\n**Status**: ⬜ Not Started\n"
)


def plan(title, depends=""):
    return f'---\ndepends_on: [{depends}]\n---\n# {title}\n\n<task type="auto"><name>Do</name></task>\n'


@pytest.mark.parametrize("stem", ["{plan}", "0{plan}-part", "{phase}.{plan}", "0{phase}-0{plan}"])
def test_phases_in_a_gsd_folder_are_slices_and_their_files_stay(tmp_path, stem):
    def path(phase, number, role):
        return f"phases/{phase}/{stem.format(phase=phase, plan=number)}-{role}.md"

    files = {
        "ROADMAP.md": ROADMAP,
        "DECISIONS.md": "| # | Decision | Choice |\n|-|-|-|\n| D001 | Money | Cents |\n",
        "templates/PLAN.md": plan("Sample"),
        path(1, 1, "PLAN"): plan("Scan"),
        path(1, 1, "SUMMARY"): "# Scanned\n",
        path(2, 1, "PLAN"): plan("Count", '"1.1"'),
        path(2, 2, "PLAN"): plan("Order", '"2.1"'),
    }
    project = found_in(tmp_path / ".gsd", files)
    assert units(project) == {
        "M001": ("pending", "v2.0 Shop"),
        "M001/S01": ("complete", "Till"),
        "M001/S01/T01": ("complete", "Scan"),
        "M001/S02": ("pending", "Stock"),
        "M001/S02/T01": ("pending", "Count"),
        "M001/S02/T02": ("pending", "Order"),
    }
    waits = [[other.title for other in task.depends] for task in project.find(["M001", "S02"]).children.values()]
    assert waits == [["Scan"], ["Count"]]
    assert project.find(["M001", "S01"]).fields["goal"] == "Take cash."
    assert {document.path for document in project.documents} == set(files)
    assert (project.remarks, project.slots[None, "DECISIONS"].path) == ([], "DECISIONS.md")


def test_an_archived_phase_is_not_the_live_one_of_its_number(tmp_path):
    files = {"ROADMAP.md": ROADMAP, "milestones/v1.0/2/1-PLAN.md": plan("Old"), "milestones/v1.0/2/1-SUMMARY.md": "Ok"}
    found = units(found_in(tmp_path / ".gsd", files))
    assert (found["M001/S01/T01"], found["M002/S02"]) == (("complete", "Old"), ("pending", "Stock"))


def test_its_state_is_set_aside_and_compared(tmp_path):
    project = found_in(tmp_path / ".gsd", {"ROADMAP.md": ROADMAP, "STATE.md": "- **Phase**: 7\n"})
    assert objections(project) == [("STATE.md", 1, "Phase 7 is called current here, but no such work was read.")]
    assert "migration/before/STATE.md" in [document.path for document in project.documents]


def test_a_phase_folder_with_a_roadmap_of_its_own_is_still_a_milestone(tmp_path):
    files = {
        "ROADMAP.md": "### Phase 3: Shop\n",
        "phases/03-shop/03-ROADMAP.md": "# M003: Shop\n\n- [ ] **S01: Till**\n",
    }
    assert list(units(found_in(tmp_path / ".gsd", files))) == ["M003", "M003/S01"]
