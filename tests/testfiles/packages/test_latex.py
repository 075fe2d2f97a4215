import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast_gateway.pages.markup import rendered
from dicast_testfiles.packages.latex.converting import Converter
from tests.strategies import jumbles
from tests.testfiles.packages.making import LEGACY

JUMBLE = r"""{ } $ $$ [ ] & \\ \item \begin{itemize} \end{itemize} \begin{tabular} \end{tabular} \begin \end \t \bf a
    1 . \verb| \url{ \' \char \symbol \newcommand \def\x #1 \caption \footnote \ref \begin{verbatim} \ % \section ²"""


def converted(text):
    converter = Converter(lambda name, _: f"![]({name})", lambda _: "", {"n": "10^5"})
    return converter.document(text).removesuffix("\n")


@pytest.mark.parametrize(
    ("latex", "markdown"),
    [
        ("a % note\nb\n\n\nc\\\\ d", "a b\n\nc\\\nd"),
        ("a % note\n\nb", "a\n\nb"),
        ("``a''---b~c\\ldots 5\\% \\$1 a\\_b *", "“a”—b\xa0c… 5% \\$1 a\\_b \\*"),
        ('G\\"odel Erd\\H{o}s \\AA ngstr\\"om', "Gödel Erdős Ångström"),
        ("\\textbf{a }{\\it b} \\sout{c} \\texttt{x\\_1 -- $n$}", "**a** *b* ~~c~~ `x_1 -- `$n$"),
        ("\\verb|a%`b| \\url{http://a.example/%20}", "``a%`b`` [http://a.example/%20](<http://a.example/%20>)"),
        ("$ a\n\\le \\constant{n} $ \\(b\\) $$$c$$$ \\[ d \\]", "$a \\le {10^5}$ $b$ $c$\n\n$$d$$"),
        ("$\\mbox{if $x$ is}$", "$\\text{if }x\\text{ is}$"),
        ("\\begin{align*}a&=b\\label{x}\\end{align*}", "$$\\begin{aligned}a&=b\\end{aligned}$$"),
        ("\\newcommand{\\p}[2][1]{#1+#2}\\def\\N{x}$\\p{a}\\le\\N$ \\p[2]b", "$1+a\\le x$ 2+b"),
        ("\\section*{A}\\begin{Input}b\\end{Input}", "## A\n\n## Input\n\nb"),
        ("- a\n\n1. b", "\\- a\n\n1\\. b"),
        (
            "\\begin{enumerate}\\item a\\begin{itemize}\\item b\\end{itemize}\\item c\\end{enumerate}",
            "1. a\n\n   - b\n2. c",
        ),
        ("\\begin{verbatim}\n a  b\n\n  %c\n\\end{verbatim}", "```\na  b\n\n %c\n```"),
        (
            "\\begin{tabular}{|l|l|}\\hline\\multicolumn{2}{c}{a}\\\\$|b|$&c\\\\\\hline\\end{tabular}",
            "| a | |\n| --- | --- |\n| $\\|b\\|$ | c |",
        ),
        (
            "See \\ref{f}.\\begin{figure}[h]\\includegraphics[width=1cm]{a}\\caption{B}\\label{f}\\end{figure}",
            "See 1.\n\n![](a)\n\n*Figure 1: B*",
        ),
        ("\\illustration{.3}{a}{B}c\\footnote{d}", "![](a)\n\n*B*\n\nc\\[1\\]\n\n\\[1\\] d"),
        ("\\epigraph{a}{b}", "> a\n>\n> b"),
        ("\\strange{a} \\vspace{1cm}\\textcolor{red}{b}", "a b"),
    ],
)
def test_latex_becomes_markdown(latex, markdown):
    assert converted(latex) == markdown


@pytest.mark.parametrize(
    "latex", ["2$a$3", "$a$$b$", "\\textbf{Note:}a", "a\\emph{(b)}", "\\textbf{\\emph{a.}}b", "$a\\ $"]
)
def test_marks_work_beside_any_character(latex):
    assert not set("*$") & set(rendered(converted(latex)))


@pytest.mark.parametrize(
    "latex", ["\\def\\a{\\a\\a}\\a", "\\def\\a#1{\\a{#1#1}}\\a x", "{" * 5000, "\\input{problem.en}"]
)
def test_latex_that_never_ends_is_shown_as_source(shelf, latex):
    report = shelf.read(LEGACY | {"problem_statement/problem.en.tex": latex})
    assert report.version.statement == f"```\n{latex}\n```"
    assert "nests or repeats" in report.converted[0]


@settings(max_examples=250)
@given(words=jumbles(JUMBLE.split(), min_size=12, max_size=12), separator=st.sampled_from(["", " "]))
def test_any_jumble_is_converted(words, separator):
    assert "\ue000" not in converted(separator.join(words))
