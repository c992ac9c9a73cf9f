import pytest

from gsd_journal.engine import Refusal


def test_one_string_stands_for_a_list_of_one(planned):
    task = planned.show(planned.tasks.add("M001/S01", "Index", files="db.sql", depends_on="M001/S01/T01"))
    assert (task["files"], task["depends_on"]) == (["db.sql"], ["T01"])
    assert planned.show(planned.milestones.edit("M001", criteria="Paid"))["criteria"] == ["Paid"]


def test_a_filter_that_nothing_could_match_is_refused(project):
    with pytest.raises(Refusal, match="Choose from: pending"):
        project.tasks.list(status="done")
    with pytest.raises(Refusal, match="Choose from: active"):
        project.requirements.list(status="done")
    with pytest.raises(Refusal, match="Choose from: rule"):
        project.knowledge.list("rules")


def test_an_owner_that_is_no_unit_is_named(planned):
    for owner in ("M001/S01", "the sales team", "M009/S01"):
        planned.requirements.add("Export", owner=owner)
    [notice] = planned.notices()
    assert "There is no unit M009/S01 yet" in notice


def test_every_way_to_give_a_list_takes_one_string(project):
    project.milestones.add("Billing", criteria="Pay", done_when="Shipped")
    project.workflow.plan_milestone({"title": "Tax", "criteria": "Pay", "done_when": "Shipped"})
    project.plan({"milestones": [{"title": "Mail", "criteria": "Pay", "done_when": "Shipped"}]})
    assert [(each["criteria"], each["done_when"]) for each in project.milestones.list()] == [(["Pay"], ["Shipped"])] * 3
    assert project.workflow.reorder("M003") == ["M003", "M001", "M002"]


def test_every_way_to_give_a_path_stores_it_relative(project):
    path = str(project.root / "db/a.sql")
    task = {"title": "Table", "files": [path]}
    project.plan({"milestones": [{"title": "Billing", "slices": [{"title": "a", "tasks": [task]}]}]})
    project.workflow.plan_milestone({"id": "M001", "slices": [{"title": "b", "tasks": [task]}]})
    project.tasks.add("M001/S02", "Index", files=path)
    for each in project.tasks.list():
        project.tasks.complete(each["id"], key_files=[path])
    project.slices.complete("M001/S01", key_files=[path])
    project.workflow.complete_slice("M001/S02", key_files=path, key_decisions="SQLite")
    project.milestones.complete("M001", key_files=[path])
    units = [*project.milestones.list(), *project.slices.list(), *project.tasks.list()]
    assert [each["key_files"] for each in units] == [["db/a.sql"]] * 6
    assert [each["files"] for each in project.tasks.list()] == [["db/a.sql"]] * 3
    assert project.show("M001/S02")["key_decisions"] == ["SQLite"]


def test_a_keyword_that_is_no_field_is_a_type_error(planned):
    with pytest.raises(TypeError, match="no field 'rank'"):
        planned.tasks.add("M001/S01", "Index", rank=0)
    with pytest.raises(TypeError, match="no field 'status'"):
        planned.slices.edit("M001/S01", status="complete")
