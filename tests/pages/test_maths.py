import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from playwright.sync_api import expect

from dicast_gateway.pages import maths
from dicast_gateway.pages.markup import rendered
from tests.pages.browsing import in_both_browsers
from tests.running import at
from tests.strategies import jumbles

JUMBLE = r"<sup> </sup> <sub> </sub> <br> * ** ~~ [ ](x) a $ $$ $$$ \( \) \[ \] | > -"


@pytest.fixture
def shown(monkeypatch):
    """The HTML of a statement, with «a formula in a line» and 【one on its own】."""
    monkeypatch.setattr(maths, "formula", lambda latex, display: f"【{latex}】" if display else f"«{latex}»")
    return lambda text: re.sub("</?p>", "", str(rendered(text))).strip()


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (r"Let \(n\) be", "Let «n» be"),
        (r"\( a_i * b_i * c \)", "«a_i * b_i * c»"),
        (r"\[n\]", "【n】"),
        (r"Print \[n\] or \[a^2, b\].", "Print «n» or «a^2, b»."),
        ("So\n\\[\na \\\\[2pt] b\n\\]\nholds", "So\n【a \\\\[2pt] b】\nholds"),
        ("$$$n$$$ and $$$a_i$$$$$$b$$$", "«n» and «a_i»«b»"),
        ("$$$n$$$", "«n»"),
        ("$$$$$$n$$$$$$", "【n】"),
        (r"$ n \le 5 $", r"«n \le 5»"),
        (r"$1 \le n $, $ n$, $ 10^9 $, $ 5 $, $ max(a, b) $", r"«1 \le n», «n», «10^9», «5», «max(a, b)»"),
        (r"10$^9$+7, 2$\times$3, 2$n$", r"10«^9»+7, 2«\times»3, 2«n»"),
        ("Given $$N$$ items", "Given «N» items"),
        ("$$N$$ items", "«N» items"),
        ("$$N$$", "【N】"),
        ("So\n$$N$$\nholds", "So\n【N】\nholds"),
        ("$$\na\n- b\n\n=\nc\n$$", "【a\n- b\n\n=\nc】"),
        ("So:\n$$\na\n+ b\n$$", "So:\n【a\n+ b】"),
        ("So $$\na\n$$\nand\n$$\nb\n$$", "So «a»\nand\n【b】"),
        ("> $$\n> a\n> $$", "<blockquote>\n【a】</blockquote>"),
        (r"$\text{``a''}$", r"«\text{``a''}»"),
        ("$a$$b$", "«a»«b»"),
        (r"$5 and $6. $a<b$ costs $\$7$", r"$5 and $6. «a<b» costs «\$7»"),
        (r"$5, $n$ or $6 + $\pi$", r"$5, «n» or $6 + «\pi»"),
        (r"\$n\$ `$n$` `\(n\)` \\(n\\)", r"$n$ <code>$n$</code> <code>\(n\)</code> \(n\)"),
        ("$ or `a_$`", "$ or <code>a_$</code>"),
        (r"a\[i\]\[j\], \[1\], \[l, r\], \[sic\], \[$a$, $b$\]", "a[i][j], [1], [l, r], [sic], [«a», «b»]"),
        (r"\(see the note\)", "(see the note)"),
    ],
)
def test_a_formula_is_found_between_any_of_its_marks(shown, text, html):
    assert shown(text) == html


@pytest.mark.parametrize(
    "text",
    [
        "$1.99 … $0.99",
        "$1.99 for x = 1, and $0.99",
        "$5-$6, $5/$6",
        "5$ and 6$",
        "5$/6$",
        "5 $ y 6 $",
        "$ 5, $ 6",
        "US$5 or CA$6",
        "the $ sign and the $ sign",
        "$$ and $",
    ],
)
def test_prices_stay_text(shown, text):
    assert shown(text) == text


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| $|a|$ | b |", ["«|a|»", "b"]),
        (r"$ |a| \le 5 $ | \(|b|\)", [r"«|a| \le 5»", "«|b|»"]),
        (r"| $\|a\|$ | b |", ["«|a|»", "b"]),
        ("| $5 | $|a|$ |", ["$5", "«|a|»"]),
        ("|$5|6$|", ["$5", "6$"]),
        ("| a<br>b | c |", ["a<br />\nb", "c"]),
    ],
)
def test_a_formula_in_a_table_may_have_bars(shown, row, cells):
    html = shown(f"{row}\n|---|---|\n{row}")
    assert re.findall("<t[hd]>(.*?)</t[hd]>", html, re.DOTALL) == cells * 2


def test_bars_in_code_stay(shown):
    assert "| $|a|$ |\n|---|" in shown("```\n| $|a|$ |\n|---|\n```")


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\log n", "log n"),
        (r"n\log_2 n", "n log2 n"),
        (r"\log(n)", "log(n)"),
        (r"\min\limits_i a", "mini a"),
        (r"2\max a_i", "2 max ai"),
        (r"(a)\sin\cos x", "(a) sin cos x"),
    ],
)
def test_the_name_of_a_function_is_set_apart(latex, text):
    assert rendered(f"${latex}$").replace('<mspace width="0.167em">', " ").striptags() == text


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("10<sup>9</sup> a<SUB>*i*</SUB>", "10<sup>9</sup> a<sub><em>i</em></sub>"),
        ("a<br>b<br/>c<br />d", "a<br />\nb<br />\nc<br />\nd"),
        ("<sup>a\n\nb</sup>", "&lt;sup&gt;a\nb&lt;/sup&gt;"),
        ("**a<sup>b** c</sup>", "<strong>a&lt;sup&gt;b</strong> c&lt;/sup&gt;"),
        ("<sup id=a>b</sup><br clear>", "&lt;sup id=a&gt;b&lt;/sup&gt;&lt;br clear&gt;"),
        (r"\<br> `<br>`", "&lt;br&gt; <code>&lt;br&gt;</code>"),
    ],
)
def test_only_bare_and_paired_tags_are_html(shown, text, html):
    assert shown(text) == html


class Balance(HTMLParser):
    def __init__(self):
        super().__init__()
        self.unclosed = []

    def handle_starttag(self, tag, attributes):
        assert not (attributes and tag in ("sup", "sub", "br"))
        self.unclosed.append(tag)

    def handle_endtag(self, tag):
        assert self.unclosed.pop() == tag


@settings(max_examples=900)
@given(jumbles([*JUMBLE.split(), "<sup a>", "\n", "\n\n", " ", "\n|-|\n"], min_size=12, max_size=12).map("".join))
def test_the_html_of_any_statement_is_balanced(statement):
    html = rendered(statement)
    balance = Balance()
    balance.feed(html)
    assert balance.unclosed == []
    assert "\0" not in html


def test_an_escaped_sign_in_a_formulas_text_loses_its_backslash():
    assert rendered(r"$\texttt{a\_b\#\%\&}$").striptags() == "a_b#%&"


def test_a_negated_sign_is_one_character():
    assert rendered(r"$a \not= b \not| c$").striptags() == "a≠b∤c"


@in_both_browsers
def test_a_browser_keeps_a_power_with_its_base_styles_text_and_scrolls_a_wide_formula(visit, admin, problem):
    wide = "+".join("x" * 100)
    statement = f"10$^9$\n\n$\\texttt{{YES}}$ $\\textbf{{not}}$\n\n$${wide}$$\n\nSo ${wide}$."
    admin.update_draft(problem, statement=statement, **at(admin, problem))
    page = visit(admin, f"/library/problems/{problem}")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator(".displayed").evaluate("box => box.scrollWidth > box.clientWidth")
    line = page.locator("article .prose p").first
    height = line.bounding_box()["height"]
    line.evaluate("line => { line.style.width = '1px'; line.style.overflowWrap = 'normal' }")
    assert line.bounding_box()["height"] == height
    expect(page.locator("mtext").first).to_have_css("font-family", re.compile("monospace"))
    expect(page.locator("mtext").last).to_have_css("font-weight", "700")
