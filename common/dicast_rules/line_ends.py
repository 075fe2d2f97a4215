"""The line ends of test files."""

import codecs
import re

LINE_END = re.compile(rb"\r\n|\r|\n")


def foreign_line_end(content: bytes) -> bytes:
    """Returns CRLF if the text has any, or CR if that ends all its lines, as on an old Mac.

    Otherwise it returns nothing, and a CR in the text is content.
    """
    if b"\r" not in content:
        return b""
    if b"\r\n" in content:
        return b"\r\n"
    if b"\n" not in content and (content.endswith(b"\r") or content.count(b"\r") > 1):
        return b"\r"
    return b""


def as_tests_are_stored(content: bytes) -> bytes:
    """Returns the text with LF, and without a byte-order mark."""
    if line_end := foreign_line_end(content):
        content = content.replace(line_end, b"\n")
    return content.removeprefix(codecs.BOM_UTF8)


def with_line_ends_of(original: bytes, edited: bytes) -> bytes:
    """Returns a text that was edited in a browser, which gives LF for every line end, with the original's line ends.

    Lines that were added end as most of the original's do.
    """
    if b"\r" not in original:
        return edited
    ends = LINE_END.findall(original)
    lines = edited.split(b"\n")
    added = len(lines) - 1 - len(ends)
    pairs = list(zip(LINE_END.split(original), lines, strict=False))
    first_change = next((index for index, (old, new) in enumerate(pairs) if old != new), len(pairs) - 1)
    if added >= 0:
        usual = max((b"\r\n", b"\n", b"\r"), key=ends.count)
        ends[first_change:first_change] = [usual] * added
    else:
        del ends[first_change : first_change - added]
    return b"".join(line + end for line, end in zip(lines, [*ends, b""], strict=True))
