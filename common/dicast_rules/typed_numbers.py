"""Numbers as people type them in forms and options, with a decimal point or a decimal comma."""

import math
import re

from dicast.errors import Invalid, quoted

# 1.125 is a decimal, as the pages write it. Nobody ends a decimal with a zero at the third place, as in 1.500.
AMBIGUOUS = re.compile(r"([-+]?[1-9]\d{0,2})(?:,(\d{3})|\.(\d\d0))")
GROUPED = re.compile(r"[-+]?\d{1,3}(?:[,.'’\s]\d{3})+(?:[,.]\d+)?")
MAX_CHARACTERS = 100


def typed_number(text: str, field: str = "", kind: str = "number") -> float:
    """Returns the finite number that the text can only mean, or raises Invalid."""
    text = text.strip()
    if len(text) > MAX_CHARACTERS:
        raise Invalid(f"{quoted(text)} is too long for a number.", field)
    check_unambiguous(text, field)
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise Invalid(f"{quoted(text)} is not a {kind}.", field)
    return number


def check_unambiguous(text: str, field: str = "") -> None:
    """Refuses a number in which a comma or a point may separate thousands."""
    if match := AMBIGUOUS.fullmatch(text):
        digits = match[2] or match[3]
        decimal = f"{match[1]}.{digits}".rstrip("0").removesuffix(".")
        separator = "comma" if match[2] else "point"
        cause = f"{quoted(text)} is ambiguous: its {separator} may separate thousands or decimals."
        raise Invalid(f"{cause} Write {match[1]}{digits} or {decimal}.", field)
    if GROUPED.fullmatch(text) and not re.fullmatch(r"[-+]?\d+[,.]\d+", text):
        raise Invalid(f"{quoted(text)} has separators between its thousands. Write it without them.", field)
