"""The API page."""

import json
import subprocess

from playwright.sync_api import expect

from tests.pages.browsing import button
from tests.running import clean_environment


def pasted(command, **environment):
    """Runs the command in a shell, and returns the JSON that it prints."""
    variables = clean_environment(no_proxy="*", **environment)
    return json.loads(subprocess.run(["sh", "-c", command], env=variables, capture_output=True, check=True).stdout)


def test_the_first_call_works_when_pasted_and_a_phone_reaches_the_contents(visit, stack, student):
    page = visit(None, "/api", viewport={"width": 390, "height": 800})
    expect(page.locator("#base-address")).to_have_text(stack.url)
    assert pasted(page.locator("#first-call pre").text_content(), DICAST_TOKEN=student.token)["name"] == student.name

    assert page.locator("#contents").bounding_box()["y"] < 800
    page.locator("#contents").get_by_text("UserService").click()
    page.get_by_role("link", name="GetUser", exact=True).click()
    expect(page.locator("#GetUser")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Contents", exact=True)).to_be_in_viewport()

    page = visit(student, "/api")
    button(page, "Put a new token into the call").click()
    expect(page.locator("#first-call")).to_contain_text("shown once")
    assert pasted(page.locator("#first-call pre").text_content())["name"] == student.name
