"""Asking a juror before a change to a contest that cannot be undone. The catalog names the consequences."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from dicast.errors import NotReady
from dicast_gateway.pages.visit import Visit
from dicast_rules.contests import ONLY_IF_REVERSIBLE

Result = TypeVar("Result")


async def after_asking(visit: Visit, change: Callable[..., Awaitable[Result]]) -> Result:
    """Makes a change, which is a client's method that still lacks `only_if_reversible`."""
    try:
        return await change(only_if_reversible=True)
    except NotReady as refusal:
        if refusal.field != ONLY_IF_REVERSIBLE:
            raise
        visit.confirm(f"{refusal}\n\nThat cannot be undone. Go on?")
    return await change()
