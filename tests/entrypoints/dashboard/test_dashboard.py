import asyncio
import time
from contextlib import nullcontext
from functools import wraps

import pytest
from textual.widgets import OptionList

from agent_scripts import WRITE, Agent, events, in_background, milestones
from gsd_journal.entrypoints.dashboard.app import Dashboard
from gsd_journal.entrypoints.dashboard.snapshot import take

PARALLEL = {"enabled": True, "auto_merge": "manual"}


def piloted(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


def opened(project, size=(110, 40)):
    return Dashboard(project, interval=0.1).run_test(size=size, notifications=True)


def screen(pilot):
    """What is on the screen, with each run of spaces as one."""
    strips = pilot.app.screen._compositor.render_strips()
    return "\n".join(" ".join(strip.text.split()) for strip in strips)


async def shows(pilot, *texts):
    deadline = time.monotonic() + 60
    while not all(text in screen(pilot) for text in texts):
        assert time.monotonic() < deadline, f"{texts} never appeared in:\n{screen(pilot)}"
        await asyncio.sleep(0.05)


@pytest.fixture
def stopping(project):
    """No worker outlives its test."""
    yield
    project.parallel.stop()


@piloted
async def test_it_follows_what_others_do_and_keeps_the_highlight_on_its_unit(planned, repo):
    async with opened(planned, size=(80, 24)) as pilot:
        await shows(pilot, "0/3 tasks", "S01 Invoices to execute", "S02 Tax waiting", "d execute M001/S01/T01")
        await pilot.press(*["down"] * 4)
        await shows(pilot, "M001/S02 is waiting for S01")
        with repo.open(actor="other") as other:
            other.tasks.complete("M001/S01/T01")
            other.tasks.claim("M001/S01/T02")
            other.move(other.slices.add("M001", "Receipts"), before="S01")
        await shows(pilot, "1/3 tasks", "S01 Invoices executing", "S03 Receipts to discuss", "other")
        assert pilot.app.query_one(OptionList).highlighted == 4


@piloted
async def test_users_text_is_never_markup_or_an_escape_code(project, repo):
    text = "[b]x[/b][/] \x1b[2J [@click=app.quit]y"
    with repo.open(actor=text[:15]) as other:
        other.tasks.block(other.tasks.add(other.slices.add(other.milestones.add(text), text), text), reason=text)
        other.milestones.add(text)
    async with opened(project, size=(160, 40)) as pilot:
        project._workspace.notify(text)
        shown = text.replace("\x1b", "\\x1b")
        await shows(pilot, f"M001 {shown}", f"S01 {shown}", f"is blocked ({shown})", f"d plan M002 {shown}")
        await shows(pilot, f"▌ {shown}")
        assert "\x1b" not in screen(pilot)


@piloted
async def test_a_refusal_or_broken_preferences_are_shown_and_it_carries_on(project, repo):
    async with opened(project) as pilot:
        await shows(pilot, "There is no milestone yet")
        await pilot.press("d", "t", "p")
        await shows(pilot, "Parallel work is off", "No slice is ready", "There is no worker to pause")
        repo.prefer("parallel: {max_workers: many}")
        await shows(pilot, "max_workers")
        repo.prefer("parallel: {max_workers: 3}")
        await shows(pilot, "0/3 workers")


@piloted
@pytest.mark.long
async def test_keys_dispatch_pause_stop_resume_and_merge_real_workers(project, repo, stopping):
    project.plan(milestones([{}, {"depends_on": ["T01"]}], [{}]))
    script = f'until_marked "go-$GSD_MILESTONE_LOCK"; {WRITE}; echo \'{{"total_cost_usd": 0.25}}\''
    agent = Agent(repo, script, parallel=PARALLEL | {"budget_ceiling": 10})
    repo.commit()
    async with opened(project) as pilot:
        await shows(pilot, "Could start now (2)")
        await pilot.press("d")
        await shows(pilot, "2/2 workers", "M001 running S01/T01", "M002 running S01/T01")
        await pilot.press("p")
        await shows(pilot, "M001 pausing")
        agent.mark("go-M001")
        await shows(pilot, "M001 paused", "$0.25 spent", "$9.75 left")
        await pilot.press("down", "down", "down", "s")
        await shows(pilot, "Stop M002 now?")
        await pilot.press("n")
        assert project.parallel.status()["workers"][1]["state"] == "running"
        await pilot.press("s", "y")
        await shows(pilot, "M002 stopped")
        agent.mark("go-M002")
        await pilot.press("R")
        await shows(pilot, "Milestone 1 to merge", "Milestone 2 to merge")
        await pilot.press("m", "y")
        await shows(pilot, "M002 merged", "M001 finished")
        await pilot.press("M", "y")
        await shows(pilot, "M001 merged", "3/3 tasks")
    assert repo.git("ls-files", "*.txt").split() == ["M001-T01.txt", "M001-T02.txt", "M002-T01.txt"]


@piloted
async def test_dispatch_waits_for_the_discussion_which_a_key_opens(project, repo, stopping, monkeypatch):
    project.slices.add(project.milestones.add("Billing"), "Invoices")
    agent = Agent(repo, parallel=PARALLEL)
    talk = ["sh", "-c", 'echo Agreed | gsd doc save context "$GSD_UNIT" --file -']
    agent.prefer(agent=agent.preferences["agent"] | {"interactive": talk})
    repo.commit()
    monkeypatch.setattr(Dashboard, "suspend", nullcontext)  # the pilot has no terminal to hand over
    async with opened(project) as pilot:
        await shows(pilot, "t discuss M001/S01")
        await pilot.press("d")
        await shows(pilot, "Nothing can start just now", "M001 queued")
        await pilot.press("S", "y")
        await shows(pilot, "M001 stopped")
        assert (agent.calls(), events(project, "attempt.started")) == ([], [])
        await pilot.press("t")
        await shows(pilot, "M001/S01 has its context", "S01 Invoices to plan")


@piloted
async def test_open_tasks_have_rows_and_enter_shows_one_whole(planned):
    planned.tasks.edit("M001/S01/T01", description="Use [b]cents\x1b[2J", criteria=["Sums are exact"])
    planned.note("M001/S01/T01", "Seen twice")
    planned.tasks.claim(planned.tasks.quick("Fix the typo"))
    async with opened(planned) as pilot:
        await shows(pilot, "T01 Add the table ready", "T02 Save a draft waiting After T01", "T03 Add VAT waiting")
        await shows(pilot, "Quick tasks", "Q001 Fix the typo in progress tester")
        await pilot.press("down", "down", "enter")
        await shows(pilot, "Use [b]cents\\x1b[2J", "Sums are exact", "History", "tester noted: Seen twice")
        await pilot.press("escape", "down", "enter")
        await shows(pilot, "M001/S01/T02 Save a draft", "Waiting: After T01")
        await pilot.press("q", "end", "p")
        await shows(pilot, "A quick task has no worker")


@piloted
async def test_tasks_that_get_no_row_are_counted(project):
    project.plan(milestones([{}] * 45))
    async with opened(project, size=(110, 70)) as pilot:
        await shows(pilot, "T30 Work ready", "… 15 more open. To list them: gsd task list M001")


@piloted
async def test_a_question_mark_explains_every_key(planned):
    async with opened(planned, size=(80, 24)) as pilot:
        await shows(pilot, "? Help q Quit")
        await pilot.press("?")
        await shows(pilot, "d Start all that is safe", "M Merge all", "Enter Show the highlighted unit", "q Leave")
        await pilot.press("escape")
        assert "Merge all" not in screen(pilot)


def test_without_a_terminal_it_names_the_way_out(planned, repo):
    assert "gsd manager --json" in repo.gsd("manager", code=1).stderr
    shown = repo.json("manager")
    assert list(shown) == ["milestones", "parallel", "startable", "events", "tasks", "open_quick_tasks"]
    assert shown["startable"][0]["id"] == "M001/S01/T01"


def test_an_unexpected_error_is_handed_to_the_command_and_shows_no_traceback(project, monkeypatch, capfd):
    monkeypatch.setattr(project, "board", lambda: 1 / 0)
    dashboard = Dashboard(project)
    dashboard.run(headless=True)
    assert isinstance(dashboard.failure, ZeroDivisionError) and capfd.readouterr().err == ""


@pytest.mark.parametrize("late", ["highlight", "look"])
@piloted
async def test_what_arrives_while_it_closes_is_no_failure(planned, late):
    async with opened(planned) as pilot:
        await shows(pilot, "0/3 tasks")
        app, board = pilot.app, pilot.app.query_one(OptionList)
        planned.tasks.complete("M001/S01/T01")
        close_widgets = app._close_all

        async def arrive_meanwhile():
            await board.remove()
            if late == "highlight":
                app.post_message(OptionList.OptionHighlighted(board, board.get_option_at_index(0), 0))
            else:
                app.call_later(app._show, take(planned), [])
            await asyncio.sleep(0.2)
            await close_widgets()

        app._close_all = arrive_meanwhile
    assert app.failure is None


@piloted
async def test_skipped_tasks_are_shown_apart_from_finished_ones(planned):
    planned.tasks.complete("M001/S01/T01")
    planned.tasks.skip("M001/S01/T02")
    async with opened(planned, size=(80, 24)) as pilot:
        await shows(pilot, "1/3 tasks (1 skipped)", "S01 Invoices 1 skipped to execute ━━━━━╍╍╍╍╍ 1/2")


@piloted
async def test_a_quick_tasks_run_is_watched_and_its_cost_is_spent(planned, repo):
    agent = Agent(repo, f"echo Half way; mark begun; until_marked go; {WRITE}; echo '{{\"total_cost_usd\": 0.25}}'")
    planned.note(planned.tasks.capture("Totals are slow"), "Very")
    planned.move("M001/S01/T02", to="M001/S02")
    quick = planned.tasks.quick("Fix the typo")
    repo.commit()
    with in_background(repo, "run", quick) as run:
        agent.await_mark("begun")
        async with opened(planned) as pilot:
            await shows(pilot, "0/3 tasks", "Q002 attempt started", "$0.00 spent")
            await pilot.press("end", "up", "enter")
            await shows(pilot, "Q002, attempt 1: running", "Half way")
            await pilot.press("escape")
            assert "Fix the typo" in planned.reports.write().read_text()
            agent.mark("go")
            await shows(pilot, "0/3 tasks", "$0.25 spent")
        assert run.wait() == 0
