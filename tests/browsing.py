"""A real browser. A page that asks for another site, or whose script fails, fails its test."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}
_PATIENCE_MS = 120_000
_NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


# Not for the session: while Playwright is open, no other event loop can run in this thread.
@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else Playwright's own. `make test` installs one."""
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        options = ["--disable-quic", "--disable-gpu", _NO_OTHER_HOST]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)


@pytest.fixture
def page(browser):
    faults = []

    def note_outside(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname not in (
            "127.0.0.1",
            "localhost",
        ):
            faults.append(request.url)

    with browser.new_context(viewport=LAPTOP) as context:
        context.set_default_timeout(_PATIENCE_MS)
        context.on("request", note_outside)
        context.on("weberror", lambda error: faults.append(error.error))
        yield context.new_page()
    assert not faults


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")
