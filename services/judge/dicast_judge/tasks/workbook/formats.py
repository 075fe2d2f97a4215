"""Number formats, which each program spells in its own way."""

import functools
import re

PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|[_*].|(?P<code>\[[^\]]*\]|.)'
)
IN_LETTERS = """kr zł kč ft lei лв р руб грн дин din kn lek fr r rs rp rm s/ bs tl
    aed aud bgn brl cad chf cny czk dkk eur gbp hkd huf inr jpy mxn nok nzd pln ron rub sar sek sgd try uah usd zar"""
CURRENCY = re.compile(rf"[$¢-¥₠-₿฿元円]|(?<![^\W\d])(?:{'|'.join(IN_LETTERS.split())})(?![^\W\d])")


def has_format(code: str, wanted: str) -> bool:
    """Tells whether a cell's format is of the wanted kind, such as "date", or is the wanted format itself."""
    # A percent sign in quotes is only text, and multiplies nothing.
    scales_alike = ("percent" in kinds_of(code)) == ("percent" in kinds_of(wanted))
    return wanted.lower() in kinds_of(code) or (plain(code) == plain(wanted) and scales_alike)


@functools.lru_cache(1024)
def plain(code: str) -> str:
    """Returns the format without quotes, escapes, padding and locales. Only the part for positive numbers counts."""
    parts = (quoted or escaped or currency or other for quoted, escaped, currency, other in PART.findall(code))
    return "".join(parts).partition(";")[0].strip().casefold()


@functools.lru_cache(1024)
def kinds_of(code: str) -> frozenset[str]:
    parts = PART.findall(code)
    codes = "".join(each for *_, each in parts if len(each) == 1 or re.fullmatch(r"(?i)\[[hms]+\]", each))
    codes = codes.lower().replace("general", "")
    is_time = "h" in codes or "s" in codes
    kinds = {
        "percent": "%" in codes,
        "currency": CURRENCY.search(plain(code)) or any(currency for _, _, currency, _ in parts),
        "date": "y" in codes or "d" in codes or ("m" in codes and not is_time),
        "time": is_time,
    }
    return frozenset(kind for kind, applies in kinds.items() if applies)
