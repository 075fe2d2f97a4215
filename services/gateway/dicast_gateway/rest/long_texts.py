"""Fills the requests whose texts may be megabytes long, which protobuf's own parser would take too long over."""

import base64
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from dicast.limits import KB
from dicast_gateway.rest.bindings import is_map

LONG_CHARACTERS = 64 * KB
Path = tuple[str | int, ...]


class JsonText(NamedTuple):
    """A string in parsed JSON that is meant for a field of text or bytes."""

    holder: dict[str, Any]
    key: str
    field: Any
    """The field's descriptor."""
    parents: Path
    """The names and indexes that lead from the request to the field's message."""

    @property
    def value(self) -> str:
        value: str = self.holder[self.key]
        return value

    @property
    def field_path(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in (*self.parents, self.field.name))
        return "".join(steps).removeprefix(".")


class LongText(NamedTuple):
    parents: Path
    name: str
    value: str | bytes


def json_texts(fields: object, descriptor: Any, parents: Path = ()) -> Iterator[JsonText]:
    """Yields the texts at any depth, except in lists of texts and in maps. It passes over what does not fit."""
    if not isinstance(fields, dict):
        return
    for key, value in fields.items():
        field = descriptor.fields_by_name.get(key) or descriptor.fields_by_camelcase_name.get(key)
        if not field or is_map(field):
            continue
        if field.message_type and field.is_repeated and isinstance(value, list):
            for index, item in enumerate(value):
                yield from json_texts(item, field.message_type, (*parents, field.name, index))
        elif field.message_type and not field.is_repeated:
            yield from json_texts(value, field.message_type, (*parents, field.name))
        elif field.type in (field.TYPE_STRING, field.TYPE_BYTES) and not field.is_repeated and isinstance(value, str):
            yield JsonText(fields, key, field, parents)


def take_out(text: JsonText) -> LongText:
    """Returns the text as its field will have it, and leaves an empty one in the JSON."""
    value: str | bytes = text.value
    if text.field.type == text.field.TYPE_BYTES:
        value = base64.urlsafe_b64decode(f"{text.value}==")  # which also takes the usual alphabet, and spare padding
    text.holder[text.key] = ""
    return LongText(text.parents, text.field.name, value)


def put_back(text: LongText, request: Message) -> None:
    message: Any = request
    for step in text.parents:
        message = message[step] if isinstance(step, int) else getattr(message, step)
    setattr(message, text.name, text.value)
