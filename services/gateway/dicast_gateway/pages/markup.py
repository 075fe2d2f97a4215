"""Users' Markdown as HTML in which nothing of theirs is markup. Its cost has no bound here: see texts.py."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from dicast_gateway.pages.inline_tags import inline_tags_plugin
from dicast_gateway.pages.maths import maths_plugin


def image(_: Any, tokens: Sequence[Token], index: int, _options: Any, environment: dict[str, str]) -> str:
    """Only the problem's own images are shown. Any other would tell its server who is reading, so it is a link."""
    source = str(tokens[index].attrs["src"])
    description = escape(tokens[index].content)
    if "//" in source:
        return f'<a href="{escape(source)}">{description or escape(source)}</a>'
    return f'<img src="{environment.get("images", "")}/{quote(unquote(source), safe="")}" alt="{description}">'


def tag(renderer: Any, tokens: Sequence[Token], index: int, options: Any, environment: Any) -> str:
    """The page has the only h1, and its security policy allows no style attributes."""
    token = tokens[index]
    if token.tag == "h1":
        token.tag = "h2"
    if style := token.attrs.pop("style", None):
        token.attrs["class"] = str(style).removeprefix("text-align:")
    return str(renderer.renderToken(tokens, index, options, environment))


markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
markdown.use(maths_plugin).use(inline_tags_plugin)
markdown.add_render_rule("image", image)
for rule in ("heading_open", "heading_close", "th_open", "td_open"):
    markdown.add_render_rule(rule, tag)


def rendered(text: str, images: str = "") -> Markup:
    """`images` is the address that the text's images are under."""
    return Markup(markdown.render(text, {"images": images}))
