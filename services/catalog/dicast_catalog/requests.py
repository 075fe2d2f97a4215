"""Checks that requests of every kind share."""

from dicast.errors import Invalid


def checked_line(text: str, field: str, longest: int) -> str:
    if len(text) > longest:
        raise Invalid(f"The {field} has {len(text)} characters, and the limit is {longest}.", field)
    if any(character < " " or "\x7f" <= character <= "\x9f" for character in text):
        raise Invalid(f"The {field} must be one line, without tabs or control characters.", field)
    return text


def checked_request_id(request_id: str) -> str | None:
    return checked_line(request_id, "request_id", 64) or None
