"""Reads untrusted YAML. Every value is kept as it is written, so `no`, `010` and `1e-6` stay what they are."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from dicast.errors import quoted
from dicast_testfiles.packages.findings import Findings, Refused
from dicast_testfiles.packages.package import well_formed

MAX_DEPTH = 20
MAX_EXPANDED = 1_000_000
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Fields:
    """A map, whose getters refuse a value of the wrong kind. A key without a value counts as absent."""

    def __init__(self, path: str, values: Any, above: str = "") -> None:
        if not isinstance(values, dict | None):
            subject = f"{quoted(path)}: {quoted(above.rstrip('.'))}" if above else quoted(path)
            raise Refused(f"{subject} must be a map, with lines such as `key: value`.")
        self.path = path
        self._above = above
        self.values: dict[str, Any] = {key: value for key, value in (values or {}).items() if value is not None}

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def wrong(self, key: str, expected: str) -> Refused:
        return Refused(f"{quoted(self.path)}: {quoted(self._above + key)} must be {expected}.")

    def part(self, key: str) -> Fields:
        return Fields(self.path, self.values.get(key), f"{self._above}{key}.")

    def text(self, key: str, default: str = "") -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str):
            raise self.wrong(key, "a single value")
        return value

    def choice(self, key: str, *choices: str) -> str:
        """Returns the key's value, which must be one of the choices. The first is the default."""
        if (value := self.text(key, choices[0])) not in choices:
            raise self.wrong(key, f"one of {', '.join(choices)}")
        return value

    def is_true(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on")

    def number(self, key: str, default: float, least: float = 0) -> float:
        if key not in self:
            return default
        value = number_in(self.text(key))
        if not least <= value <= 1e9:
            raise self.wrong(key, f"a number from {least:g} to 1,000,000,000")
        return value

    def words(self, key: str) -> list[str]:
        """Returns the key's list, or its text split at spaces."""
        value = self.values.get(key, [])
        if isinstance(value, str):
            return value.split()
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            raise self.wrong(key, "a list of single values")
        return value

    def leave_out_others(self, findings: Findings, used: Iterable[str]) -> None:
        if others := sorted(self.values.keys() - set(used)):
            findings.leave_out([self._above + key for key in others], f"dicast does not use this in {name_for(self)}")


def name_for(fields: Fields) -> str:
    return fields.path.rpartition("/")[2]


def number_in(text: str) -> float:
    """Returns the text's number, or else NaN, which is in no range."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def parse_yaml(path: str, text: str) -> Fields:
    try:
        events = yaml.parse(text, LOADER)
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        return Fields(path, Builder(path, events).value(first, 0) if first else None)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 1}" if mark else ""
        raise Refused(f"{quoted(path)} is not valid YAML{where}. Correct it.") from None


class Builder:
    """Builds values from YAML events. It counts what aliases stand for, since a few lines can stand for gigabytes."""

    def __init__(self, path: str, events: Iterator[yaml.Event]) -> None:
        self._path = path
        self._events = events
        self._size = 0
        self._anchors: dict[str, tuple[Any, int]] = {}

    def value(self, event: Any, depth: int) -> Any:
        before = self._size
        if depth > MAX_DEPTH or before > MAX_EXPANDED:
            raise Refused(f"{quoted(self._path)} is nested too deeply, or its aliases repeat too much. Simplify it.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise yaml.YAMLError
            value, size = self._anchors[event.anchor]
            self._size += size
            return value
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = None if not event.style and event.value in ("", "~", "null") else well_formed(event.value)
        else:
            items = []
            while not isinstance(inner := next(self._events), yaml.CollectionEndEvent):
                items.append(self.value(inner, depth + 1))
            value = items if isinstance(event, yaml.SequenceStartEvent) else mapping_of(items)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value


def mapping_of(items: list[Any]) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in items[::2]):
        raise yaml.YAMLError
    mapping = dict(zip(items[::2], items[1::2], strict=True))
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            mapping = other | mapping
    return mapping
