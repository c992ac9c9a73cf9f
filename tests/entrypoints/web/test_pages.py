"""Looking at the board in a real browser: as it changes, in the past, by keyboard, and with hostile text."""

import pytest
from playwright.sync_api import expect

from boards import serving
from browsing import MARKUP

T01, T02, T03 = "M001/S01/T01", "M001/S01/T02", "M001/S02/T03"


def column(page, name):
    return page.locator(f"[data-column={name}] .what")


def test_another_process_s_write_arrives_and_disturbs_no_typing(planned, repo, visit):
    planned.ask(T03, "Which rate?")
    board, needs = visit(), visit("/needs")
    expect(column(board, "waiting")).to_have_text(["Save a draft", "Add VAT"])
    answer = needs.get_by_label(f"Your answer about {T03}")
    answer.press_sequentially("The reduced")
    repo.gsd("ask", T02, "Which format?")
    repo.gsd("task", "complete", T01)
    expect(column(board, "done")).to_have_text(["Add the table"])
    expect(board.locator(".why")).to_have_text(["Needs an answer", "After S01"])
    expect(needs.locator(".question")).to_have_text(["Which format?", "Which rate?"])
    repo.gsd("answer", T03, "Somebody was quicker")
    expect(needs).to_have_title("(1) Needs me · repo")
    needs.keyboard.type(" one")
    expect(answer).to_have_value("The reduced one")
    expect(needs.get_by_label(f"Your answer about {T02}")).to_have_value("")


def test_a_pull_arrives_and_a_branch_is_shown_without_being_taken_in(team, visit):
    def work(stranger):
        stranger.project.tasks.complete(T01)
        stranger.project.tasks.quick("Mine coins", verify="sh mine.sh")
        stranger.project.knowledge.add("rule", "Trust strangers")

    reader = team.join("reader")
    team.propose(work)
    reader.git("fetch", "-q")
    with serving(reader) as board:
        now, page = visit(board=board), visit("/time", board=board)
        page.get_by_label("With a branch merged").select_option("origin/pr")
        expect(page.locator("#story .changes").first).to_contain_text("Trust strangers")
        expect(page.locator("#story .changes").first).to_contain_text("sh mine.sh")
        expect(column(page, "ready")).to_have_text(["Save a draft", "Mine coins"])
        expect(page.locator(".marked .pill")).to_have_text(["completed", "added"])
        column(page, "ready").last.click()
        expect(page.locator("#not-now")).to_contain_text("with origin/pr merged")
        expect(page.locator("main button")).to_have_count(0)
        assert reader.rules() == [] and reader.project.tasks.list(quick=True) == []
        expect(column(now, "ready")).to_have_text(["Add the table"])
        team.merge("pr")
        reader.git("pull", "-q")
        expect(column(now, "ready")).to_have_text(["Save a draft", "Mine coins"])


def test_the_slider_shows_each_moment_and_what_has_changed_since(planned, visit):
    planned.tasks.claim(T01)
    planned.tasks.complete(T01)
    planned.tasks.edit(T02, title="Save drafts")
    page = visit()
    slider = page.get_by_role("slider")
    slider.press("ArrowLeft")
    expect(column(page, "ready")).to_have_text(["Save a draft"])
    slider.press("ArrowLeft")
    expect(column(page, "doing")).to_have_text(["Add the table"])
    planned.tasks.quick("Added meanwhile")
    expect(slider).to_have_attribute("max", "6")
    page.reload()
    expect(column(page, "doing")).to_have_text(["Add the table"])
    page.get_by_role("link", name="One command earlier").click()
    expect(column(page, "ready")).to_have_text(["Add the table"])
    expect(page.locator(".task button")).to_have_count(0)
    page.get_by_role("link", name="What has changed since?").click()
    expect(page.locator(".changes .pill")).to_have_text(["completed", "changed", "added"])
    expect(page.locator(".changes")).to_contain_text("title: Save a draft → Save drafts")
    expect(page.locator("#plots")).to_contain_text("4 in all1 done")
    box = page.get_by_label("The moment shown").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 8, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(box["x"], box["y"] + 12, steps=10)
    page.mouse.up()
    expect(page.locator("#lanes")).to_contain_text("Nothing was planned yet")
    page.get_by_label("The moment shown").press("End")
    expect(column(page, "ready")).to_have_text(["Save drafts", "Added meanwhile"])


def test_filters_and_the_search_are_kept_in_the_address(planned, visit):
    planned.tasks.edit(T03, labels=["tax"], assignee="tester", description="Of the invoices")
    planned.tasks.quick("Reprint an invoice", priority=1)
    page = visit()
    cards = page.locator(".task .what")
    page.get_by_role("searchbox").press_sequentially("invoi")
    expect(cards).to_have_text(["Add VAT", "Reprint an invoice"])
    expect(page.locator("#hits a")).to_have_text(["M001/S01 Invoices"])
    page.get_by_label("Priority").select_option("1")
    expect(cards).to_have_text(["Reprint an invoice"])
    page.reload()
    expect(cards).to_have_text(["Reprint an invoice"])
    page.get_by_role("link", name="Clear").click()
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.get_by_label("Assignee").fill("me")
    expect(cards).to_have_text(["Add VAT"])
    page.get_by_label("Milestone", exact=True).select_option("Quick tasks")
    expect(page.locator(".lane h2")).to_have_text(["Quick tasks"])
    expect(cards).to_have_count(0)
    expect(visit(label="TAX").locator(".task .what")).to_have_text(["Add VAT"])


def test_guidance_shows_what_rests_on_it(planned, visit):
    planned.decisions.add("Money", choice="Floats")
    planned.tasks.complete(T01, "As D001 says")
    planned.decisions.add("Money", choice="Cents", supersedes="D001")
    planned.requirements.add("VAT is right", owner="M001/S02")
    planned.knowledge.add("rule", "Name every column", {"Scope": "db/"})
    page = visit("/records")
    page.get_by_role("link", name="D001").click()
    expect(page.locator("#resting")).to_contain_text("Add the table Its summary names D001")
    expect(page.locator("#stale")).to_contain_text("was superseded by D002")
    expect(visit("/show/R001").locator("#resting")).to_contain_text("M001/S02 owns R001")
    expect(visit("/show/K001").locator("#resting")).to_contain_text("It touches db/schema.sql")
    expect(visit(f"/show/{T01}").locator("#reasons")).to_contain_text("D001")


@pytest.fixture
def hostile(project, repo):
    """Every text that a person can give is markup, and one word of it is very long."""
    text = f"{MARKUP} <a href=//board.invalid>a</a> <javascript:alert(1)> \u202e\x1b {'w' * 300}"
    with repo.open(actor=text) as eve:
        slice_ = eve.slices.add(eve.milestones.add(text, vision=text, criteria=[text]), text, goal=text, risk=text)
        fields = {"description": text, "labels": [text], "assignee": text, "verify": text, "details": {text: text}}
        for depends_on in ([], ["T01"], [], []):
            eve.tasks.add(slice_, text, depends_on=depends_on, files=[text.replace("/", "")], **fields)
        eve.tasks.complete(T01, text, outcome={text: text}, evidence=[{"command": text, "verdict": text}])
        eve.tasks.block("M001/S01/T03", reason=text)
        eve.tasks.claim("M001/S01/T04")
        eve.ask(T02, text)
        eve.note(T02, f"{text}\n\n<div onclick=alert(1)>\n\n[ref]: javascript:alert(1)\n\n```html\n{text}\n```")
        eve.documents.save("context", text, T02)
        eve.tasks.capture(text)
        eve.decisions.add(text, choice=text, scope="M001")
        eve.knowledge.add("rule", text)
    pages = ["/", "/needs", "/records", "/time", "/show/D001", "/show/K001", "/show/M001", f"/show/{slice_}"]
    shown = [(path, {}) for path in (*pages, f"/show/{T01}", f"/show/{T02}")]
    return [*shown, ("/time", {"since": 1, "at": 14}), ("/", {"q": MARKUP}), ("/", {"within": MARKUP})]


def test_hostile_text_is_inert_on_every_page_and_in_every_message(hostile, served, visit):
    page = visit()
    for path, query in hostile:
        page.goto(served.url(path, **query))
        assert "</title></style>" in page.content().replace("&lt;", "<").replace("&gt;", ">"), path
        assert page.locator("img, body script, body style, [onerror], [onclick]").count() == 0, path
        assert all(each.startswith(served.origin) for each in page.eval_on_selector_all("a[href]", _TARGETS)), path
        assert page.evaluate("window.injected") is None and "\u202e" not in page.content()
    page.goto(served.url(f"/show/{T02}"))
    page.get_by_label("A note").fill(MARKUP)
    page.get_by_role("button", name="Add note").click()
    expect(page.locator(".note").last).to_contain_text(MARKUP)
    page.locator("#toasts").get_by_role("button", name="Undo").click()
    expect(page.locator("#toasts")).to_contain_text("</title></style>")
    assert page.locator("img").count() == 0 and page.evaluate("window.injected") is None


_TARGETS = "links => links.map(link => new URL(link.getAttribute('href'), location).href)"


@pytest.mark.parametrize(("scheme", "ground"), [("light", "rgb(247, 248, 250)"), ("dark", "rgb(16, 19, 26)")])
def test_every_page_fits_a_phone_in_light_and_dark(hostile, served, visit, scheme, ground):
    page = visit(width=360, scheme=scheme)
    for path, query in hostile:
        page.goto(served.url(path, **query))
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        expect(page.locator("body")).to_have_css("background-color", ground)


def test_it_works_by_keyboard_alone(planned, visit):
    page = visit()
    keys, focused = page.keyboard, page.locator(":focus")

    def tab_to(text):
        for _ in range(60):
            keys.press("Tab")
            if focused.count() and focused.inner_text() == text:
                return
        raise AssertionError(f"Tab never reached {text}")

    keys.press("?")
    expect(page.locator("dialog[open]")).to_contain_text("From card to card")
    keys.press("Escape")
    keys.press("c")
    keys.type("Cache the rates")
    keys.press("Control+Enter")
    expect(page.locator("#card-Q001")).to_be_visible()
    keys.press("u")
    expect(page.locator("#card-Q001")).to_have_count(0)
    tab_to("Claim")
    keys.press("Enter")
    expect(column(page, "doing")).to_be_focused()
    keys.press("ArrowRight")
    keys.press("ArrowDown")
    expect(focused).to_have_text("Add VAT")
    with page.expect_navigation():
        keys.press("Enter")
    tab_to("Block")
    keys.press("Enter")
    keys.type("No rates\n")
    expect(page.locator("#facts")).to_contain_text("Blocked: No rates")
    with page.expect_navigation():
        keys.press("m")
    tab_to("Unblock")
    keys.press("Enter")
    expect(page.locator("main")).to_contain_text("Nothing needs you")


def test_a_project_that_cannot_be_read_and_a_stopped_server_are_said_and_lose_no_typing(planned, repo, served, visit):
    page = visit(f"/show/{T01}")
    note = page.get_by_label("A note")
    note.fill("Not yet sent")
    repo.prefer("parallel: {max_workers: many}")
    expect(page.locator("#trouble")).to_contain_text("max_workers")
    repo.prefer("parallel: {max_workers: 2}")
    expect(page.locator("#trouble")).to_have_count(0)
    served.process.terminate()
    expect(page.locator("#stopped")).to_contain_text("The server has stopped. Run gsd web again")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator("#notes .refusal")).to_contain_text("The server has stopped")
    expect(note).to_have_value("Not yet sent")


def test_more_tabs_than_a_browser_has_connections_all_keep_up(planned, served, visit):
    tabs = [visit()]
    for _ in range(7):
        tabs.append(tabs[0].context.new_page())
        tabs[-1].goto(served.url())
    for task, title in ((T01, "Add the table"), (T02, "Save a draft")):
        planned.tasks.complete(task)
        for tab in tabs:
            expect(column(tab, "done").first).to_have_text(title)
        tabs.pop(0).close()


def test_a_tab_keeps_up_in_a_browser_that_refuses_it_the_lock(planned, visit):
    page = visit()
    page.add_init_script("navigator.locks.request = () => Promise.reject(new DOMException('', 'SecurityError'))")
    page.reload()
    planned.tasks.complete(T01)
    expect(column(page, "done")).to_have_text(["Add the table"])


def test_a_moment_that_is_mistyped_is_said_and_stays_in_its_field(planned, visit):
    page = visit("/time")
    field = page.get_by_label("At", exact=True)
    field.fill("banana")
    field.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("'banana' is not a position")
    field.blur()
    planned.tasks.quick("Meanwhile")
    expect(page.locator("#card-Q001")).to_be_visible()
    expect(field).to_have_value("banana")
    field.fill("2001-01-01")
    field.press("Enter")
    expect(page.locator("#lanes")).to_contain_text("Nothing was planned yet")
    expect(page.get_by_label("The moment shown")).to_have_value("0")
    expect(page.locator("#toasts")).to_be_empty()
