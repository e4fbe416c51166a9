import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM, Visitor, serve


@pytest.fixture(scope="session")
def chromium():
    return CHROMIUM or pytest.skip("needs chromium on PATH")


@pytest.fixture(scope="module")
def browser(chromium):
    """Closed after each file: while it is open, Playwright keeps an event loop running."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(chromium):
    with serve() as running:
        yield running


@pytest.fixture
def visitor(browser, server):
    """A new visitor, who must meet no traceback and fetch nothing from another host."""
    visitor = Visitor(browser, server.url)
    yield visitor
    tracebacks = visitor.page.get_by_test_id("stException").all_inner_texts()
    visitor.leave()
    assert tracebacks == []
    assert visitor.outside_requests == []
