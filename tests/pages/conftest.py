import contextlib
import functools

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pages.browsing import LAUNCHERS, open_page

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser_named():
    """Gives a function that returns a browser, and starts each kind only when a test first needs it."""
    with sync_playwright() as playwright, contextlib.ExitStack() as running:
        yield functools.cache(lambda name: running.enter_context(LAUNCHERS[name](playwright)))


@pytest.fixture
def browser_name():
    """`in_both_browsers` overrides this for a test."""
    return "chromium"


@pytest.fixture
def browser(browser_named, browser_name):
    return browser_named(browser_name)


@pytest.fixture
def visit(browser, stack):
    """Opens a page as someone. The test fails on any console error but the statuses that it says it expects."""
    pages, errors = [], []

    def open_as(client, path, expecting=(), **options):
        page = open_page(browser, stack.url, client and client.token, **options)

        def note(message):
            if message.type == "error" and not any(str(each) in message.text for each in expecting):
                errors.append(message.text)

        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(error.stack))
        pages.append(page)
        page.goto(path)
        return page

    yield open_as
    for page in pages:
        page.context.close()
    assert errors == []
