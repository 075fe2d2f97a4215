"""Browsers on a stack's pages, for the tests, the benchmarks and the screenshots."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET_CHROMIUM = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.url": "",
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,  # The stack is reached by its address, so this stops whatever the rest has missed.
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.server": "",
}


def launch_chromium(playwright):
    """Starts the system's Chromium, or else the one that Playwright has installed."""
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)


def launch_firefox(playwright):
    """Starts Debian's Firefox, over WebDriver BiDi, or else the one that Playwright has installed."""
    program = shutil.which("firefox-esr")
    # A release of Firefox ignores the preference for its settings server without this.
    environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    return playwright.firefox.launch(
        channel="moz-firefox" if program else None,
        executable_path=program,
        firefox_user_prefs=QUIET_FIREFOX,
        env=environment,
    )


LAUNCHERS = {"chromium": launch_chromium, "firefox": launch_firefox}
in_both_browsers = pytest.mark.parametrize("browser_name", LAUNCHERS)


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright, launch_chromium(playwright) as browser:
        yield browser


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
