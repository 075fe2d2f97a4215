"""A refusal is in the page's words: beside its field, in the viewer's zone, and never raw JSON."""

import re
from datetime import UTC, datetime

import httpx
from playwright.sync_api import expect

from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from tests.pages.browsing import button
from tests.running import SUM_TESTS, at, published

IN_TOKYO = {"timezone_id": "Asia/Tokyo", "locale": "en-GB"}


def test_a_refusal_stands_beside_its_field_or_in_a_toast_that_stays(visit, teacher):
    page = visit(teacher, "/account", expecting=[400, 404])
    page.get_by_label("Current password").fill("not this one")
    page.get_by_label("New password").fill("long enough")
    page.get_by_label("Repeat it").fill("long enough")
    button(page, "Change password").click()
    current = page.get_by_label("Current password")
    expect(current).to_have_accessible_description(re.compile("The old password is wrong"))
    expect(current).to_be_focused()
    assert page.get_by_role("alert").bounding_box()["y"] < page.get_by_label("New password").bounding_box()["y"]

    page.get_by_label("Repeat it").fill("another")
    button(page, "Change password").click()
    expect(page.get_by_label("Repeat it")).to_have_accessible_description(re.compile("passwords differ"))
    expect(current).to_have_accessible_description("")

    token = teacher.create_token("laptop")
    page = visit(teacher, "/account", expecting=[404])
    page.clock.install()
    teacher.revoke_token(token.id)
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("row", name="laptop").get_by_role("button").click()
    expect(page.locator("#toast")).to_contain_text("revoked already")
    page.clock.fast_forward(60_000)
    button(page, "Dismiss").click()
    expect(page.locator("#toast")).to_be_empty()


def test_a_refused_download_stays_on_its_page_and_a_program_gets_json(visit, stack, teacher, slug):
    published(teacher, slug, SUM_TESTS)
    teacher.update_draft(slug, title="Changed", **at(teacher, slug))
    page = visit(teacher, f"/library/problems/{slug}/tests", expecting=[404])
    link = page.get_by_role("link", name="Download all")
    with page.expect_download() as saved:
        link.click()
    assert saved.value.suggested_filename.endswith(".zip")

    teacher.discard_draft(slug, **at(teacher, slug))
    link.click()
    expect(page.locator("#toast")).to_contain_text("has no version 2")

    address = link.get_attribute("href")
    assert page.goto(address).status == 404
    expect(page.locator("main .empty")).to_contain_text("has no version 2")
    expect(page.locator("header.top")).to_contain_text(teacher.name)

    as_java = {"Accept": "text/html, image/gif, image/jpeg, */*; q=.2"}
    refusal = httpx.get(stack.url + address, headers=as_java, trust_env=False).json()["error"]
    assert refusal["reason"] == "NO_TOKEN"


def test_times_in_sentences_are_in_the_viewers_zone(visit, teacher, student, slug):
    published(teacher, slug, SUM_TESTS)
    teacher.create_contest(slug, CONTEST_RULE_ICPC, 60, problems=[slug])
    teacher.update_contest(slug, start_time=datetime(2090, 3, 1, 23, 30, tzinfo=UTC))
    teacher.add_participants(slug, [student.name])

    page = visit(student, f"/contests/{slug}/problems/A", expecting=[400], **IN_TOKYO)
    expect(page.locator("main")).to_contain_text("The contest starts at 2 Mar 2090, 08:30.")
    expect(page.locator("header.top")).to_contain_text(student.name)

    page = visit(teacher, f"/contests/{slug}/record", **IN_TOKYO)
    expect(page.locator("main")).to_contain_text("Set start time to 2 Mar 2090, 08:30.")


def test_what_is_pressed_before_the_scripts_have_arrived_waits_for_them(visit, student):
    page = visit(None, "/api")
    held = []
    page.route("**/forms.js", lambda route: held.append(route), times=1)
    with page.expect_request("**/forms.js"):
        page.goto("/sign-in", wait_until="commit")
    page.get_by_label("Username").fill(student.name)
    page.get_by_label("Password").fill(student.password)
    page.keyboard.press("Enter")
    held[0].continue_()
    expect(page.locator("header.top")).to_contain_text(student.name)

    page.route("**/dialogs.js", lambda route: held.append(route), times=1)
    with page.expect_request("**/dialogs.js"):
        page.goto("/account", wait_until="commit")
    button(page, "New token").click()
    held[1].continue_()
    expect(page.get_by_role("dialog")).to_be_visible()

    page = visit(student, "/account", expecting=[400], java_script_enabled=False)
    button(page, "Change password").click()
    expect(page.locator("main .empty")).to_contain_text("Nothing was saved")
