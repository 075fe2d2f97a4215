"""Parses a JSON body, within bounds on what it may hold."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from dicast.errors import Invalid
from dicast.limits import MB, size_in_words

MAX_MARKS = 250_000
"""Enough for rules at their limit, which are the most that a request can hold."""
MAX_TEXT_CHARACTERS = 2 * MB
LARGE_BYTES = MB


def parsed_json(body: bytes) -> Any:
    """Returns the body's value. Give that to `check_texts` before protobuf parses it."""
    try:
        if (encoding := json.detect_encoding(body)) != "utf-8":
            body = body.decode(encoding).encode()
        check_structure(body)
        if len(body) <= LARGE_BYTES:
            return json.loads(body or b"{}")
        # The json module words its errors better, but first copies the body into a str of up to four times its size.
        return msgspec.json.decode(body)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise Invalid(f"The body is not JSON ({error}). Send a JSON object, or a form with `curl -F`.") from None


def check_structure(body: bytes) -> None:
    """Each value will take some fifty times its bytes in memory."""
    if count_of_marks(body) <= MAX_MARKS:
        return
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    # A string follows a mark or a key, so there can be only two for each mark.
    if unescaped.count(b'"') > 4 * MAX_MARKS or count_of_marks(without_strings(unescaped)) > MAX_MARKS:
        raise Invalid(f"The JSON has more than {MAX_MARKS:,} objects, lists and commas. Send fewer items at a time.")


def without_strings(unescaped: bytes) -> bytes:
    return b"".join(unescaped.split(b'"')[::2])


def count_of_marks(text: bytes) -> int:
    return text.count(b"{") + text.count(b"[") + text.count(b",")


def texts_in(value: object) -> Iterator[str]:
    """Yields every key and string, except the content of files."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield name
            if name != "content":
                yield from texts_in(item)


def check_texts(parsed: object) -> None:
    try:
        for text in texts_in(parsed):
            check_text(text)
    except RecursionError:
        raise Invalid("The JSON is nested too deeply.") from None


def check_text(text: str, field: str = "") -> None:
    """protobuf searches each text with a regular expression, during which no other request is served."""
    if len(text) > MAX_TEXT_CHARACTERS:
        limit = size_in_words(MAX_TEXT_CHARACTERS)
        raise Invalid(f"The request has a text of over {limit}, which is more than any field takes.", field)
