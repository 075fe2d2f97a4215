"""Asking before a change that the catalog refuses until a person has agreed. The catalog names the consequences."""

from collections.abc import Awaitable, Callable

from dicast.errors import NotReady
from dicast_gateway.pages.visit import Visit
from dicast_rules.contests import ONLY_IF_REVERSIBLE


async def asking_if_refused[Result](
    visit: Visit, attempt: Callable[[str], Awaitable[Result]], *, field: str, question: str
) -> Result:
    """Makes a change. If a refusal names `field`, the person is shown it with the question, and may agree to it.

    `attempt` is given the refusal that was agreed to, which is empty at first.
    """
    agreed = ""
    while True:
        try:
            return await attempt(agreed)
        except NotReady as refusal:
            if refusal.field != field or str(refusal) == agreed:
                raise
            visit.confirm(f"{refusal}\n\n{question}")
            agreed = str(refusal)


async def after_asking[Result](visit: Visit, change: Callable[..., Awaitable[Result]]) -> Result:
    """Makes a change to a contest, which is a client's method that still lacks `only_if_reversible`."""

    async def attempt(agreed: str) -> Result:
        return await change(only_if_reversible=True, agreed_consequences=agreed)

    return await asking_if_refused(visit, attempt, field=ONLY_IF_REVERSIBLE, question="That cannot be undone. Go on?")
