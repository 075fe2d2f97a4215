"""Options that several commands share."""

import re
from typing import Any

import click

from dicast.errors import Invalid
from dicast.limits import MAX_TIME_LIMIT_MS, check_memory_limit, check_time_limit
from dicast_rules.typed_numbers import check_unambiguous, typed_number


class WholeNumber(click.IntRange):
    name = "whole number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Pages and messages write an id as #17."""
        plain: Any = str(value).removeprefix("#")
        check_unambiguous(plain)
        return super().convert(plain, param, ctx)


class DecimalNumber(click.types.FloatParamType):
    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if re.fullmatch(r"[0-9]{1,3}\.[0-9]{3}", str(value)):  # scripts print 1.5 as 1.500, and never 1500
            return float(value)
        return typed_number(str(value), kind=self.name)


DECIMAL = DecimalNumber("number")
SECONDS = DecimalNumber("number of seconds")


def milliseconds(
    _context: click.Context, _parameter: click.Parameter, seconds: float | None, longest_ms: int = MAX_TIME_LIMIT_MS
) -> int | None:
    if seconds is None:
        return None
    if not abs(seconds) < 1e6:
        raise Invalid(f"A time limit is a number of seconds, not {seconds}.")
    milliseconds = round(seconds * 1000)
    check_time_limit(milliseconds, longest_ms)
    return milliseconds


def megabytes(_context: click.Context, _parameter: click.Parameter, value: float | None) -> int | None:
    if value is None:
        return None
    if not value.is_integer():
        raise Invalid(f"A memory limit is a whole number of MB, not {value:g}.")
    check_memory_limit(int(value))
    return int(value)


json_option = click.option("--json", "as_lines", is_flag=True, help="Print one JSON object a line, and nothing else.")
time_limit_option = click.option(
    "--time-limit", "time_limit_ms", type=SECONDS, metavar="S", callback=milliseconds, help="CPU seconds per test."
)
memory_limit_option = click.option(
    "--memory-limit", "memory_limit_mb", type=DECIMAL, metavar="MB", callback=megabytes, help="Memory per test."
)
language_option = click.option("--language", default="", metavar="L", help="By default, the file's suffix selects it.")
