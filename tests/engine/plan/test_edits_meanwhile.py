"""An edit that says what its author saw."""

import pytest

from gsd_journal.engine import Refusal

T01 = "M001/S01/T01"


@pytest.mark.parametrize(("kind", "id"), [("tasks", T01), ("slices", "M001/S01"), ("milestones", "M001")])
def test_it_is_refused_whole_if_it_would_replace_a_value_that_has_changed(planned, kind, id):
    units, seen = getattr(planned, kind), planned.show(id)
    units.edit(id, title="Theirs")
    with pytest.raises(Refusal, match=f"The title of {id} changed meanwhile") as refused:
        units.edit(id, title="Mine", details={"Also": "Mine"}, was=seen)
    assert refused.value.code == "changed-meanwhile"
    assert (planned.show(id)["title"], planned.show(id)["details"]) == ("Theirs", {})


def test_it_stands_beside_a_change_to_another_field_or_the_same_change(planned):
    seen = planned.show(T01)
    planned.tasks.edit(T01, description="Theirs", priority="high")
    planned.tasks.edit(T01, title="Mine", priority=1, was=seen)
    assert [planned.show(T01)[name] for name in ("title", "description", "priority")] == ["Mine", "Theirs", 1]


def test_a_misspelt_field_does_not_switch_the_guard_off(planned):
    with pytest.raises(Refusal, match="lacks title"):
        planned.tasks.edit(T01, title="Mine", was={"titel": "Add the table"})
    assert planned.show(T01)["title"] == "Add the table"
