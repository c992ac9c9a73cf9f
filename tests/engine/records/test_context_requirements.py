import pytest

from agent_scripts import Agent
from old_projects import PLANNING, lay_out

TASK = "M001/S01/T02"


def given(project, unit=TASK, **options):
    return project.context(unit, **options).text.partition("\n## Requirements\n")[2].partition("\n## ")[0]


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"owner": TASK}, True),
        ({"owner": "M001/S01"}, True),
        ({"owner": "M001"}, True),
        ({"owner": "m001/s02, m001/s01 (provisional)"}, True),
        ({"owner": "S01"}, True),
        ({}, True),
        ({"owner": "none yet"}, True),
        ({"owner": "M001/S02", "category": "Constraint"}, True),
        ({"owner": "M001/S02", "category": "constraint", "status": "validated"}, True),
        ({"owner": "M001/S02", "supporting": "M001/S03,M001/S01"}, True),
        ({"owner": "M001/S02", "supporting": "S03 and s01."}, True),
        ({"owner": "M001/S02", "supporting": "S00-S03"}, True),
        ({"owner": "M002/S01", "supporting": "M001"}, True),
        ({"owner": "M002/S01", "supporting": "M001/S02, S01"}, True),
        ({"owner": "M002/S02", "supporting": "S01"}, False),
        ({"owner": "M009/S02", "supporting": "S01"}, False),
        ({"owner": "M001 S02"}, False),
        ({"owner": "M001/S02", "supporting": "none"}, False),
        ({"owner": "M001/S01/T01"}, False),
        ({"owner": "M001/S01", "status": "deferred"}, False),
        ({"category": "constraint", "status": "out-of-scope"}, False),
    ],
    ids=str,
)
def test_a_task_gets_the_requirements_that_bear_on_it_and_no_others(planned, fields, wanted):
    other = planned.milestones.add("Shipping")
    planned.slices.add(other, "Labels")
    planned.slices.add(other, "Rates")
    planned.requirements.add("Totals add up", **fields)
    assert ("R001: Totals add up" in given(planned)) == wanted


def test_an_owner_that_was_typed_before_it_was_planned_counts(planned):
    planned.requirements.add("Refunds are logged", owner="M001/S03")
    task = planned.tasks.add(planned.slices.add("M001", "Refunds"), "Log it")
    assert "Refunds are logged" in given(planned, task) and not given(planned)


def test_a_cited_requirement_comes_first_with_its_status(planned):
    planned.requirements.add("Owned", owner="M001/S01")
    planned.requirements.add("Put off", owner="M001/S02", status="deferred")
    planned.requirements.add("For the slice", owner="M001/S02")
    planned.requirements.add("Unrelated", owner="M001/S02")
    planned.tasks.edit(TASK, description="Prepare for (r002). See PR004 and R0041.")
    planned.slices.edit("M001/S01", goal="An R003-compliant invoice")
    text = given(planned)
    assert text.index("R002: Put off\n  Status: deferred") < text.index("For the slice") < text.index("Owned")
    assert "Unrelated" not in text


def test_a_range_cites_each_requirement_in_it(planned):
    for number in range(4):
        planned.requirements.add(f"Number {number}", owner="M001/S02")
    planned.tasks.edit(TASK, description="Covers R001–R003")
    assert [f"R00{number}" in given(planned) for number in (1, 2, 3, 4)] == [True, True, True, False]


def test_a_migrated_id_is_cited_in_any_letter_case(repo):
    register = "# Requirements\n\n- [ ] **AUTH-01**: People log in\n- [ ] **AUTH-02**: People log out\n"
    project = lay_out(repo, PLANNING | {".planning/REQUIREMENTS.md": register}).open()
    project.migration.migrate()
    for name in ("AUTH-01", "AUTH-02"):
        project.requirements.update(name, status="deferred")
    task = project.tasks.add(project.slices.add(project.milestones.add("Next"), "Login"), "Do auth-01, not OAUTH-02")
    assert "People log in" in given(project, task) and "log out" not in given(project, task)


def test_neither_a_long_plan_nor_summaries_crowd_out_requirements_and_checks(planned):
    planned.tasks.complete("M001/S01/T01", "Made the table. " * 500)
    planned.documents.save("research", "Found. " * 5000, "M001")
    planned.tasks.edit(TASK, description="Step. " * 5000, verify="pytest tests/test_drafts.py")
    planned.requirements.add("No new dependencies", category="constraint")
    text = planned.context(TASK, max_tokens=300).text
    assert "No new dependencies" in text and "pytest tests/test_drafts.py" in text


def test_each_requirement_that_does_not_fit_is_named(planned):
    labels = [planned.requirements.add(f"Rule {n}. " + "Long. " * 20, owner="M001/S01") for n in range(20)]
    context = planned.context(TASK, max_tokens=300)
    missing = [label for label in labels if f"- {label}:" not in context.text]
    assert 0 < len(missing) < 20 and set(missing) <= set(context.left_out)


def test_a_task_is_given_its_own_check_and_the_shared_ones_once_each(planned, repo):
    repo.prefer("verification_commands: [make lint, make test]")
    planned.tasks.edit(TASK, verify="make test")
    text = repo.gsd("context", TASK).stdout
    assert "## Checks that must pass\n\n- `make test`\n- `make lint`\n" in text
    assert text.count("- `make test`") == 1 and "Verify with" not in text


def test_a_check_of_several_lines_is_given_as_it_is_run(planned):
    planned.tasks.edit(TASK, verify="cd app\npytest -q")
    assert "```\ncd app\npytest -q\n```" in planned.context(TASK).text


def test_a_runs_prompt_says_each_check_once(planned, repo):
    agent = Agent(repo, verification_commands=["test -d db"])
    planned.tasks.edit("M001/S01/T01", verify="test -s db/schema.sql")
    repo.commit()
    repo.gsd("auto")
    prompt = agent.note("M001-T01.prompt")
    assert (prompt.count("test -d db"), prompt.count("test -s db/schema.sql")) == (1, 1)
