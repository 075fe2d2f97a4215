"""The public API as data: its services, and its messages as JSON."""

import base64
import functools
import importlib
import math
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, FieldDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from dicast import v1

Encoder = Callable[[Any], Any]


def public_services() -> list[ServiceDescriptor]:
    names = [module.name for module in pkgutil.iter_modules(v1.__path__) if module.name.endswith("_pb2")]
    files = [importlib.import_module(f"dicast.v1.{name}").DESCRIPTOR for name in names]
    return [service for file in files for service in file.services_by_name.values()]


class JsonLayout(NamedTuple):
    """How one type of message becomes JSON."""

    fields: dict[FieldDescriptor, tuple[str, Encoder]]
    """Each field's name, and what encodes its value."""
    zeros: list[tuple[str, Encoder, object]]
    """The same, with the zero value, for the fields that are shown even when they are not set."""


def as_json(message: Message) -> dict[str, Any]:
    """Returns protobuf's JSON mapping, with the protos' own field names, and with zero values present.

    `json_format` gives the same, but works out each field's encoding anew for every message, which is most of its time.
    """
    layout = layout_of(message.DESCRIPTOR)
    encoded = {}
    for field, value in message.ListFields():
        name, encode = layout.fields[field]
        encoded[name] = encode(value)
    for name, encode, zero in layout.zeros:
        if name not in encoded:
            encoded[name] = encode(zero)
    return encoded


@functools.cache
def layout_of(descriptor: Descriptor) -> JsonLayout:
    layout = JsonLayout(fields={}, zeros=[])
    for field in descriptor.fields:
        encode = encoder_of(field)
        if field.is_repeated:
            encode = functools.partial(encode_each, encode)
        layout.fields[field] = (field.name, encode)
        if not field.has_presence:
            layout.zeros.append((field.name, encode, field.default_value))
    return layout


def encoder_of(field: FieldDescriptor) -> Encoder:
    """Returns what encodes one value of the field. The API has no maps and no 32-bit floats."""
    if field.message_type:
        is_well_known = field.message_type.file.package == "google.protobuf"
        return json_format.MessageToDict if is_well_known else as_json
    if field.enum_type:
        names = {number: value.name for number, value in field.enum_type.values_by_number.items()}
        return lambda number: names.get(number, number)  # a newer server may send a number that has no name here
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda content: base64.b64encode(content).decode()
    if field.cpp_type in (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64):
        return str
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        return encode_double
    return lambda value: value


def encode_each(encode: Encoder, values: Any) -> list[Any]:
    return [encode(value) for value in values]


def encode_double(value: float) -> float | str:
    if math.isfinite(value):
        return value
    if math.isnan(value):
        return "NaN"
    return "Infinity" if value > 0 else "-Infinity"
