"""The headers by which a change is made once, however often it is sent."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from dicast.connection import Connection

REQUEST_ID = "dicast-request-id"
REQUEST_STEP = "dicast-request-step"
"""How many calls of the same method have succeeded under the id before this one. By default, none."""


class StepCounter:
    """Generated stubs take it for a channel. It numbers the calls of each method, so that none looks like a repeat."""

    def __init__(self, connection: Connection, succeeded: Counter[str]) -> None:
        self._connection = connection
        self._succeeded = succeeded
        self.unary_stream = connection.unary_stream

    def unary_unary(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        return self._counted(Connection.unary_unary, path, codecs)

    def stream_unary(self, path: str, **codecs: Any) -> Callable[[Any], Any]:
        return self._counted(Connection.stream_unary, path, codecs)

    def _counted(self, method_of: Callable[..., Any], path: str, codecs: dict[str, Any]) -> Callable[[Any], Any]:
        async def call(request: Any) -> Any:
            connection = self._connection.with_metadata({REQUEST_STEP: str(self._succeeded[path])})
            response = await method_of(connection, path, **codecs)(request)
            self._succeeded[path] += 1
            return response

        return call
