"""A markdown-it plugin for formulas: in a line, as a block, and in the cells of a table."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from dicast_gateway.pages.mathml import formula
from dicast_rules.formulas import CLOSERS, DISPLAY_OPENERS, OPENER, formula_at, with_pipes_hidden

HIDDEN_PIPE = "\0"
"""markdown-it has replaced every NUL of the text before this one is used."""
DELIMITER_ROW = re.compile(r"[\s>]*+(\|?[ \t]*+:?-[-:| \t]*+)")
BARE_PIPE = re.compile(r"(?<!\\)\|")


def maths_plugin(markdown: MarkdownIt) -> None:
    markdown.core.ruler.before("block", "hide_pipes", hide_pipes)
    markdown.core.ruler.after("block", "restore_pipes", restore_pipes)
    markdown.block.ruler.before("table", "display_maths", block_formula, {"alt": ["paragraph"]})
    markdown.inline.ruler.before("escape", "maths", inline_formula)
    markdown.add_render_rule("maths", render_formula)


def render_formula(_renderer: Any, tokens: Sequence[Token], index: int, _options: Any, _environment: Any) -> str:
    return formula(tokens[index].content, tokens[index].meta["display"])


def inline_formula(state: StateInline, silent: bool) -> bool:
    opener = OPENER.match(state.src, state.pos, state.posMax)
    if not opener:
        return False
    if found := formula_at(state.src, state.pos, state.posMax):
        if not silent:
            token = state.push("maths", "math", 0)
            token.content = found.latex
            token.meta["display"] = found.display
        state.pos = found.end
        return True
    if not opener[0].startswith("$"):
        return False
    # All of the signs are text, or the last of them would open a formula of its own.
    if not silent:
        state.pending += opener[0]
    state.pos = opener.end()
    return True


def block_formula(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Reads a formula of several lines, which may be blank or look like Markdown, as `- b` and `=` do."""
    opener = OPENER.match(state.src, state.bMarks[first] + state.tShift[first])
    if not opener or opener[0] not in DISPLAY_OPENERS or state.is_code_block(first):
        return False
    closer = CLOSERS[opener[0]]
    if closer in state.src[opener.end() : state.eMarks[first]]:
        return False
    if silent and not state.src[opener.end() : state.eMarks[first]].strip() and closes_paragraph(state, first, closer):
        return False
    for last in range(first + 1, end):
        line = state.src[state.bMarks[last] : state.eMarks[last]].rstrip()
        if opener[0] in line or closer in line or "`" in line:
            break
    else:
        return False
    text = state.getLines(first, last + 1, state.blkIndent, False).strip()
    latex = text[len(opener[0]) : -len(closer)]
    if not line.endswith(closer) or closer in latex:
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content = latex.strip()
        token.meta["display"] = True
        state.line = last + 1
    return True


def closes_paragraph(state: StateBlock, line: int, closer: str) -> bool:
    """Says whether a mark on a line of its own closes a formula that opens in the middle of the paragraph."""
    first = line
    while first > state.line and not state.isEmpty(first - 1):
        first -= 1
    return state.src.count(closer, state.bMarks[first], state.bMarks[line]) % 2 == 1


def hide_pipes(state: StateCore) -> None:
    """A table's row is split before its formulas are read. One that fits as it is may hold prices, and stays."""
    lines = state.src.split("\n")
    columns = 0
    for number, line in enumerate(lines):
        if number + 1 < len(lines) and (delimiters := DELIMITER_ROW.fullmatch(lines[number + 1])):
            columns = cell_count(delimiters[1]) if "|" in delimiters[1] else 0
        if not line.strip():
            columns = 0
        if columns and cell_count(line.lstrip("> \t")) > columns:
            lines[number] = with_pipes_hidden(line, HIDDEN_PIPE)
    state.src = "\n".join(lines)


def cell_count(row: str) -> int:
    return len(BARE_PIPE.split(row.strip().removeprefix("|").removesuffix("|")))


def restore_pipes(state: StateCore) -> None:
    for token in state.tokens:
        token.content = token.content.replace(HIDDEN_PIPE, "|")
