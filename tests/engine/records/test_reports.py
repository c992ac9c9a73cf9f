import re
from datetime import UTC, datetime

import pytest

from browsing import MARKUP, visit
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.domain.core.state import lookup_unit
from gsd_journal.domain.runs.attempt_events import AttemptEnded, AttemptStarted, Returned


def run(project, unit, cost, outcome="passed"):
    def rule(context):
        uid = context.new_uid()
        yield AttemptStarted(parent=lookup_unit(context.state, unit).uid, work="execute-task").of(uid)
        yield Returned(exit_code=0, cost=cost).of(uid)
        yield AttemptEnded(outcome=outcome).of(uid)

    project._workspace.write(rule)


def section(path, name):
    """The words of one section of a report."""
    html = re.search(rf'<section id="{name}">(.*?)</section>', path.read_text(), re.DOTALL)[1]
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


@pytest.fixture
def hostile(repo, project):
    """Markup in every text that the report shows, and text too long for any line."""
    with repo.open(actor=MARKUP) as author:
        author.milestones.add(MARKUP, vision=MARKUP, criteria=[MARKUP, "W" * 300])
        author.milestones.add("W" * 300, depends_on=["M001"])
        author.slices.add(
            "M001", MARKUP, goal=f"<div>\n{MARKUP}\n</div>\n\n[ref]: x.png", demo=f"```{MARKUP}\n{MARKUP}"
        )
        author.slices.add("M001", "W" * 300, depends_on=["S01"])
        author.tasks.add("M001/S01", MARKUP)
        author.tasks.block(author.tasks.add("M001/S02", MARKUP, description=MARKUP), reason=MARKUP)
        author.decisions.add(MARKUP, choice=MARKUP, rationale=f"`{MARKUP}`", scope="M001")
        author.requirements.add(MARKUP, owner="M001/S01", description=MARKUP)
        author.tasks.complete(
            "M001/S01/T01",
            f"{MARKUP}\n\n| a | b |\n|:-:|--:|\n| {MARKUP} | {'W' * 300} |\n\n# {MARKUP}",
            outcome={MARKUP: MARKUP},
            key_files=[MARKUP],
            evidence=[{"command": MARKUP, "verdict": MARKUP, "exit_code": 1}],
        )
        author.slices.complete("M001/S01", MARKUP)
        author.slices.uat("M001/S01", verdict="fail", notes=MARKUP)
        run(author, "M001/S01/T01", 1)
        author.tasks.complete(author.tasks.quick(MARKUP), MARKUP)
        author.tasks.block(author.tasks.quick("W" * 300), reason="W" * 300)
    return project


@pytest.mark.parametrize("milestone", ["M001", None])
def test_in_a_browser_it_runs_nothing_fetches_nothing_and_fits_a_phone(browser, hostile, milestone):
    with visit(browser, hostile.reports.write(milestone), width=360, color_scheme="dark") as (page, faults):
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("window.injected") is None
        assert page.locator("script, img, iframe, [style], [onerror], a:not([href^='#'])").count() == 0
        assert MARKUP in page.inner_text("#outcome")
        assert page.locator("#work p", has_text=MARKUP).count() >= 3
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#dependencies svg:visible a").count() == (2 if milestone else 4)
        targets = "[...document.querySelectorAll('a')].map(a => a.getAttribute('href').slice(1))"
        assert page.evaluate(f"{targets}.filter(id => !document.getElementById(id))") == []
        assert faults == []


def test_the_page_itself_forbids_scripts_should_one_ever_get_in(browser, planned):
    path = planned.reports.write()
    path.write_text(path.read_text().replace("<main>", "<main><script>window.injected = 1</script>"))
    with visit(browser, path) as (page, faults):
        assert page.evaluate("window.injected") is None
        assert "Content Security Policy" in faults[0]


def test_it_follows_the_colour_scheme_and_prints_light_with_everything_unfolded(browser, planned):
    planned.tasks.complete("M001/S01/T01", "Two indexes.")
    with visit(browser, planned.reports.write("M001")) as (page, faults):

        def look(**media):
            page.emulate_media(**media)
            red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
            return "light" if red > 128 else "dark", "Two indexes." in page.inner_text("#work")

        assert look(color_scheme="light") == ("light", False)
        assert look(color_scheme="dark") == ("dark", False)
        assert look(color_scheme="dark", media="print") == ("light", True)
        page.emulate_media(media="screen")
        page.click("#timeline a:text('S01/T01')")
        assert page.get_by_text("Two indexes.").is_visible()
        assert faults == []


def test_a_milestones_report_holds_its_own_decisions_evidence_and_cost_and_the_projects_holds_all(planned):
    planned.milestones.add("Search")
    planned.decisions.add("Money", choice="Cents", scope="M001/S01")
    planned.decisions.add("Money again", choice="Decimals", scope="M001", supersedes="D001")
    planned.decisions.add("Index", scope="M002")
    for unit, cost, outcome in (
        ("M001/S01/T01", 0.5, "failed"),
        ("M001/S01/T01", 0.25, "passed"),
        ("M002", 2, "passed"),
    ):
        run(planned, unit, cost, outcome)
    planned.tasks.complete("M001/S01/T01", evidence=[{"command": "pytest -q", "duration_ms": 1500}])
    planned.tasks.complete("M001/S01/T02")
    own, whole = planned.reports.write("m001"), planned.reports.write()
    assert (own.name, whole.name) == ("M001-report.html", "project-report.html")
    assert "D001 Money superseded by D002 Choice Cents" in section(own, "decisions")
    assert "Index" not in section(own, "decisions") and "Index" in section(whole, "decisions")
    assert "S01/T01 pytest -q exit 0 claimed 1.5 s No evidence is recorded for 1 of the 2" in section(
        own, "verification"
    )
    assert re.search(r"S01 Invoices 2 runs, 1 failed \$0.75 Total 2 runs, 1 failed \$0.75", section(own, "cost"))
    assert section(whole, "cost").endswith("$2.75")


def test_the_timeline_leaves_out_what_was_undone(planned):
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.block("M001/S01/T02", reason="No keys")
    planned.history.undo()
    told = section(planned.reports.write("M001"), "timeline")
    assert f"{datetime.now(UTC):%Y}" in told and "S01/T01 completed" in told and "blocked" not in told


def test_the_same_journal_gives_the_same_report_and_writing_one_changes_nothing_else(planned, repo):
    repo.commit()
    events, first = planned.history.log(), planned.reports.write().read_bytes()
    planned.replay()
    assert planned.reports.write().read_bytes() == first
    assert (planned.history.log(), repo.git("status", "--porcelain")) == (events, "")


def test_the_command_reports_on_an_empty_project_and_opens_the_browser(project, repo):
    opener = repo.write("opener", '#!/bin/sh\necho "$1" > opened\n')
    opener.chmod(0o755)
    path = repo.path / ".gsd/reports/project-report.html"
    assert repo.json("report", "--open", env={"BROWSER": str(opener)}) == {"path": str(path)}
    assert repo.read("opened") == f"{path.as_uri()}\n"
    assert "Nothing is planned yet" in section(path, "outcome")


def test_an_unknown_milestone_or_a_link_out_of_the_project_is_refused(planned, repo, tmp_path):
    with pytest.raises(Refusal, match="no milestone M009"):
        planned.reports.write("M009")
    (repo.path / ".gsd/reports").symlink_to(tmp_path)
    repo.git("add", "-f", ".gsd/reports")
    with pytest.raises(Refusal, match="symlink"):
        planned.reports.write()
    assert not list(tmp_path.glob("*.html"))


def test_it_lists_the_commits_of_its_own_milestone(project, repo):
    commits = []
    for title in ("Billing", "Search"):
        repo.write(f"{title}.py", "")
        project.milestones.complete(project.milestones.add(title), "Shipped.")
        commits.append(repo.git("rev-parse", "HEAD")[:10])
    assert "Shipped." in section(repo.path / ".gsd/reports/M001-report.html", "outcome")
    own, whole = section(project.reports.write("M001"), "commits"), section(project.reports.write(), "commits")
    assert f"{commits[0]} Closeout M001 Billing" in own and commits[1] not in own
    assert all(commit in whole for commit in commits)


def figures(path):
    html = re.search(r'id="progress"(.*?)</header>', path.read_text(), re.DOTALL)[1]
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def test_skipped_and_parked_work_is_shown_apart_from_finished_work(planned):
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.skip("M001/S01/T02")
    planned.tasks.park("M001/S02/T03")
    path = planned.reports.write("M001")
    assert "Tasks 1 / 3 1 skipped" in figures(path) and "1 complete 1 skipped 1 parked" in figures(path)
    assert "S01 Invoices 1/2 (1 skipped)" in section(path, "work")


def test_the_projects_report_has_the_quick_tasks_with_their_cost_and_commits(repo, planned):
    quick = planned.tasks.quick("Fix the typo")
    planned.note(planned.tasks.capture("Totals are slow"), "Very")
    run(planned, quick, 0.5)
    repo.write("typo.txt", "fixed")
    repo.gsd("task", "complete", quick, "--summary", "Spelt right", "--commit")
    path, commit = planned.reports.write(), repo.git("log", "-1", "--format=%H", "--", "typo.txt")[:10]
    assert "Tasks 0 / 3 Quick tasks 1 / 1" in figures(path)
    assert "1 complete, 1 in the inbox." in section(path, "quick")
    assert f"Q001 Fix the typo Spelt right complete {commit} $0.50" in section(path, "quick")
    assert f"{commit} Task Q001 Fix the typo" in section(path, "commits")
    assert "Quick tasks 1 run" in section(path, "cost") and "Planning" not in section(path, "cost")
    assert "Q001" not in planned.reports.write("M001").read_text()


def test_many_quick_tasks_are_counted_and_no_link_leads_to_one_that_is_not_listed(project):
    for _ in range(25):
        project.tasks.complete(project.tasks.quick("Chore"), evidence=[{"command": "true"}])
    path = project.reports.write()
    assert section(path, "quick").count("Chore") == 20 and "5 of them are not listed" in section(path, "quick")
    html = path.read_text()
    assert set(re.findall(r'href="#([^"]+)"', html)) <= set(re.findall(r' id="([^"]+)"', html))


def test_a_moved_task_is_counted_and_charged_once_where_it_now_is(planned):
    run(planned, planned.tasks.quick("Grew"), 2)
    planned.move("Q001", to="M001/S02")
    planned.move("M001/S02", to=planned.milestones.add("Later"))
    path = planned.reports.write()
    assert "Tasks 0 / 4" in figures(path) and "Quick" not in figures(path)
    assert re.findall(r"(\w+) 1 run", section(path, "cost")) == ["Later", "Total"]
    assert "No run" in section(planned.reports.write("M001"), "cost")
