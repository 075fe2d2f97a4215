import codecs

from dicast.limits import PREVIEW_BYTES


def preview(content: bytes, limit: int = PREVIEW_BYTES) -> str:
    """The start of any bytes as text, cut at a character boundary."""
    return codecs.utf_8_decode(content[:limit], "replace", len(content) <= limit)[0]
