"""A real Chromium against the real command. One browser serves the whole run."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.conftest import beside, serve, shop  # noqa: F401

PATIENCE_MS = 30_000


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.exit("These tests need chromium on PATH.", returncode=1)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def new_page(browser):
    """Opens pages. The test fails if a script throws, or a page tries what its policy forbids."""
    contexts, faults = [], []

    def open_page(**options):
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def visit(ada, grace, serve, page):  # noqa: F811
    """Opens an address of Ada's console in `page`, or in another. Grace has the second clone."""
    url = serve(ada)

    def go(address="/", page=page):
        page.goto(beside(url, address))
        return page

    return go
