"""Asking a juror at a terminal before a change that cannot be undone. Scripts are asked nothing."""

import sys
from collections.abc import Callable

import click

from dicast.errors import Conflict, NotReady
from dicast_cli.calls import Reply
from dicast_cli.terminal import say
from dicast_rules.contests import ONLY_IF_REVERSIBLE

yes_option = click.option("--yes", is_flag=True, help="Do not ask before a change that cannot be undone.")


def can_ask(reply: Reply) -> bool:
    return not reply.as_lines and sys.stdin.isatty() and sys.stderr.isatty()


def after_asking[Result](reply: Reply, yes: bool, change: Callable[..., Result]) -> Result:
    """Makes a change, which is a client's method that still lacks `only_if_reversible`."""
    if yes or not can_ask(reply):
        return change()
    agreed = ""
    while True:
        try:
            return change(only_if_reversible=True, agreed_consequences=agreed)
        except NotReady as refusal:
            if refusal.field != ONLY_IF_REVERSIBLE or str(refusal) == agreed:
                raise
            say(refusal, aside=True)
            click.confirm("That cannot be undone. Go on?", abort=True, err=True)
            agreed = str(refusal)


def confirm_replacing(reply: Reply, theirs: str) -> None:
    """Goes on only if the juror, shown what another has written, chooses to replace it."""
    if not can_ask(reply):
        raise Conflict(f"{theirs} To replace that, add --replace.")
    say(theirs, aside=True)
    click.confirm("Replace that with yours?", abort=True, err=True)
