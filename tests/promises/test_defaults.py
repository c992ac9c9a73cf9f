"""What a program leaves unsaid means what it meant in each release."""

from operator import attrgetter

import pytest

from promises import defaults
from promises.client import Client
from promises.releases import RELEASES, load, named

TRIED = {
    "milestones.add": (["Reports"], {}),
    "milestones.edit": (["M001"], {"title": "Bills"}),
    "slices.add": (["M001", "Refunds"], {}),
    "slices.edit": (["M001/S02"], {"title": "VAT"}),
    "tasks.add": (["M001/S01", "Print"], {}),
    "tasks.edit": (["M001/S01/T02"], {"title": "Draft"}),
}
"""A call of each method that may take its keywords as `**fields`, where only trying it shows their defaults."""


def changes(released, current, tried=()):
    for name, parameters in released.items():
        for parameter, was in parameters.items():
            if parameter not in current[name]:
                if name not in tried:
                    yield f"{name}: {parameter} was {was!r}, and has left the signature. Try it, as for TRIED"
            elif (now := current[name][parameter]) != was:
                yield f"{name}: {parameter} was {was!r}, and is {now!r}"


@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_methods_keep_their_defaults(project, release):
    current = defaults.of_python(project, load(release / "names.json")["methods"])
    assert list(changes(load(release / "python-defaults.json"), current, TRIED)) == []


@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_commands_keep_their_defaults(release):
    assert list(changes(load(release / "command-defaults.json"), defaults.of_commands())) == []


@pytest.mark.parametrize("method", TRIED)
@pytest.mark.parametrize("release", RELEASES, ids=named)
def test_leaving_a_keyword_out_is_the_same_as_giving_its_released_default(planned, release, method):
    planned.milestones.edit("M001", vision="Paid", criteria=["Sent"], done_when=["Live"], details={"Why": "Money"})
    planned.slices.edit("M001/S02", goal="Taxed", demo="Shown", risk="high", details={"Why": "Law"})
    planned.tasks.edit("M001/S01/T02", description="Saved", verify="true", estimate="1h", details={"Why": "Slips"})
    planned.tasks.edit("M001/S01/T02", files=["a.py"], inputs=["b.md"], outputs=["c.csv"])
    arguments, keywords = TRIED[method]

    def outcome(**unsaid):
        unit = planned.show(attrgetter(method)(planned)(*arguments, **unsaid | keywords))
        planned.history.undo()
        return unit | {"id": None, "created": None}  # an id is never given twice

    assert outcome() == outcome(**load(release / "python-defaults.json")[method])


def test_tools_keep_their_limits(repo, project):
    """No schema states these defaults, so no release could record them. Each is as first released."""
    for number in range(101):
        project.decisions.add(f"Queue {number}")
    project.plan({"milestones": [{"title": "M", "slices": [{"title": "S", "tasks": [{"title": "T"}] * 101}]}]})
    with Client(repo) as client:
        assert len(client.call("gsd_task_list", {})[1]) == 100
        assert len(client.call("gsd_decision_list", {})[1]) == 100
        assert len(client.call("gsd_journal_query", {})[1]) == 100
        assert len(client.call("gsd_history", {})[1].splitlines()) == 20
        assert len(client.call("gsd_search", {"query": "queue"})[1]) == 20
        assert len(client.call("gsd_memory_query", {"query": "queue"})[1]) == 10
