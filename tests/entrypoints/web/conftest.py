from contextlib import ExitStack

import pytest

from boards import serving


@pytest.fixture
def served(repo, project):
    with serving(repo) as served:
        yield served


@pytest.fixture
def visit(browser, served):
    """Opens a page of the board. At the end, none may have failed, been stopped by its policy or reached elsewhere."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    faults = []

    def opened(path="/", *, board=served, width=1280, scheme="light", **query):
        context = stack.enter_context(
            browser.new_context(viewport={"width": width, "height": 800}, color_scheme=scheme)
        )
        page = context.new_page()
        page.on("console", lambda message: "Failed to load" in message.text or faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"{dialog.type}: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith(f"{board.origin}/") or faults.append(request.url))
        page.goto(board.url(path, **query))
        return page

    with ExitStack() as stack:
        yield opened
    assert faults == []
