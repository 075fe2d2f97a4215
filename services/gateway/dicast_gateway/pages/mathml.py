"""A formula's LaTeX as MathML in which nothing of its author's is markup."""

import html
import itertools
import re
import unicodedata
from xml.etree.ElementTree import Element

from latex2mathml.commands import FUNCTIONS, GCD, LIMIT
from latex2mathml.converter import convert_to_element
from markupsafe import escape

MAX_FORMULA = 4000
FUNCTION_NAMES = frozenset(name.removeprefix("\\") for name in (*FUNCTIONS, *LIMIT, GCD))
SCRIPTS = ("msub", "msup", "msubsup", "munder", "mover", "munderover")
WORD_JOINER = "\u2060"
BIG_SLASH = "\u29f8"
COMBINING_SLASH = "\u0338"
BARE_SCRIPT = re.compile(r"\s*+(\{\})?[_^]")
ESCAPED_IN_TEXT = re.compile(r"\\([_$%&#])")
ROWS = ("mrow", "mstyle", "mtd", "msqrt")
# latex2mathml also passes on \href, \style, \class and colours, and does not escape \text.
MATH_ATTRIBUTES = frozenset(
    [
        "accent",
        "accentunder",
        "columnalign",
        "columnlines",
        "columnspacing",
        "depth",
        "display",
        "displaystyle",
        "fence",
        "form",
        "height",
        "linethickness",
        "lspace",
        "mathsize",
        "mathvariant",
        "maxsize",
        "minsize",
        "movablelimits",
        "rowlines",
        "rowspacing",
        "rspace",
        "scriptlevel",
        "stretchy",
        "width",
    ]
)


def formula(latex: str, display: bool) -> str:
    try:
        if len(latex) <= MAX_FORMULA:
            math = convert_to_element(latex.replace("{aligned}", "{align*}"), display="block" if display else "inline")
            negate_signs(math)
            close_up(math)
            space_functions(math)
            unescape_text(math)
            if display:
                # Firefox does not scroll a math element, so a wide one needs a box around it.
                return f'<span class="displayed">{mathml(math)}</span>'
            if BARE_SCRIPT.match(latex):
                # A line must not break inside 10$^9$, and Chromium overlooks a joiner that touches the formula.
                return f'<span class="joined">{WORD_JOINER}{mathml(math)}</span>'
            return mathml(math)
    except MemoryError:
        raise
    except Exception:  # noqa: BLE001
        pass  # its errors have no common base, and the author sees the source instead
    return f'<code class="unreadable" title="This formula cannot be read">{escape(latex)}</code>'


def unescape_text(math: Element) -> None:
    """latex2mathml leaves the backslash before a sign such as # in a piece of text."""
    for text in math.iter("mtext"):
        text.text = ESCAPED_IN_TEXT.sub(r"\1", text.text or "")


def negate_signs(math: Element) -> None:
    """Makes one sign of \\not and what follows it. latex2mathml draws a slash over it, which few fonts have."""
    for row in [element for element in math.iter() if element.tag in ROWS]:
        for slash, sign in itertools.pairwise(list(row)):
            is_slash = slash.tag == "mpadded" and html.unescape("".join(slash.itertext())) == BIG_SLASH
            if is_slash and sign.text:
                plain = html.unescape(sign.text).replace("|", "\N{DIVIDES}")
                sign.text = unicodedata.normalize("NFC", plain + COMBINING_SLASH)
                row.remove(slash)


def close_up(math: Element) -> None:
    """A browser spaces the bars of |a|, and names such as max, as widely as it does a relation."""
    for operator in math.iter("mo"):
        if html.unescape(operator.text or "") == "|" or is_function(operator):
            operator.attrib.setdefault("lspace", "0")
            operator.attrib.setdefault("rspace", "0")


def space_functions(math: Element) -> None:
    """Puts TeX's thin spaces around names such as log. Operators have their own, and a bracket needs none."""
    for row in [element for element in math.iter() if element.tag in ROWS]:
        spaced: list[Element] = []
        for element in row:
            if spaced and needs_space(spaced[-1], element):
                spaced.append(Element("mspace", width="0.167em"))
            spaced.append(element)
        row[:] = spaced


def needs_space(left: Element, right: Element) -> bool:
    if is_function(left):
        return is_operand(right)
    closes_bracket = html.unescape(left.text or "") in (")", "]")
    return is_function(right) and (is_operand(left) or closes_bracket)


def is_operand(element: Element) -> bool:
    return element.tag not in ("mo", "mspace") or is_function(element) or html.unescape(element.text or "") == "|"


def is_function(element: Element) -> bool:
    base = element[0] if element.tag in SCRIPTS and len(element) else element
    return base.tag in ("mi", "mo") and base.text in FUNCTION_NAMES


def mathml(element: Element) -> str:
    tag = element.tag if element.tag.startswith("m") and element.tag.isalpha() else "mrow"
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in element.items() if name in MATH_ATTRIBUTES)
    text = escape(html.unescape(element.text or ""))
    children = "".join(map(mathml, element))
    return f"<{tag}{attributes}>{text}{children}</{tag}>"
