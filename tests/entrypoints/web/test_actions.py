"""Each action, done in a real browser."""

from playwright.sync_api import expect

from agent_scripts import WRITE, Agent, eventually, milestones
from boards import serving
from git_support import executable

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"
UNCOVERED = """element => {
    const box = element.getBoundingClientRect();
    return [box.top + 2, box.bottom - 2].every(y => document.elementFromPoint(box.left + 9, y) === element);
}"""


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
    fill_in(page, "Add", title="Invoices", where="A slice in M001 Billing")
    told(page, "Added M001/S01.")
    fill_in(page, "Add", title="Add the table", where="A task in M001/S01 Invoices", text="In cents")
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
    for _ in range(2):
        with page.expect_response("**/do/edit?*") as sent:
            form.locator("button.main").click()
        assert sent.value.status == 409
        expect(form.locator("[aria-busy]")).to_have_count(0)
    expect(form.get_by_role("alert")).to_contain_text("Its title is now: Their title")
    assert form.get_by_role("alert").evaluate(UNCOVERED)
    expect(form.locator("[name=title]")).to_have_value("My title")
    assert planned.show(T01)["title"] == "Their title"
    described = planned.show(T01)["description"]
    press(form, "Send mine anyway")
    expect(page.locator("h1")).to_have_text("My title")
    assert (planned.show(T01)["estimate"], planned.show(T01)["description"]) == ("2h", described)
    press(page, "Edit")
    form.locator("[name=description]").press("Control+End")
    page.keyboard.type("more")
    form.locator("button.main").click()
    expect(page.locator("#plan")).to_contain_text("more")
    assert planned.show(T01)["description"] == described.replace("\r", "") + "more"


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
        unit.locator("#output pre").select_text()
        agent.mark("more")
        expect(unit.locator("#output pre")).to_have_text("Begun <b>Later")
        assert unit.evaluate("getSelection().toString()").startswith("Begun")
        press(board, "Pause M001")
        expect(board.locator("#lane-M001 header")).to_contain_text("worker pausing")
        agent.mark("go")
        expect(board.locator("#lane-M001 header")).to_contain_text("worker paused")
        assert agent.calls() == [T01]
        press(board, "Resume M001")
        eventually(lambda: project.show("M001")["status"] == "complete")
        expect(unit.locator("#output summary")).to_contain_text("passed")
        expect(visit("/time").locator("#plots")).to_contain_text("$0.50 spent")
    finally:
        project.parallel.stop()


def test_a_field_that_was_typed_in_and_put_back_still_knows_what_it_showed(planned, visit):
    page = visit(f"/show/{T01}")
    press(page, "Edit")
    title = page.locator("dialog[open] [name=title]")
    for key in ("End", "x", "Backspace"):
        title.press(key)
    planned.tasks.edit(T01, title="Theirs")
    expect(page.locator("h1")).to_have_text("Theirs")
    page.keyboard.type(" now\n")
    expect(page.locator("dialog[open]").get_by_role("alert")).to_contain_text("Its title is now: Theirs")


def test_an_answer_is_not_given_to_a_question_that_came_while_it_was_typed(planned, visit):
    planned.ask(T01, "Keep the data?")
    page = visit("/needs")
    page.get_by_role("textbox").fill("Yes")
    planned.answer(T01, "No")
    expect(page.locator("form[data-left]")).to_be_visible()
    planned.ask(T01, "Drop the table?")
    expect(page.locator(".question")).to_have_text("Drop the table?")
    press(page, "Answer")
    expect(page.locator("#questions").get_by_role("alert")).to_contain_text("Its question is now: Drop the table?")
    assert planned.show(T01)["question"] == "Drop the table?"
    press(page, "Send mine anyway")
    told(page, "has its answer")


def test_a_form_stays_with_its_unit_when_a_pull_gives_the_id_to_another(team, visit):
    first, second = team.join("first"), team.join("second")
    second.project.decisions.add("So that its task sorts later")
    for member, title in ((first, "Theirs"), (second, "Mine")):
        member.project.tasks.quick(title)
        member.save()
    first.git("push", "-q")
    with serving(second) as board:
        page = visit("/show/Q001", board=board)
        press(page, "Complete")
        page.keyboard.type("My summary")
        second.git("pull", "-q", "--no-rebase", "--no-edit")
        expect(page.locator("h1")).to_have_text("Theirs")
        page.keyboard.press("Control+Enter")
        told(page, "Q002 is complete")
    assert [(each["title"], each["summary"]) for each in second.project.tasks.list(quick=True)] == [
        *(("Theirs", ""), ("Mine", "My summary"))
    ]


def test_text_whose_form_has_lost_its_purpose_stays_in_sight(planned, visit):
    page = visit(f"/show/{T03}")
    press(page, "Block")
    page.keyboard.type("A long reason")
    page.keyboard.press("Escape")
    planned.tasks.remove(T03)
    expect(page.locator("#trouble")).to_contain_text("it was removed")
    expect(page.locator("#actions")).to_have_count(0)
    expect(page.get_by_role("textbox")).to_have_value("A long reason")
    press(page, "Block")
    expect(page.locator("[data-left]").get_by_role("alert")).to_contain_text("no longer in the plan")
    press(page, "Cancel")
    expect(page.locator("#item")).to_have_count(0)


def test_an_open_form_is_not_disturbed_by_changes_around_it(planned, visit):
    for idea in ("First", "Second", "Third"):
        planned.tasks.capture(idea)
    page = visit("/needs")
    press(page.locator("#inbox li").last, "Plan")
    planned.tasks.skip("Q001")
    expect(page.locator("#inbox li")).to_have_count(2)
    expect(page.locator("dialog:modal")).to_contain_text("Plan Q003")
    page.keyboard.press("Escape")
    press(page, "Add")
    page.keyboard.type("Round")
    page.locator("dialog[open] select").select_option("A task in M001/S02 Tax")
    planned.move("M001/S02", to=planned.milestones.add("Later"))
    planned.slices.skip("M002/S01")
    planned.tasks.skip("Q002")
    expect(page.locator("#inbox li")).to_have_count(1)
    page.keyboard.press("Control+Enter")
    expect(page.locator("dialog[open]").get_by_role("alert")).to_contain_text("M002/S01 is skipped")


def test_a_worker_that_has_halted_is_explained_and_taken_up_again(project, repo, served, visit):
    project.plan(milestones([{}]))
    agent = Agent(
        repo, f'[ -e "$NOTES/mended" ] || exit 1; {WRITE}', parallel={"enabled": True, "auto_merge": "manual"}
    )
    repo.commit()
    try:
        page = visit("/needs")
        project.parallel.start()
        expect(page.locator("#runs")).to_contain_text("worker error")
        press(page, "Resume M001")
        expect(page.locator("#runs")).to_contain_text("worker queued")
        agent.mark("mended")
        press(page, f"Unblock {T01}")
        told(page, "no longer blocked")
        assert served.do("steer", id="M001", signal="resume")["status"] == 200  # unless it has gone on by itself
        eventually(lambda: project.show("M001")["status"] == "complete")
    finally:
        project.parallel.stop()
