from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings

from dicast.v1.judging_pb2 import TestResult
from dicast_gateway.pages.difference import side_by_side
from dicast_gateway.pages.listings import highlighted
from dicast_gateway.pages.markup import rendered
from tests.strategies import jumbles


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


def test_maths_becomes_mathml_and_prices_stay_prices():
    assert "<msup><mn>10</mn><mn>5</mn></msup>" in rendered("$n < 10^5$")
    assert rendered("It costs $5 or $6.") == "<p>It costs $5 or $6.</p>\n"
    assert rendered("$5 and $6. $a<b$").startswith("<p>$5 and $6. <math")
    assert rendered(r"$\begin{aligned}a&=b\\c&=d\end{aligned}$").count("<mtr>") == 2
    assert 'class="unreadable"' in rendered(r"$\left( x$")


def test_only_the_problems_own_images_are_loaded():
    html = rendered("![a](č.png) ![b](https://elsewhere.example/b.png) ![c](../../c)", "/images")
    assert [each["src"] for tag, each in elements(html) if tag == "img"] == [
        "/images/%C4%8D.png",
        "/images/..%2F..%2Fc",
    ]


HOSTILE_PIECES = [
    "<script>",
    "<img src=x onerror=x>",
    '"',
    "$",
    "$$",
    "\n\n",
    r"\text{",
    r"\href{javascript:x}",
    "{x}",
    "}",
    r"\style{a:b}",
    "[a](javascript:x)",
    "![",
    "](x)",
    "`",
    "&lt;b&gt;",
    "&#x3C;b&#x3E;",
    "|a|\n|:-|\n|b|",
    " ",
]


@settings(max_examples=900)
@given(jumbles(HOSTILE_PIECES, min_size=8, max_size=12).map("".join))
@example(r"$\text{<script>&lt;b&gt;}$")
def test_no_statement_makes_markup_of_its_own(statement):
    for tag, attributes in elements(rendered(statement, "/images")):
        assert tag not in ("script", "b")
        assert not attributes.keys() & {"onerror", "style"}
        assert not attributes.get("href", "").startswith("javascript")


@pytest.mark.parametrize("language", ["cpp20", "python", "unknown"])
def test_source_stays_text(language):
    html = highlighted('\n"<b>" /* a\nb */ <i>', language)
    assert ({tag for tag, _ in elements(html)}, html.count('class="line"')) == ({"span"}, 3)


def test_the_first_difference_is_marked_and_invisible_characters_are_shown():
    result = TestResult(expected="1\n2 3\n", output="\r\n1\r\n2\xa03\t\r\n", expected_line=2, output_line=3)
    expected, output = side_by_side(result)
    assert [line.differs for line in (*expected, *output)] == [False, True, False, False, True]
    assert expected[1].html == '2<mark><span class="invisible">·</span></mark>3'
    assert output[2].html.striptags() == "2‹U+00A0›3→"
