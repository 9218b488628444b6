"""A headless browser, and the playground in it."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import PATIENCE
from support.playground import TOKEN, Playground

# The headless shell builds no window for each test, which in the others takes most of its time.
BROWSERS = ["chromium-headless-shell", "chromium", "google-chrome", "chromium-browser"]

# The browser talks to the test's daemon and to nothing else.
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
    "--disable-gpu",
]


# Not for the session: while Playwright runs, other tests could start no event loop.
@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("FOVEA_TEST_BROWSER") or next(
        filter(None, map(shutil.which, BROWSERS)), None
    )
    assert program, "install chromium, or name a browser like it in FOVEA_TEST_BROWSER"
    expect.set_options(timeout=PATIENCE * 1000 / 4)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """visit(daemon, fragment, ...) opens the playground. The options are a browser context's."""
    opened = []

    def open_playground(daemon, fragment="", **options):
        opened.append(Playground(browser, daemon, fragment, options))
        return opened[-1]

    yield open_playground
    for playground in opened:
        playground.close()


@pytest.fixture
def start_guarded(start_daemon, tmp_path):
    """As start_daemon, for one that needs TOKEN."""
    (tmp_path / "tokens").write_text(TOKEN)
    return lambda *flags: start_daemon("--token-file", tmp_path / "tokens", *flags)
