"""Checks the texts that people type."""

import re

from dicast.errors import Invalid

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
FIELD_WORDS = {
    "columns": "column's heading",
    "display_name": "full name",
    "filename": "file name",
    "languages": "language",
    "organization": "organisation",
    "query": "search",
    "uses": "function's name",
}
"""What a person calls a text field, where that is not its name in the API."""


def checked_line(text: str, field: str, longest: int) -> str:
    """Returns the text, if it is one line of at most `longest` characters."""
    words = FIELD_WORDS.get(field, field.replace("_", " "))
    if len(text) > longest:
        raise Invalid(f"The {words} has {len(text)} characters, and the limit is {longest}.", field)
    if CONTROL_CHARACTER.search(text):
        raise Invalid(f"The {words} must be one line, without tabs or control characters.", field)
    return text
