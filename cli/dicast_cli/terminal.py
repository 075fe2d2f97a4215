"""What commands print. Users' text never reaches the terminal as control characters."""

import contextlib
import json
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import click
lazy import wcwidth

CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Styled(str):
    """Text that is already safe, with its colour."""


def safe(text: object) -> str:
    if isinstance(text, Styled):
        return text
    return CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> Styled:
    if os.environ.get("NO_COLOR"):
        return Styled(safe(text))
    return Styled(click.style(safe(text), fg=colour, bold=bold or None, dim=dim or None))


def say(*parts: object, aside: bool = False) -> None:
    """An aside goes to standard error."""
    click.echo(" ".join(map(safe, parts)), err=aside)


def say_block(label: str, text: str) -> None:
    say(styled(label, bold=True))
    say(textwrap.indent(text.removesuffix("\n"), "  ", lambda _: True) if text else styled("  (empty)", dim=True))


def complain(message: str) -> None:
    say(styled("Error:", "red", bold=True), message, aside=True)


def say_json(fields: dict[str, Any]) -> None:
    click.echo(json.dumps(fields))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """A heading that starts with `>` has its column aligned to the right."""
    cells = [[styled(name.lstrip(">"), dim=True) for name in header], *rows]
    texts = [[safe(cell).replace("\n", "\\n").replace("\t", " ") for cell in row] for row in cells]
    lengths = [[width_of(text) for text in row] for row in texts]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    lines = []
    for row, row_lengths in zip(texts, lengths, strict=True):
        padded = []
        for name, width, text, length in zip(header, widths, row, row_lengths, strict=True):
            padding = " " * (width - length)
            padded.append(padding + text if name.startswith(">") else text + padding)
        lines.append(indent + "  ".join(padded).rstrip())
    click.echo("\n".join(lines))


def width_of(text: str) -> int:
    """Returns how many columns of a terminal the text takes."""
    plain = click.unstyle(text)
    if plain.isascii():
        return len(plain)
    return wcwidth.width(plain)


@contextlib.contextmanager
def if_interrupted(words: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"\n{words}", aside=True)
        raise click.Abort from None


@contextlib.contextmanager
def progress_bar(label: str, total: int, hidden: bool) -> Iterator[Callable[..., None]]:
    """Gives a function to call with how much is done and, if there is one, a remark."""
    if hidden or not sys.stderr.isatty():
        yield lambda *_: None
        return
    shown: dict[str, Any] = {"show_pos": True, "show_eta": False, "item_show_func": lambda x: x, "update_min_steps": 0}
    with click.progressbar(length=total, label=safe(label), file=sys.stderr, **shown) as bar:
        yield lambda done, remark="": bar.update(done - bar.pos, remark)
    click.echo("\x1b[A\x1b[2K", nl=False, err=True)  # the outcome takes the bar's place
