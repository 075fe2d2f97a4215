"""Texts that are slow or large to render."""

import html
import re

import pytest
from playwright.sync_api import expect

from dicast.limits import KB, MAX_STATEMENT_BYTES
from dicast.v1.files_pb2 import File
from tests.gateway.test_workers import REPEATED_LINK, SLOW_SOURCE

PARAGRAPH = "Given $n$ ($1 \\le n \\le 10^5$) numbers $a_i$, print **the sum** of `a`, modulo $10^9 + 7$.\n\n"


def write_statement(admin, problem, text):
    admin.update_draft(problem, revision=admin.get_problem(problem).revision, statement=text)


@pytest.mark.parametrize("source", [SLOW_SOURCE, "\n" * 200_000 + "int main(){} // <b>\n"], ids=["slow", "long"])
def test_a_source_that_costs_too_much_is_shown_whole_as_plain_text(http, admin, problem, source):
    sent = admin.submit(problem, File(filename="a.cpp", content=source.encode()))
    page = http.get(f"/submissions/{sent.id}").text
    assert "so it is shown as plain text" in page
    assert html.unescape(re.search('code" tabindex="0">\n([^<]*)</pre>', page)[1]) == source


def test_a_statement_that_grows_too_much_is_plain_text_and_its_editor_is_told(http, visit, admin, problem):
    write_statement(admin, problem, REPEATED_LINK + " <b>")
    page = http.get(f"/library/problems/{problem}").text
    assert "so it is shown as plain text" in page
    assert "[a] &lt;b&gt;</pre>" in page
    assert len(page) < 100 * KB
    editor = visit(admin, f"/library/problems/{problem}/statement")
    expect(editor.locator("#preview .notice")).to_contain_text("Readers will see it this way too")


def test_the_largest_statement_is_rendered(http, admin, problem):
    count = MAX_STATEMENT_BYTES // len(PARAGRAPH)
    write_statement(admin, problem, PARAGRAPH * count)
    assert http.get(f"/library/problems/{problem}").text.count("<math") == 4 * count


def test_the_changes_to_a_statement_are_shown(http, admin, problem):
    write_statement(admin, problem, "<new>")
    assert '<span class="line added">+&lt;new&gt;' in http.get(f"/library/problems/{problem}/versions").text
