import codecs


def foreign_line_end(content: bytes) -> bytes:
    """CRLF if the text has any; CR if that ends all its lines, as on an old Mac; else empty: a CR is then content."""
    if b"\r" not in content:
        return b""
    if b"\r\n" in content:
        return b"\r\n"
    return b"\r" if b"\n" not in content and (content.endswith(b"\r") or content.count(b"\r") > 1) else b""


def as_tests_are_stored(content: bytes) -> bytes:
    """With LF, and without a byte-order mark."""
    if line_end := foreign_line_end(content):
        content = content.replace(line_end, b"\n")
    return content.removeprefix(codecs.BOM_UTF8)
