"""Estimates the memory that a serialised message will take, before protobuf parses it in one uninterruptible call.

Two bytes on the wire can be one more item of a list, which takes a hundred times as much in memory.
"""

import asyncio
import functools
from typing import Any

from dicast.errors import Invalid
from dicast.limits import KB, MB

MAX_PARSED_BYTES = 32 * MB
ALWAYS_HARMLESS_BYTES = 2 * KB
BYTES_PER_ITEM = 16
BYTES_PER_FIELD = 8
FIELDS_BETWEEN_PAUSES = 100
VARINT = 0
FIXED_64 = 1
LENGTH_DELIMITED = 2
FIXED_32 = 5


async def parsed_size(data: bytes, message_type: Any) -> int:
    """Takes the message's descriptor. Raises Invalid if the estimate is over the limit."""
    if len(data) <= ALWAYS_HARMLESS_BYTES or not has_lists(message_type):
        return len(data)
    size = len(data)
    position = 0
    fields_seen = 0
    open_messages = [(message_type, len(data))]
    while position < len(data):
        while position >= open_messages[-1][1]:
            open_messages.pop()
        tag, position = read_varint(data, position)
        length, position = read_length(data, position, wire_type=tag & 7)
        field = open_messages[-1][0].fields_by_number.get(tag >> 3)
        size += BYTES_PER_ITEM
        if field and field.message_type and tag & 7 == LENGTH_DELIMITED:
            size += BYTES_PER_FIELD * len(field.message_type.fields)
            open_messages.append((field.message_type, position + length))
        else:
            position += length
        if size > MAX_PARSED_BYTES:
            raise Invalid("The request has more items in its lists than dicast takes at once. Send fewer.")
        fields_seen += 1
        if fields_seen % FIELDS_BETWEEN_PAUSES == 0:
            await asyncio.sleep(0)
    return size


@functools.cache
def has_lists(message_type: Any) -> bool:
    for field in message_type.fields:
        if field.is_repeated or (field.message_type and has_lists(field.message_type)):
            return True
    return False


def read_length(data: bytes, position: int, wire_type: int) -> tuple[int, int]:
    """Returns how many bytes of a field's value are left to read, and where they start."""
    if wire_type == LENGTH_DELIMITED:
        return read_varint(data, position)
    if wire_type == VARINT:
        return 0, read_varint(data, position)[1]
    if wire_type == FIXED_64:
        return 8, position
    if wire_type == FIXED_32:
        return 4, position
    raise malformed()


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """Returns the number, and the position after it."""
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, position + index + 1
    raise malformed()


def malformed() -> Invalid:
    return Invalid("The request is not a message of this method's type. Check the client's protos.")
