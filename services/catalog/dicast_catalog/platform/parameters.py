"""Named SQL parameters: `$slug` in a query takes the keyword argument `slug`."""

import functools
import re
from collections.abc import Mapping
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
    values: list[object]


@functools.lru_cache(CACHED_QUERIES)
def numbered(query: str) -> NumberedQuery:
    """Replaces each name by a number, which is the same wherever the name occurs."""
    names: list[str] = []

    def replacement(token: re.Match[str]) -> str:
        name = token["name"]
        if not name:
            return token[0]
        if name not in names:
            names.append(name)
        return f"${names.index(name) + 1}"

    text = TOKEN.sub(replacement, query)
    return NumberedQuery(text, tuple(names))


def bind(query: str, parameters: Mapping[str, object]) -> Statement:
    """Returns the statement to send. It ignores names that the query does not use, so that fragments can be shared."""
    text, names = numbered(query)
    try:
        values = [parameters[name] for name in names]
    except KeyError as missing:
        raise TypeError(f"The query has no value for ${missing.args[0]}: {query}") from None
    return Statement(text, values)
