import pytest

from agent_scripts import milestones
from gsd_journal.engine import Refusal

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def ids(listing):
    return [each["id"] for each in listing]


def test_ready_work_goes_by_priority_and_then_as_it_is_planned(project):
    project.plan(milestones([{"priority": 4}, {}, {"priority": "P1"}], [{"priority": 0}, {}]))
    project.milestones.add("To be planned")
    for priority in (3, 2, 1):
        project.tasks.quick("Quick", priority=priority)
    project.tasks.quick("Urgent, but not ready", priority=0, depends_on=[T01])
    order = ["M002/S01/T01", "M001/S01/T03", "Q003", T02, "M002/S01/T02", "M003", "Q002", "Q001", T01]
    assert ids(project.ready()) == order
    assert ids(project.ready("M001")) == ["M001/S01/T03", T02, T01]
    assert project.status()["task"]["id"] == "T03" and order[0] in project.status()["next_action"]
    project.tasks.edit(order[0], priority=2)
    assert project.next(claim=True)["id"] == order[1]
    assert order[0] in project.status(at=project.history.log(type="edited")[0]["position"] - 1)["next_action"]


def test_nobody_is_given_another_persons_task(repo, project):
    project.plan(milestones([{"assignee": "other"}, {}, {"assignee": "@Tester"}]))
    assert ids(project.ready()) == [T02, "M001/S01/T03"]
    assert ids(project.ready(mine=True)) == [repo.json("next", "--mine", "--claim")["id"]] == ["M001/S01/T03"]
    with repo.open(actor="other/mcp-1") as agent, repo.open(actor="otherwise") as stranger:
        assert (ids(agent.ready()), ids(stranger.ready())) == ([T01, T02], [T02])
    project.tasks.complete(T02)
    project.tasks.complete("M001/S01/T03")
    assert project.next(claim=True) is None
    assert project.status()["next_action"].startswith(f"{T01} is assigned to other.")
    project.tasks.claim(T01)
    assert f"{T01} is assigned to other." in project.notices()


def test_a_task_is_handed_to_a_teammate_by_assigning_it_or_by_a_later_release(team):
    giver, taker = team.join("giver"), team.join("taker")

    def share():
        assert giver.save()
        giver.git("push", "-q")
        taker.git("pull", "-q")

    giver.project.tasks.claim(T01)
    giver.project.note(T01, "Begun")
    share()
    assert taker.project.next() is None
    giver.project.tasks.release(T01)
    share()
    assert taker.project.next()["id"] == T01 and giver.save() is None
    giver.project.tasks.claim(T01)
    giver.project.tasks.edit(T01, assignee="taker")
    share()
    assert taker.project.next(mine=True)["id"] == T01


def test_me_is_the_actor_and_likely_slips_are_pointed_out(planned):
    planned.tasks.edit(T01, assignee="me")
    assert planned.show(T01)["assignee"] == "tester" and ids(planned.tasks.list(assignee="@me")) == [T01]
    assert planned.notices() == []
    planned.tasks.edit(T02, assignee="tseter", labels=["a,b"])
    assert [notice[:20] for notice in planned.notices()] == ["'a,b' is one label. ", "'tseter' has recorde"]


def test_lists_filter_and_show_owner_and_claim(repo, planned):
    planned.tasks.edit(T01, assignee="dev", labels=["Bug", "db", "bug "], priority=0)
    planned.tasks.edit(T03, labels="bug")
    planned.tasks.quick("Typo", priority=1, assignee="ci")

    def listed(*flags):
        return ids(repo.json("task", "list", *flags))

    assert listed() == [T01, T02, T03, "Q001"]
    assert listed("--label", "BUG") == [T01, T03] and listed("--label", "bug", "--label", "db") == [T01]
    assert listed("--assignee", "Dev") == listed("--priority", "0") == [T01]
    assert listed("--assignee", "") == [T02, T03] and listed("--quick") == ["Q001"]
    assert listed("--ready") == [T01, "Q001"] and listed("M001/S02", "--ready") == []
    planned.tasks.claim(T01)
    assert listed("--ready") == ["Q001"]
    assert "Add the table  P0 @dev [Bug] [db] claimed by tester" in repo.gsd("task", "list").stdout


@pytest.mark.parametrize("typed", ["5", "-1", "1.5", "P7"])
def test_a_bad_priority_is_refused_everywhere_and_records_nothing(repo, planned, typed):
    before = planned.history.log()
    plan = repo.write(".gsd/milestones/M001/S02-PLAN.md", repo.read(".gsd/milestones/M001/S02-PLAN.md"))
    plan.write_text(plan.read_text().replace("VAT**", f"VAT**\n  - Priority: {typed}"))
    for attempt in (
        lambda: planned.tasks.quick("Typo", priority=typed),
        lambda: planned.tasks.edit(T01, priority=typed),
        lambda: planned.tasks.list(priority=typed),
        lambda: planned.plan(
            f"milestones: [{{id: M001, slices: [{{id: S01, tasks: [{{id: T01, priority: {typed}}}]}}]}}]"
        ),
        lambda: planned.migration.import_file(plan),
    ):
        with pytest.raises(Refusal, match="from 0, the highest, to 4"):
            attempt()
    assert planned.history.log() == before


def test_another_tools_words_are_kept_and_its_assignees_pointed_out(repo):
    repo.write(".gsd/milestones/M001/M001-ROADMAP.md", "# M001: Old\n\n- [ ] **S01: Work** `risk:low`\n")
    plan = "# S01: Work\n\n- [ ] **T01: Do**\n  - Priority: must have\n  - Assignee: backend\n  - Labels: a,b\n"
    path = repo.write(".gsd/milestones/M001/slices/S01/S01-PLAN.md", plan)
    with repo.open() as project:
        assert "is assigned to 'backend'" in str(project.migration.migrate())
        path.write_text(plan.replace("must have", "nice to have"))
        project.migration.import_file(path)
        shown = project.show(T01)
    assert (shown["priority"], shown["details"], shown["labels"]) == (2, {"Priority": "nice to have"}, ["a", "b"])


def test_a_plan_takes_the_fields_as_people_spell_them(project):
    text = """
    milestones:
      - title: Billing
        slices:
          - title: Invoices
            tasks:
              - {title: A, priority: 0, labels: "bug, ui", acceptance_criteria: [Fast], assignee: dev}
              - {title: B, Priority: low, label: bug, criterion: Safe}
    """
    project.plan(text)
    found = [[each[name] for name in ("priority", "labels", "criteria")] for each in project.tasks.list()]
    assert found == [[0, ["bug", "ui"], ["Fast"]], [3, ["bug"], ["Safe"]]]
    assert project.plan(text).updated == []


def test_labels_names_and_criteria_stay_text_through_a_document(repo, planned):
    awkward = ["a, b", "c;  d <", "<b>*e*</b>", "f\n## g"]
    planned.tasks.edit(T03, labels=awkward, criteria=awkward, assignee="[x](y)")
    text = repo.read(name := ".gsd/milestones/M001/S02-PLAN.md")
    assert "<b>" not in text and "\n## g" not in text and "\\[x\\](y)" in text
    repo.write(name, text.replace("Labels: ", "Labels: new, ").replace("Criteria: ", "Criteria: new; "))
    planned.migration.import_file(repo.path / name)
    assert planned.show(T03)["labels"] == planned.show(T03)["criteria"] == ["new", *awkward]


def test_criteria_may_be_typed_as_bullets_and_changed_afterwards(repo, planned):
    typed = "VAT**\n  - Acceptance criteria:\n    - [ ] Rounds up\n    - Is shown\n  - Priority: P0"
    name = ".gsd/milestones/M001/S02-PLAN.md"
    planned.migration.import_file(repo.write(name, repo.read(name).replace("VAT**", typed)))
    assert (planned.show(T03)["criteria"], planned.show(T03)["priority"]) == (["Rounds up", "Is shown"], 0)
    planned.tasks.edit(T03, criteria=["Other"], priority=3)
    assert "  - Acceptance criteria: Other\n  - Priority: P3\n" in repo.read(name)
