"""What a test file must be: UTF-8 without NUL bytes."""

import codecs
import re

from dicast.errors import Invalid
from dicast_rules.line_ends import as_tests_are_stored, foreign_line_end

# UTF-16 without a byte-order mark: every other byte of ASCII text is NUL.
BARE_UTF16 = re.compile(rb"(?:[^\0]\0)+|(?:\0[^\0])+")
SAVE_AS_UTF8 = "Save it as UTF-8 (in Notepad: File, Save as, Encoding; in PowerShell: Set-Content -Encoding utf8)."


def clean_text(content: bytes, keep_line_endings: bool) -> tuple[bytes, list[str]]:
    """Returns the bytes to store, and notes on them. An error's message goes after the file's name."""
    check_text(content)
    notes = []
    if line_end := foreign_line_end(content):
        name = "CR" if line_end == b"\r" else "CRLF"
        notes.append(f"{name} kept" if keep_line_endings else f"{name} converted")
    if content.startswith(codecs.BOM_UTF8):
        notes.append("Byte-order mark kept" if keep_line_endings else "Byte-order mark removed")
    if notes and not keep_line_endings:
        content = as_tests_are_stored(content)
    return content, notes


def check_text(content: bytes) -> None:
    if content.isascii() and b"\0" not in content:
        return
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or BARE_UTF16.fullmatch(content[:64]):
        raise Invalid(f"is UTF-16. {SAVE_AS_UTF8}")
    try:
        content.decode()
    except UnicodeDecodeError as error:
        raise Invalid(f"is not UTF-8 on line {line_at(content, error.start)}. {SAVE_AS_UTF8}") from None
    if b"\0" in content:
        raise Invalid(f"has a NUL byte on line {line_at(content, content.index(0))}. Tests must be plain text.")


def line_at(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1
