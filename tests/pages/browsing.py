"""Chromium on a stack's pages, for the tests, the benchmarks and the screenshots."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


@contextlib.contextmanager
def chromium():
    """The system's, or else the one that Playwright has installed."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def open_page(browser, url, token=None, **options):
    context = browser.new_context(base_url=url, **({"viewport": {"width": 1280, "height": 800}} | options))
    if token:
        context.add_cookies([{"name": f"dicast-{url.rpartition(':')[2]}", "value": token, "url": url}])
    context.set_default_timeout(15_000)
    return context.new_page()


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)
