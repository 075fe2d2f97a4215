"""The options for the plain settings of a version, made from their table."""

from collections.abc import Callable
from typing import Any

import click

from dicast_cli.options import WholeNumber
from dicast_rules.versions.fields import SETTINGS, Number, Setting, Switch

Command = Callable[..., Any]


def setting_options(command: Command) -> Command:
    """Adds an option for each setting. The command gets its value under the name of the field, or None."""
    for setting in reversed(SETTINGS):  # the option that is added last is listed first
        command = option_for(setting)(command)
    return command


def option_for(setting: Setting) -> Callable[[Command], Command]:
    flag = "--" + setting.words.replace(" ", "-")
    if isinstance(setting, Switch):
        return click.option(f"{flag}/--{setting.opposite}", setting.field, default=None, help=setting.help)
    if isinstance(setting, Number):
        number = WholeNumber(0, setting.highest)
        return click.option(flag, setting.field, type=number, metavar=setting.unit.upper(), help=setting.help)
    return click.option(flag, setting.field, help=setting.help)
