r"""Where the formulas of a statement are. The pages draw them, and packages must keep them apart from text.

The marks are ambiguous: a dollar sign may belong to a price, and `\[` is also how Markdown escapes a bracket.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Formula(NamedTuple):
    start: int
    end: int
    latex: str
    display: bool
    """Whether it stands alone on its lines, between marks that ask for a line of its own."""


# The longest first. Codeforces writes three dollar signs for TeX's one.
CLOSERS = {"$$$$$$": "$$$$$$", "$$$": "$$$", "$$": "$$", "$": "$", r"\(": r"\)", r"\[": r"\]"}
DISPLAY_OPENERS = ("$$$$$$", "$$", r"\[")
OPENER = re.compile("|".join(map(re.escape, CLOSERS)))
OPENER_OR_ESCAPE = re.compile(rf"{OPENER.pattern}|\\.")
# No formula holds its own opener, so that a text full of unclosed marks is still read in linear time.
# A backtick starts code, unless it is TeX's quotation mark, as in \text{``yes''}.
BODIES = {
    opener: re.compile(
        rf"((?:(?!{re.escape(opener)}|{re.escape(closer)}|\n\s*\n)(?:\\.|\{{`++|[^\\`]))++){re.escape(closer)}",
        re.DOTALL,
    )
    for opener, closer in CLOSERS.items()
}
LINE_END = re.compile(r"[ \t\r]*+(?:\n|\Z)")
COMMAND = re.compile(r"\\[A-Za-z]")
SIGN = re.compile(r"[\^_=<>{≤≥≠]")
LETTER = re.compile(r"[^\W\d_]")
WORD = re.compile(r"[^\W\d_]{2}")
TWO_WORDS = re.compile(r"[^\W\d_]{2}[,.:;]?\s+[^\W\d_]{2}")


def formula_at(text: str, start: int, end: int) -> Formula | None:
    """Returns the formula that opens at `start` and closes by `end`, if there is one."""
    opener = OPENER.match(text, start, end)
    body = opener and BODIES[opener[0]].match(text, opener.end(), end)
    if not opener or not body or not body[1].strip():
        return None
    before = text[max(0, start - 2) : start]
    after = text[body.end() : body.end() + 2]
    display = opener[0] in DISPLAY_OPENERS and stands_alone(text, start, body.end())
    if opener[0] == "$" and not is_maths_between_dollars(before, body[1], after):
        return None
    if opener[0] == r"\[" and not display and not is_maths_between_brackets(before, body[1]):
        return None
    if opener[0] == r"\(" and is_prose(body[1]):
        return None
    return Formula(start, body.end(), body[1].strip(), display)


def formulas_in(text: str) -> Iterator[Formula]:
    """Yields the formulas of a text that has no code in it."""
    position = 0
    while mark := OPENER_OR_ESCAPE.search(text, position):
        position = mark.end()
        if formula := formula_at(text, mark.start(), len(text)):
            position = formula.end
            yield formula


def stands_alone(text: str, start: int, end: int) -> bool:
    if not LINE_END.match(text, end):
        return False
    line_start = text.rfind("\n", 0, start) + 1
    return not text[line_start:start].strip(" \t>")


def is_maths_between_dollars(before: str, latex: str, after: str) -> bool:
    """Tells `$n$`, `10$^9$` and `$ n + 1 $` from `$1.99 or $0.99`, `5$/6$` and `5 $ or 6 $`."""
    if latex != latex.strip():
        return is_maths_with_spaces(before, latex.strip(), after)
    if before[-1:].isdigit() or after[:1].isdigit():
        return latex.startswith(("^", "_", "\\")) or (len(latex) == 1 and latex.isalpha())
    return True


def is_maths_with_spaces(before: str, latex: str, after: str) -> bool:
    if after[:1].isalnum() or after.startswith("\\"):  # the closer opens another price or formula
        return False
    if COMMAND.search(latex):
        return True
    if SIGN.search(latex):
        return not is_prose(latex)
    follows_amount = before.rstrip()[-1:].isdigit()
    between_amounts = latex[0].isdigit() and after.lstrip()[:1].isdigit()
    if follows_amount or between_amounts:
        return False
    is_call = "(" in latex and not is_prose(latex)
    if WORD.search(latex) and not is_call:
        return False
    return bool(LETTER.search(latex)) or (latex[0].isdigit() and latex[-1].isdigit())


def is_maths_between_brackets(before: str, latex: str) -> bool:
    r"""Tells `\[n\]` from the escaped brackets of `a\[i\]`, `\[1\]`, `\[l, r\]` and `\[$a$, $b$\]`."""
    if before[-1:].isalnum() or before.endswith(("]", "$")) or "$" in latex or r"\_" in latex:
        return False
    if COMMAND.search(latex) or SIGN.search(latex):
        return True
    is_interval = "," in latex or ".." in latex
    return bool(LETTER.search(latex)) and not WORD.search(latex) and not is_interval


def is_prose(latex: str) -> bool:
    return bool(TWO_WORDS.search(latex)) and not COMMAND.search(latex)


def with_pipes_hidden(row: str, stand_in: str) -> str:
    """Returns a table's row with `stand_in` for each bare `|` in a formula, so that it is not split there."""
    pieces = []
    position = 0
    for formula in formulas_in(row):
        pieces.append(row[position : formula.start])
        pieces.append(re.sub(r"(?<!\\)\|", stand_in, row[formula.start : formula.end]))
        position = formula.end
    return "".join(pieces) + row[position:]
