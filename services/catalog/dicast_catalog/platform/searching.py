"""Turns what someone typed into a search box into regular expressions for PostgreSQL.

PostgreSQL's own `lower` and `~*` depend on the database's locale, which may know only ASCII. So a pattern lists each
letter's capitals and accented forms itself, and works the same in every database.
"""

import functools
import itertools
import re
import unicodedata
from collections import defaultdict

from dicast.errors import Invalid
from dicast_rules.text_fields import checked_line

LONGEST_QUERY = 200
MAX_WORDS = 20
"""PostgreSQL keeps 32 compiled patterns, and with more would compile each again for every row."""
ACCENT = "[\u0300-\u036f]"
WITHOUT_STROKES = str.maketrans("\u0131\u0142\xf8\u0111\u0127\u2019", "ilodh'")
"""Unicode does not take these apart: a dotless i, four letters with a stroke, and the curly apostrophe."""
CODE_POINTS = (range(0x21, 0x2E00), range(0xA640, 0xAC00), range(0xFF00, 0xFFF0))
"""The blocks whose letters have cases, accents or a wide form."""


def matches(text: str) -> str:
    """Returns the condition that an SQL expression has all of `$patterns`. It is true if there are none.

    A plan that PostgreSQL keeps would expect almost no row to match, and so read and sort them all for each page.
    It cannot see through `coalesce`, and then expects half of them.
    """
    return f"coalesce({text} ~ ALL($patterns::text[]), false)"


def search_patterns(query: str) -> list[str]:
    """Returns a pattern for each word. Pass them as `$patterns` to the condition from `matches`."""
    words = folded(checked_line(" ".join(query.split()), "query", LONGEST_QUERY)).split()
    if len(words) > MAX_WORDS:
        raise Invalid(f"Search for up to {MAX_WORDS} words.", "query")
    return [pattern_of(word) for word in words]


def folded(text: str) -> str:
    """Returns the text in lower case and without accents."""
    apart = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", re.sub(ACCENT, "", apart)).translate(WITHOUT_STROKES)


def pattern_of(word: str) -> str:
    """Returns a pattern that also matches an accent stored apart from its letter, and "ß" for "ss"."""
    pieces = []
    for piece in re.findall("ss|.", word):
        spelled_out = "".join(f"{any_form_of(letter)}{ACCENT}*" for letter in piece)
        if piece == "ss":
            spelled_out = f"(?:{spelled_out}|[ßẞ])"
        pieces.append(spelled_out)
    return "".join(pieces)


def any_form_of(letter: str) -> str:
    forms = dict.fromkeys(letter + forms_by_letter().get(letter, ""))
    escaped = "".join(f"\\{each}" if each in "\\[]^-" else each for each in forms)
    return f"[{escaped}]"


@functools.cache
def forms_by_letter() -> dict[str, str]:
    forms: dict[str, str] = defaultdict(str)
    for character in map(chr, itertools.chain(*CODE_POINTS)):
        forms[folded(character)] += character
    return forms
