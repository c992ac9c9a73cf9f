from agent_scripts import milestones
from gsd_journal.entrypoints.cli.overview import JOBS
from surface import commands

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def summary(repo, label):
    return repo.read(f".gsd/milestones/M001/{label}-SUMMARY.md")


def test_a_tasks_summary_names_its_author_files_and_checks(repo, planned):
    planned.tasks.edit(T01, verify="make test")
    planned.tasks.edit(T02, verify="test -e draft.py")
    with repo.open(actor="<dev>") as project:
        project.tasks.complete(T01, outcome={"For the Record": "Done by another"})
    record = (
        "- Done by &lt;dev>\n- Planned to change `db/schema.sql`\n- Its check, which gsd did not run, is `make test`"
    )
    assert f"## For the Record\n\n{record}\n" in summary(repo, "T01") and planned.show(T01)["outcome"] == {}
    repo.write("draft.py", "")
    repo.write(".env", "KEY=1")
    planned.worktrees.complete_task(T02, check=True)
    text = summary(repo, "T02")
    assert "- Done by tester\n" in text and "| test -e draft.py | 0 |" in text and "did not run" not in text
    assert "## Files Created/Modified\n\n- `.gitignore`\n- `draft.py`\n" in text and ".env" not in text


def test_a_milestone_names_its_decisions_and_points_out_its_active_requirements(repo, planned):
    planned.decisions.add("Store", choice="Redis", scope="M001/S01")
    planned.decisions.add("Store", choice="SQLite", supersedes="D001")
    planned.requirements.add("Rounds", owner="M001/S02")
    planned.requirements.add("Saves", owner=T02, status="validated")
    planned.requirements.add("Planned later", owner="M001/S03")
    planned.requirements.add("Elsewhere", owner=planned.milestones.add("Later"))
    planned.decisions.add("Elsewhere", scope="M002")
    planned.slices.add("M001", "Third")
    for label in ("S01", "S02", "S03"):
        planned.slices.skip(f"M001/{label}")
    planned.notices()
    planned.milestones.complete("M001")
    assert planned.notices()[0].startswith("M001 is complete, but R001, R003 of its requirements are still active.")
    assert summary(repo, "M001").partition("## For the Record\n\n")[2].split("\n")[:7] == [
        "- Done by tester",
        "- Decision D001, superseded by D002: Store — Redis",
        "- Decision D002: Store — SQLite",
        "- Requirement R001, active: Rounds",
        "- Requirement R002, validated: Saves",
        "- Requirement R003, active: Planned later",
        "",
    ]


def test_progress_shows_skipped_work_apart_from_finished_work(repo, planned):
    planned.tasks.complete(T01)
    planned.slices.skip("M001/S02")
    status, text = planned.status(), repo.gsd("status").stdout
    assert (status["progress"]["tasks"]["done"], status["skipped"]) == (2, {"milestones": 0, "slices": 1, "tasks": 1})
    assert "M001 Billing  ███–––░░░░ 1/3 (1 skipped)" in text
    assert "0/1 milestones · 0/2 slices (1 skipped) · 1/3 tasks (1 skipped)" in text
    closed = "**Progress:** 0/1 milestones · 1/2 slices · 2/3 tasks\n"
    assert f"{closed}**Of Which Skipped:** 1/2 slices · 1/3 tasks\n" in repo.read(".gsd/STATE.md")


def test_status_says_what_it_leaves_out(repo, project):
    project.plan(milestones([{}] * 13, *[[]] * 19))
    text = repo.gsd("status").stdout
    assert "\n    … and 1 more task: gsd task list M001/S01\n" in text
    assert "\n… and 8 more milestones: gsd milestone list\n" in text


def test_the_help_lists_every_command_once_and_the_everyday_ones_first(repo):
    listed = " ".join(JOBS.values()).split()
    assert sorted(listed) == sorted({name.split()[0] for name in commands()})
    text = repo.gsd("--help").stdout
    assert text.index("Everyday:\n  status") < text.index("  quick") < text.index("Keep it whole:")


def test_a_release_note_holds_only_finished_tasks_by_milestone_and_the_decisions_that_stand(repo, planned):
    planned.tasks.complete(planned.tasks.quick("Fix #12", labels=["bug"]))
    planned.tasks.complete(T01, "Invoices are stored")
    planned.decisions.add("Store", choice="Redis")
    planned.decisions.add("Store", choice="SQLite", supersedes="D001")
    planned.note(T02, "Half done")
    planned.tasks.capture("An idea")
    assert repo.gsd("digest", "--release").stdout.split("\n\n") == [
        "## Changes",
        *("### Billing", "- Add the table — Invoices are stored"),
        *("### Other changes", "- Fix `#12` (bug)"),
        *("### Decisions", "- Store — SQLite\n"),
    ]
    assert "gsd digest --since WHEN" in repo.json("digest", "v1.0", code=1)["error"]["next"]
