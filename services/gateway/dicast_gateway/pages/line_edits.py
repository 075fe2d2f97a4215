"""Merges two people's changes to one text, line by line or paragraph by paragraph."""

import difflib
import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple


class Edit(NamedTuple):
    """The lines from `start` up to `end` of the original text are replaced by `lines`."""

    start: int
    end: int
    lines: list[str]


class Passage(NamedTuple):
    """A stretch of the merged text. Its two versions differ only where it clashes."""

    mine: list[str]
    theirs: list[str]

    @property
    def clashes(self) -> bool:
        return self.mine != self.theirs


def edits_between(original: str, changed: str) -> list[Edit]:
    """Empty lines alone do not match. The cost can grow with the square of the lines, so a worker calls this."""
    new_lines = changed.split("\n")
    matcher = difflib.SequenceMatcher(lambda line: not line.strip(), original.split("\n"), new_lines)
    return [
        Edit(start, end, new_lines[new_start:new_end])
        for kind, start, end, new_start, new_end in matcher.get_opcodes()
        if kind != "equal"
    ]


def edits_as_json(original: str, changed: str) -> str:
    return json.dumps(edits_between(original, changed))


def paragraph_edits_between(original: str, changed: str) -> list[Edit]:
    """Returns edits that replace whole paragraphs, so no line is taken for an equal one in another paragraph."""
    old = paragraphs_of(original)
    new = paragraphs_of(changed)
    first_lines = [0, *itertools.accumulate(map(len, old))]
    return [
        Edit(first_lines[start], first_lines[end], list(itertools.chain.from_iterable(new[new_start:new_end])))
        for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def paragraphs_of(text: str) -> list[tuple[str, ...]]:
    """Returns the lines of each paragraph, with the empty line that ends it."""
    paragraphs: list[list[str]] = [[]]
    for line in text.split("\n"):
        paragraphs[-1].append(line)
        if not line.strip():
            paragraphs.append([])
    return [tuple(lines) for lines in paragraphs if lines]


def paragraph_edits_as_json(original: str, changed: str) -> str:
    return json.dumps(paragraph_edits_between(original, changed))


def merged_passages(original: str, mine: list[Edit], theirs: list[Edit]) -> list[Passage]:
    lines = original.split("\n")
    passages = []
    done = 0
    for region in regions(mine, theirs):
        untouched = lines[done : region.start]
        passages.append(Passage(untouched, untouched))
        my_lines = applied(lines, region.mine, region.start, region.end)
        their_lines = applied(lines, region.theirs, region.start, region.end)
        if not region.mine:
            my_lines = their_lines
        if not region.theirs:
            their_lines = my_lines
        passages.append(Passage(my_lines, their_lines))
        done = region.end
    passages.append(Passage(lines[done:], lines[done:]))
    return passages


class Region(NamedTuple):
    """Lines of the original text, with all the edits that overlap there."""

    start: int
    end: int
    mine: list[Edit]
    theirs: list[Edit]


def regions(mine: list[Edit], theirs: list[Edit]) -> Iterator[Region]:
    """Edits of neighbouring lines are apart. Two that add lines at the same place overlap."""
    marked = [(edit, True) for edit in mine] + [(edit, False) for edit in theirs]
    region = None
    for edit, is_mine in sorted(marked):
        if region and edit.start >= region.end and (edit.start, edit.end) != (region.start, region.end):
            yield region
            region = None
        region = region or Region(edit.start, edit.end, [], [])
        region = region._replace(end=max(region.end, edit.end))
        if is_mine:
            region.mine.append(edit)
        else:
            region.theirs.append(edit)
    if region:
        yield region


def applied(lines: list[str], edits: list[Edit], start: int, end: int) -> list[str]:
    result = []
    done = start
    for edit in edits:
        result += lines[done : edit.start] + edit.lines
        done = edit.end
    return result + lines[done:end]
