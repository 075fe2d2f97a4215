"""Users' texts as lines of HTML: a highlighted source, and the changes to a statement. See texts.py for the bounds."""

import functools

import pygments
from markupsafe import Markup, escape
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from dicast_rules.differences import changed_lines

CHANGE_CLASSES = {"+": "added", "-": "differs"}


@functools.lru_cache(64)
def lexer_for(language: str) -> Lexer:
    try:
        return get_lexer_by_name(language.rstrip("0123456789").replace("pypy", "python"), stripnl=False)
    except ClassNotFound:
        return get_lexer_by_name("text", stripnl=False)


def highlighted(source: str, language: str) -> Markup:
    """Each line is a span, which the stylesheet numbers."""
    lines = pygments.highlight(source, lexer_for(language), HtmlFormatter(nowrap=True)).split("\n")[:-1]
    return Markup("".join(f'<span class="line">{line}\n</span>' for line in lines))


def changes(before: str, after: str) -> Markup:
    lines = [
        f'<span class="line {CHANGE_CLASSES.get(line[:1], "")}">{escape(line)}\n</span>'
        for line in changed_lines(before, after)
    ]
    return Markup("".join(lines))
