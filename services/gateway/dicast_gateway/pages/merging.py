"""Merges what a person changed in a form with what others have saved since they saw it."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from dicast.errors import Invalid
from dicast.limits import MAX_STATEMENT_BYTES, too_large
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.line_edits import Edit, Passage, merged_passages
from dicast_gateway.workers.jobs import EditKind, Job
from dicast_gateway.workers.pool import Pool

Value = str | int | float | bool | datetime | Sequence[str] | frozenset[str] | None
"""A field's value as its page shows it. A bool is a box, a frozenset several boxes of one name, and None is empty."""
MAX_MERGED_LINES = 20_000


class Clash(NamedTuple):
    names: Sequence[str]
    passages: Sequence[Passage] = ()
    """The whole text, if the field is prose."""


class Clashes(Exception):
    """Someone else changed the same parts. The page shows both versions, and the person chooses."""

    def __init__(self, clashes: Sequence[Clash], present: Mapping[str, Value]) -> None:
        self.clashes = clashes
        self.present = present

    def as_json(self) -> dict[str, Any]:
        clashes = []
        for clash in self.clashes:
            passages = [each._asdict() | {"clashes": each.clashes} for each in clash.passages]
            clashes.append({"names": clash.names, "passages": passages})
        return {"clashes": clashes, "present": {name: as_sent(value) for name, value in self.present.items()}}


def as_sent(value: Value) -> list[str]:
    """Returns what a form sends for a field that shows this value."""
    match value:
        case None:
            return [""]
        case bool():
            return ["yes"] if value else []
        case str():
            return [re.sub(r"\r\n?", "\n", value)]
        case int() | float():
            return [shown_number(value)]
        case datetime():
            return [value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:00.000Z")]
        case frozenset():
            return sorted(value)
    return list(value)


def shown_number(number: float) -> str:
    """Returns every digit, so that a field which is saved unchanged keeps its value."""
    return str(number).removesuffix(".0")


def together_if_switched(
    form: Form, present: Mapping[str, Value], choice: str, dependent: Sequence[str]
) -> list[Sequence[str]]:
    """Returns a `together` for fields that count only under one option of a choice.

    They merge one by one, unless someone has switched the choice: that could silently void the other's change.
    """
    if form.is_changed(choice) or form.seen(choice) != as_sent(present[choice]):
        return [(choice, *dependent)]
    return []


class Merger:
    """Takes the form, and the values that are saved now."""

    def __init__(self, form: Form, present: Mapping[str, Value], workers: Pool, account: str) -> None:
        self._form = form
        self._present = present
        self._workers = workers
        self._account = account

    async def merged(self, prose: Sequence[str], paragraphs: Sequence[str], together: Sequence[Sequence[str]]) -> Form:
        """Returns the form with the merged values, or raises Clashes."""
        values = {name: self._merged_value(name) for name in self._present}
        grouped = {name for names in together for name in names}
        parts = [*together, *([name] for name in self._present if name not in grouped)]
        clashes = []
        for names in filter(self._is_contested, parts):
            if names[0] not in (*prose, *paragraphs):
                clashes.append(Clash(names))
                continue
            passages = await self._passages(names[0], "edits" if names[0] in prose else "paragraph edits")
            values[names[0]] = ["\n".join(line for passage in passages for line in passage.mine)]
            if any(passage.clashes for passage in passages):
                clashes.append(Clash(names, passages))
        if clashes:
            raise Clashes(clashes, self._present)
        return self._form.with_values(values, seen={name: self._theirs(name) for name in self._present})

    def _theirs(self, name: str) -> list[str]:
        return as_sent(self._present[name])

    def _merged_value(self, name: str) -> list[str]:
        if not self._form.is_changed(name):
            return self._theirs(name)
        present = self._present[name]
        if not isinstance(present, frozenset):
            return self._form.texts(name)
        seen = set(self._form.seen(name))
        ticked = set(self._form.texts(name))
        return sorted((present - (seen - ticked)) | (ticked - seen))

    def _is_contested(self, names: Sequence[str]) -> bool:
        """Says whether both changed this part, and to different ends."""
        form = self._form
        if isinstance(self._present[names[0]], frozenset) or not any(map(form.is_changed, names)):
            return False
        theirs = [self._theirs(name) for name in names]
        return theirs != [form.seen(name) for name in names] and theirs != [form.texts(name) for name in names]

    async def _passages(self, name: str, kind: EditKind) -> list[Passage]:
        original = "".join(self._form.seen(name))
        for text in (original, self._form.text(name)):
            if len(text) > MAX_STATEMENT_BYTES:
                raise Invalid(too_large("The text", len(text.encode()), MAX_STATEMENT_BYTES, "a statement"), name)
        mine = await self._edits(kind, original, self._form.text(name))
        theirs = await self._edits(kind, original, "".join(self._theirs(name)))
        return merged_passages(original, mine, theirs)

    async def _edits(self, kind: EditKind, original: str, changed: str) -> list[Edit]:
        """Texts that are too costly to compare count as changed throughout."""
        line_count = original.count("\n") + 1
        if line_count + changed.count("\n") <= MAX_MERGED_LINES:
            answer = await self._workers.html(Job(kind, original, changed), self._account)
            if answer is not None:
                return [Edit(*each) for each in json.loads(answer)]
        return [Edit(0, line_count, changed.split("\n"))]
