"""The options that say how outputs are compared."""

import functools
from collections.abc import Callable
from typing import Any, Literal

import click

from dicast.errors import Invalid
from dicast.v1.program_pb2 import TokenRule
from dicast_cli.options import DECIMAL


def token_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options of comparing word by word, and passes them as one `token_rule`."""

    @click.option("--ignore-case", is_flag=True, help="Yes equals YES.")
    @click.option("--exact-spaces", is_flag=True, help="The white space must be equal too.")
    @click.option("--tolerance", type=DECIMAL, metavar="E", help="Both of the next two.")
    @click.option("--absolute-tolerance", type=DECIMAL, metavar="E", help="Numbers may be this far off.")
    @click.option("--relative-tolerance", type=DECIMAL, metavar="E", help="Or this share of their size.")
    @functools.wraps(command)
    def run(
        ignore_case: bool,
        exact_spaces: bool,
        tolerance: float | None,
        absolute_tolerance: float | None,
        relative_tolerance: float | None,
        **options: Any,
    ) -> Any:
        rule = TokenRule(
            ignore_case=ignore_case,
            exact_spaces=exact_spaces,
            absolute_tolerance=tolerance if absolute_tolerance is None else absolute_tolerance,
            relative_tolerance=tolerance if relative_tolerance is None else relative_tolerance,
        )
        return command(token_rule=rule, **options)

    return run


def chosen_comparison(how: str | None, rule: TokenRule) -> TokenRule | Literal["lines"]:
    """`how` is "lines" or "tokens". Without it, tokens are compared if any of their options was given."""
    has_options = bool(rule.ListFields())
    if how == "lines" and has_options:
        raise Invalid("Those options are for comparing tokens.")
    return rule if how == "tokens" or has_options else "lines"
