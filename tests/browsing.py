"""A real headless Chromium, for looking at reports and at the board."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

MARKUP = (
    "</title></style></svg></foreignObject><script>window.injected = 1</script>"
    '"><img src=x onerror="window.injected = 1"> ![pixel](pixel.png) [link](javascript:alert(1)) {{ 7 * 7 }} &amp;'
)
# Chromium heeds only the last list that it is given, so ours repeats what matters of playwright's.
FEATURES_OFF = (
    "WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup PreloadTopChromeWebUI SpareRendererForSitePerProcess "
    "AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose "
    "HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter NetworkTimeServiceQuerying "
    "OptimizationHints PaintHolding PreconnectToSearch ThirdPartyStoragePartitioning"
)
"""The first line is what it would load for each window, unseen, at more than the cost of the page."""
FLAGS = [
    f"--disable-features={','.join(FEATURES_OFF.split())}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    if program is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        # Chromium's sandbox refuses to run as root. Without it, playwright passes --no-sandbox.
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS, chromium_sandbox=os.geteuid() != 0)
        yield browser
        browser.close()


@contextmanager
def visit(browser, path, *, width=1200, **options):
    """The page of a file, and a list of all that it should not have done: errors, dialogs and requests."""
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True, **options) as context:
        page, faults = context.new_page(), []
        page.on("console", lambda message: faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"error: {error}"))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(f"request: {request.url}"))
        page.goto(path.as_uri())
        yield page, faults
