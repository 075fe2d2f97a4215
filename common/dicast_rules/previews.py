"""The start of a file, for showing."""

import codecs

from dicast.limits import PREVIEW_BYTES


def preview(content: bytes, limit: int = PREVIEW_BYTES) -> str:
    """Returns the start of any bytes as text, cut at a character boundary."""
    is_whole = len(content) <= limit
    text, _ = codecs.utf_8_decode(content[:limit], "replace", is_whole)
    return text
