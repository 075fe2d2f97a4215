"""Named SQL parameters: `$slug` in a query takes the keyword argument `slug`."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

CACHED_QUERIES = 1000
# Strings and comments are matched too, so that a dollar sign inside one is left alone.
TOKEN = re.compile(r"'[^']*'|--.*|\$(?P<name>[a-z_][a-z0-9_]*)")


class NumberedQuery(NamedTuple):
    """A query as PostgreSQL takes it, with `$1`, `$2` and so on."""

    text: str
    names: tuple[str, ...]
    """The names that were replaced, in the order of their numbers."""


class Statement(NamedTuple):
    """A numbered query with its values."""

    text: str
    values: tuple[object, ...]


@functools.lru_cache(CACHED_QUERIES)
def numbered(query: str, positional_count: int) -> NumberedQuery:
    """Gives each name a number, after those of the positional parameters."""
    names: list[str] = []

    def replacement(token: re.Match[str]) -> str:
        name = token["name"]
        if not name:
            return token[0]
        if name not in names:
            names.append(name)
        return f"${positional_count + names.index(name) + 1}"

    text = TOKEN.sub(replacement, query)
    return NumberedQuery(text, tuple(names))


def bind(query: str, positional: Sequence[object], named: Mapping[str, object]) -> Statement:
    """Returns the statement to send. It ignores names that the query does not use, so that fragments can be shared."""
    text, names = numbered(query, len(positional))
    try:
        values = [named[name] for name in names]
    except KeyError as missing:
        raise TypeError(f"The query has no value for ${missing.args[0]}: {query}") from None
    return Statement(text, (*positional, *values))
