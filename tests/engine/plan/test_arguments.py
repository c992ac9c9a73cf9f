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
