"""Finds what is wrong with JSON that protobuf has refused, and says it in the API's own names."""

import json
import textwrap
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from dicast.errors import Invalid, quoted
from dicast_gateway.rest.bindings import is_map

REFUSALS = (json_format.ParseError, OverflowError, SystemError)
"""protobuf lets the last two through from an enum, or a nested name."""
SLICE_ITEMS = 100
TEXT_MESSAGES = {
    "google.protobuf.Timestamp": 'a time such as "2027-03-01T09:00:00Z"',
    "google.protobuf.FieldMask": "a string of field names, with commas between them",
}
"""The messages that JSON writes as a string."""
SCALARS = {
    FieldDescriptor.CPPTYPE_BOOL: "true or false, without quotes",
    FieldDescriptor.CPPTYPE_STRING: "a string",
    FieldDescriptor.CPPTYPE_FLOAT: "a finite number",
    FieldDescriptor.CPPTYPE_DOUBLE: "a finite number",
    FieldDescriptor.CPPTYPE_INT32: "a whole number of 32 bits",
    FieldDescriptor.CPPTYPE_INT64: "a whole number of 64 bits",
    FieldDescriptor.CPPTYPE_UINT32: "a whole number of 32 bits, from 0 up",
    FieldDescriptor.CPPTYPE_UINT64: "a whole number of 64 bits, from 0 up",
}


def field_of(descriptor: Any, name: str, path: str) -> Any:
    """Returns the descriptor of the message's field. `path` is what the caller wrote to reach it."""
    if found := next((field for field in descriptor.fields if name in (field.name, field.json_name)), None):
        return found
    names = ", ".join(field.name for field in descriptor.fields)
    raise Invalid(f"There is no field {quoted(path)}; there are: {names}.")


def raise_first_mistake(fields: dict[str, Any], descriptor: Any, parent: str = "") -> None:
    """Takes the JSON of a message, and the path to it, such as `cases[0]`. It returns if it finds no mistake."""
    prefix = f"{parent}." if parent else ""
    chosen: dict[str, str] = {}
    for name, value in fields.items():
        field = field_of(descriptor, name, prefix + name)
        if value is None:
            continue
        path = prefix + field.name
        if field.containing_oneof:
            if other := chosen.get(field.containing_oneof.name):
                raise Invalid(f"Send `{other}` or `{path}`, not both.", path)
            chosen[field.containing_oneof.name] = path
        check_field(value, field, path)


def check_field(value: object, field: Any, path: str) -> None:
    if is_map(field):
        if not isinstance(value, dict):
            raise mismatch(value, "an object", path)
        for key, item in value.items():
            check_item(key, field.message_type.fields_by_name["key"], path)
            check_item(item, field.message_type.fields_by_name["value"], f"{path}[{quoted(key)}]")
    elif field.is_repeated:
        if not isinstance(value, list):
            raise mismatch(value, "a list", path)
        check_list(value, field, path)
    else:
        check_item(value, field, path)


def check_list(items: list[object], field: Any, path: str) -> None:
    """Passes over each slice that protobuf takes, which is many times quicker than a check of each item."""
    for start in range(0, len(items), SLICE_ITEMS):
        part = items[start : start + SLICE_ITEMS]
        if not is_parsed(part, field):
            for index, item in enumerate(part, start):
                check_item(item, field, f"{path}[{index}]")


def check_item(value: object, field: Any, path: str) -> None:
    """Checks one value, which may be an item of a list or a map."""
    if field.message_type and field.message_type.full_name not in TEXT_MESSAGES:
        if not isinstance(value, dict):
            raise mismatch(value, "an object", path)
        raise_first_mistake(value, field.message_type, path)
        return
    if isinstance(value, str) and has_surrogate(value):
        raise Invalid(f"`{path}` has half of a surrogate pair. Remove it.", path)
    if isinstance(value, str) and field.type == field.TYPE_STRING:
        return
    if value is None or not is_parsed([value] if field.is_repeated else value, field):
        raise mismatch(value, kind_in_words(field), path)


def has_surrogate(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def is_parsed(value: object, field: Any) -> bool:
    message = GetMessageClass(field.containing_type)()
    try:
        json_format.ParseDict({field.name: value}, message)
    except REFUSALS:
        return False
    return True


def kind_in_words(field: Any) -> str:
    if field.message_type:
        return TEXT_MESSAGES[field.message_type.full_name]
    if field.enum_type:
        names = [each.name for each in field.enum_type.values if not each.name.endswith("_UNSPECIFIED")]
        return f"one of {', '.join(names)}"
    if field.type == field.TYPE_BYTES:
        return "a string of base64"
    return SCALARS[field.cpp_type]


def mismatch(value: object, wanted: str, path: str) -> Invalid:
    return Invalid(f"`{path}` must be {wanted}, not {value_in_words(value)}.", path)


def value_in_words(value: object) -> str:
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, str):
        return quoted(value)
    return textwrap.shorten(json.dumps(value), 40, placeholder="so long a number")
