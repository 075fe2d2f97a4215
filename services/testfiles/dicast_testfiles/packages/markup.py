"""Pieces of Markdown."""

import re


def escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<$~]|&(?=#|\w{1,32};))", r"\\\1", text)


def fence_for(text: str, least: int) -> str:
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest_run + 1)


def code_block(text: str) -> str:
    fence = fence_for(text, 3)
    lines = text.removesuffix("\n")
    return f"{fence}\n{lines}\n{fence}"


def code_span(text: str) -> str:
    if not text:
        return ""
    fence = fence_for(text, 1)
    padding = " " if text.startswith("`") or text.endswith("`") else ""
    return f"{fence}{padding}{text}{padding}{fence}"
