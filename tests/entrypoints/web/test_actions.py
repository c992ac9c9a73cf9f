"""Each action, done in a real browser."""

from playwright.sync_api import expect

from agent_scripts import WRITE, Agent, eventually, milestones
from git_support import executable

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def fill_in(page, opener, **typed):
    """Open a form by its button, type into it and send it."""
    form = page.locator("dialog[open]")
    expect(form).to_have_count(0)
    press(page, opener)
    for name, text in typed.items():
        field = form.locator(f"[name={name}]")
        field.select_option(text) if field.evaluate("field => field.matches('select')") else field.fill(text)
    form.locator("button.main").click()
    return form


def told(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)


def test_a_plan_is_begun_in_an_empty_project(project, visit):
    page = visit()
    expect(page.locator("main")).to_contain_text("This project has no work yet")
    fill_in(page, "Add the first", title="Billing", where="milestone", text="Get paid")
    fill_in(page, "Add", title="Invoices", where="slice M001")
    told(page, "Added M001/S01.")
    fill_in(page, "Add", title="Add the table", where="task M001/S01", text="In cents")
    told(page, f"Added {T01}.")
    fill_in(page, "Add", title="Fix a typo", where="quick")
    told(page, "Added Q001.")
    fill_in(page, "Capture", text="Totals are slow\nOn large invoices")
    expect(page.locator("#card-Q002")).to_contain_text("In the inbox")
    expect(page.locator("[data-column=ready] .what")).to_have_text(["Add the table", "Fix a typo"])
    assert (project.show("M001")["vision"], project.show(T01)["description"]) == ("Get paid", "In cents")
    assert [(each["title"], each["description"]) for each in project.tasks.inbox()] == [
        ("Totals are slow", "On large invoices")
    ]
    assert {entry["actor"] for entry in project.history.log()} == {"tester"}


def test_a_task_is_taken_through_its_life(planned, visit):
    page = visit(f"/show/{T01}")
    fill_in(page, "Edit", title="Add the tables", criteria="Sums are exact\n\nNo floats\n", labels="db")
    expect(page.locator("#plan li")).to_have_text(["Sums are exact", "No floats"])
    fill_in(page, "Assign", assignee="me")
    expect(page.locator("#fields")).to_contain_text("tester")
    fill_in(page, "Prioritise", priority="0")
    expect(page.locator("#fields")).to_contain_text("P0")
    page.get_by_label("A note").fill("Mind the **rounding**")
    press(page, "Add note")
    expect(page.locator("#notes .prose b")).to_have_text("rounding")
    expect(page.get_by_label("A note")).to_have_value("")
    fill_in(page, "Block", reason="No access")
    expect(page.locator("#facts")).to_contain_text("Blocked: No access")
    press(page, "Unblock")
    told(page, "no longer blocked")
    fill_in(page, "Claim", lasting="PT8H")
    told(page, "is yours for 8 hours")
    assert planned.show(T01)["claim"]["actor"] == "tester"
    press(page, "Release")
    told(page, "is free again")
    fill_in(page, "Complete", summary="It is there")
    expect(page.locator("#outcome")).to_contain_text("It is there")
    shown = planned.show(T01)
    assert [shown[name] for name in ("title", "labels", "assignee", "priority", "status", "files")] == [
        *("Add the tables", ["db"], "tester", 0, "complete", ["db/schema.sql"])
    ]
    fill_in(page, "Reopen")
    expect(page.locator("#facts")).to_contain_text("pending")


def test_moving_and_dependencies_and_undo_of_just_that_command(planned, visit):
    page = visit(f"/show/{T02}")
    fill_in(page, "Edit", depends_on="")
    expect(page.locator("#dependencies")).to_have_count(0)
    fill_in(page, "Move", to="M001/S02", before="T03")
    told(page, f"{T02} is now M001/S02/T04")
    assert [each["title"] for each in planned.tasks.list("M001/S02")] == ["Save a draft", "Add VAT"]
    planned.note(T01, "Recorded after the move, under the same name")
    press(page.locator("#toasts"), "Undo")
    told(page, "Undid")
    assert planned.show(T02)["id"] == T02 and planned.show(T01)["comments"]
    page.locator("#history li", has_text="no longer waits").get_by_role("button").click()
    expect(page.locator("#dependencies .wide a")).to_have_count(2)
    assert planned.show(T02)["depends_on"] == ["T01"]


def test_a_card_is_claimed_and_a_milestone_closed_out(planned, repo, visit):
    page = visit()
    press(page, f"Claim {T01}")
    expect(page.locator("[data-column=doing] .task")).to_contain_text("tester")
    for task in (T01, T02):
        planned.tasks.complete(task)
    planned.slices.skip("M001/S02")
    page.get_by_role("link", name="Complete Invoices").click()
    fill_in(page, "Complete")
    told(page, "M001/S01 is complete")
    page.locator(".crumbs a").click()
    fill_in(page, "Complete", summary="Shipped")
    told(page, "Its closeout commit is")
    expect(page.locator("#commits")).to_contain_text(repo.git("rev-parse", "--short=8", "HEAD"))


def test_a_refusal_gives_its_cause_and_keeps_what_was_typed(planned, visit):
    page = visit(f"/show/{T02}")
    form = fill_in(page, "Complete", summary="A long account")
    expect(form.get_by_role("alert")).to_contain_text("is waiting for T01")
    page.keyboard.press("Escape")
    planned.tasks.complete(T01)
    expect(page.locator("#facts")).not_to_contain_text("After T01")
    press(page, "Complete")
    expect(form.locator("[name=summary]")).to_have_value("A long account")
    form.locator("button.main").click()
    expect(page.locator("#outcome")).to_contain_text("A long account")


def test_a_completion_runs_the_checks_that_the_form_has_listed(planned, repo, visit):
    repo.prefer("verification_on_complete: true")
    planned.tasks.edit(T01, verify="test -e schema")
    page = visit(f"/show/{T01}")
    form = fill_in(page, "Complete")
    expect(form).to_contain_text("Its checks are run first, and must pass: test -e schema")
    expect(form.get_by_role("alert")).to_contain_text("test -e schema")
    repo.write("schema", "")
    form.locator("button.main").click()
    expect(page.locator("#checks")).to_contain_text("exit 0test -e schemarun by gsd")


def test_an_edit_replaces_nothing_that_its_author_has_not_seen(planned, repo, visit):
    planned.tasks.edit(T01, description="\nFirst\r\nlines \x1b")
    page = visit(f"/show/{T01}")
    press(page, "Edit")
    form = page.locator("dialog[open]")
    form.locator("[name=title]").fill("My title")
    repo.gsd("task", "edit", T01, "--title", "Their title", "--estimate", "2h")
    expect(form.locator("[name=estimate]")).to_have_value("2h")
    form.locator("button.main").click()
    expect(form.get_by_role("alert")).to_contain_text("Its title is now: Their title")
    expect(form.locator("[name=title]")).to_have_value("My title")
    assert planned.show(T01)["title"] == "Their title"
    described = planned.show(T01)["description"]
    form.locator("button.main").click()
    expect(page.locator("h1")).to_have_text("My title")
    assert (planned.show(T01)["estimate"], planned.show(T01)["description"]) == ("2h", described)
    fill_in(page, "Edit", description="Other lines")
    expect(page.locator("#plan")).to_contain_text("Other lines")


def test_what_needs_a_person_is_settled_in_one_place(planned, visit):
    planned.ask(T01, "Cents or **mills**?")
    planned.tasks.block(T03, reason="No rates")
    for idea in ("Take", "Plan", "Drop"):
        planned.tasks.capture(idea)
    page = visit("/needs")
    expect(page).to_have_title("(5) Needs me · repo")
    page.get_by_label(f"Your answer about {T01}").fill("Cents")
    press(page, "Answer")
    expect(page.locator("#questions")).to_have_count(0)
    for button, said in ((f"Unblock {T03}", "no longer blocked"), ("Take up Q001", "Q001"), ("Dismiss Q003", "Q003")):
        press(page, button)
        told(page, said)
    expect(page.locator("#inbox li")).to_have_count(1)
    fill_in(page, "Plan", to="M001/S02")
    expect(page.locator("main")).to_contain_text("Nothing needs you")
    assert planned.show(T01)["answers"] == [{"question": "Cents or **mills**?", "answer": "Cents", "by": "tester"}]
    assert [(each["id"], each["status"]) for each in map(planned.show, (T03, "Q001", "Q002", "Q003"))] == [
        *((T03, "pending"), ("Q001", "pending"), ("M001/S02/T04", "pending"), ("Q003", "skipped"))
    ]


def test_a_failed_git_step_is_tried_again_or_given_up(project, repo, visit):
    hook = executable(repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho Lint is unhappy >&2; exit 1\n"))
    repo.gsd("milestone", "complete", project.milestones.add("Billing"), code=3)
    page = visit("/needs")
    expect(page.locator("#git")).to_contain_text("The closeout commit of M001 failed.")
    press(page, "Try again")
    told(page, "Lint is unhappy")
    press(page, "Give up")
    expect(page.locator("main")).to_contain_text("Nothing needs you")
    repo.gsd("milestone", "complete", project.milestones.add("Tax"), code=3)
    hook.unlink()
    press(page, "Try again")
    expect(page.locator("main")).to_contain_text("Nothing needs you")
    assert project.milestones.closeout("M002").commit == repo.git("rev-parse", "HEAD")


def test_a_run_is_watched_paused_and_resumed(project, repo, visit):
    project.plan(milestones([{}, {"depends_on": ["T01"]}]))
    script = f"echo Begun; until_marked more; printf '\\033[32m<b>Later\\n'; until_marked go; {WRITE}"
    agent = Agent(
        repo, f"{script}; echo '{{\"total_cost_usd\": 0.25}}'", parallel={"enabled": True, "auto_merge": "manual"}
    )
    repo.commit()
    try:
        board, unit = visit(), visit(f"/show/{T01}")
        project.parallel.start()
        expect(board.locator("[data-column=doing] .task")).to_contain_text("tester/worker-M001")
        expect(unit.locator("#output pre")).to_have_text("Begun")
        agent.mark("more")
        expect(unit.locator("#output pre")).to_have_text("Begun <b>Later")
        press(board, "Pause M001")
        expect(board.locator("#lane-M001 header")).to_contain_text("run pausing")
        agent.mark("go")
        expect(board.locator("#lane-M001 header")).to_contain_text("run paused")
        assert agent.calls() == [T01]
        press(board, "Resume M001")
        eventually(lambda: project.show("M001")["status"] == "complete")
        expect(unit.locator("#output summary")).to_contain_text("passed")
        expect(visit("/time").locator("#plots")).to_contain_text("$0.50 spent")
    finally:
        project.parallel.stop()
