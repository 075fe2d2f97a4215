def foreign_line_end(content: bytes) -> bytes:
    """CRLF if the text has any; CR if that ends all its lines, as on an old Mac; else empty. Any other CR is content."""
    if b"\r" not in content:
        return b""
    if b"\r\n" in content:
        return b"\r\n"
    return b"\r" if b"\n" not in content and (content.endswith(b"\r") or content.count(b"\r") > 1) else b""
