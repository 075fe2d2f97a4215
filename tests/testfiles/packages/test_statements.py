import pytest

from dicast_gateway.pages.markup import rendered
from dicast_testfiles.packages.exporting.statement import statement_for_kattis
from tests.testfiles.packages.making import LEGACY


@pytest.mark.parametrize(
    ("statement", "exported"),
    [
        (r"\(a\), $$$b$$$, $ c \le 5 $ and $$d$$ cost $5 or $6", r"$a$, $b$, $c \le 5$ and $d$ cost $5 or $6"),
        ("\\[\na\n\\]\n\n$$b$$", "$$a$$\n\n$$b$$"),
        (r"2$\times$3", r"2$\times$&#51;"),
        ("`\\(a\\)` a\\[i\\]\n```\n$ a $\n```", "`\\(a\\)` a\\[i\\]\n```\n$ a $\n```"),
        (f"| a | b |\n|---|---|\n| $|x|$ | {'7' * 80} |", f"\n- a: $|x|$; b: {'7' * 80}"),
    ],
)
def test_an_export_writes_every_formula_as_pandoc_reads_it(statement, exported):
    assert statement_for_kattis(statement, {}) == exported


def test_brackets_and_tags_in_the_text_of_latex_stay_text(shelf):
    report = shelf.read(LEGACY | {"problem_statement/problem.en.tex": "[n] and [a = b] <br>\n\n[1]"})
    assert rendered(report.version.statement).startswith("<p>[n] and [a = b] &lt;br&gt;</p>\n<p>[1]</p>")
