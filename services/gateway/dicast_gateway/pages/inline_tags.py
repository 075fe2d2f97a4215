"""A markdown-it plugin for the only HTML that a statement may have: a bare <br>, and pairs of <sup> or <sub>."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

TAG = re.compile(r"<(?:br ?/?|(?P<closing>/?)(?P<name>sup|sub))>", re.IGNORECASE | re.ASCII)


def inline_tags_plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("html_inline", "inline_tag", inline_tag)
    markdown.core.ruler.after("inline", "pair_tags", pair_tags)


def inline_tag(state: StateInline, silent: bool) -> bool:
    match = TAG.match(state.src, state.pos, state.posMax)
    if not match:
        return False
    if not silent and match["name"]:
        # It stays text unless pair_tags finds its partner. markdown-it joins this type to its neighbours later.
        token = state.push("text_special", "", 0)
        token.content = match[0]
        token.meta = {"tag": match["name"].lower(), "closing": bool(match["closing"])}
    elif not silent:
        state.push("hardbreak", "br", 0)
    state.pos = match.end()
    return True


def pair_tags(state: StateCore) -> None:
    for token in state.tokens:
        pair_within(token.children or [])


def pair_within(tokens: list[Token]) -> None:
    """A pair lies within one paragraph or cell, and within one link or emphasis, so the HTML is always balanced."""
    levels: list[list[Token]] = [[]]
    for token in tokens:
        unclosed = levels[-1]
        if token.nesting == 1:
            levels.append([])
        elif token.nesting == -1:
            levels.pop()
        elif "tag" in token.meta and not token.meta["closing"]:
            unclosed.append(token)
        elif "tag" in token.meta and unclosed and unclosed[-1].meta["tag"] == token.meta["tag"]:
            make_tag(unclosed.pop(), closing=False)
            make_tag(token, closing=True)


def make_tag(token: Token, closing: bool) -> None:
    token.type = "inline_tag"
    token.tag = token.meta["tag"]
    token.nesting = -1 if closing else 1
    token.content = ""
