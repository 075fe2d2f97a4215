"""A route that is quick to pass over. Starlette tries each of the hundreds of routes in turn, for every request."""

import functools

from starlette.routing import Match, Route
from starlette.types import Scope

NO_MATCH: tuple[Match, Scope] = (Match.NONE, {})


class QuickRoute(Route):
    @functools.cached_property
    def _fixed_start(self) -> str:
        return self.path.partition("{")[0]

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["path"].startswith(self._fixed_start):
            return super().matches(scope)
        return NO_MATCH
