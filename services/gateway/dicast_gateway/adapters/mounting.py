"""Serves each adapter under its prefix, as an application of its own that words its own refusals."""

import functools
from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from dicast.client import AsyncClient
from dicast.connection import Connection
from dicast.errors import DicastError, Invalid, NotFound, quoted
from dicast_gateway.adapters.contract import Adapter, Handler
from dicast_gateway.admission import Admission
from dicast_gateway.callers import as_caller
from dicast_gateway.rest.routes import GATEWAY_FAILED, HTTP_STATUS, error_headers
from dicast_gateway.routing import QuickRoute


class Adapters:
    """Middleware that takes the requests under an adapter's prefix, and passes on all others."""

    def __init__(self, app: ASGIApp, adapters: Sequence[Adapter], catalog: Connection) -> None:
        self._app = app
        self._mounted = [(adapter, application(adapter, catalog)) for adapter in adapters]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Clients join addresses and paths carelessly, and these APIs' own servers forgive that.
        path = "/" + "/".join(part for part in scope["path"].split("/") if part)
        for adapter, app in self._mounted:
            if f"{path}/".startswith(f"{adapter.prefix}/"):
                await app(with_bearer_token({**scope, "path": path}, adapter), receive, send)
                return
        await self._app(scope, receive, send)


def with_bearer_token(scope: Scope, adapter: Adapter) -> Scope:
    """Returns the request with its token where the rest of the gateway reads it, and with no session cookie.

    These APIs have no defence against requests forged by other sites, so a browser's session must not reach them.
    """
    changed = dict(scope)
    headers = MutableHeaders(scope=changed)
    del headers["cookie"]
    if token := adapter.own_token(headers):
        headers["authorization"] = f"Bearer {token}"
    return changed


def application(adapter: Adapter, catalog: Connection) -> Starlette:
    async def on_error(request: Request, error: Exception) -> Response:
        return refusal(adapter, request, error)

    app = Starlette(
        routes=[route(adapter.prefix, name, handler, catalog) for name, handler in adapter.handlers.items()],
        middleware=[Middleware(Admission, refuse=functools.partial(refusal, adapter))],
        exception_handlers=dict.fromkeys((DicastError, HTTPException, ClientDisconnect, Exception), on_error),
    )
    app.state.catalog = catalog
    app.router.redirect_slashes = False
    return app


def route(prefix: str, name: str, handler: Handler, catalog: Connection) -> Route:
    async def endpoint(request: Request) -> Response:
        return await handler(AsyncClient(as_caller(catalog, request), patience=0), request)

    method, path = name.split()
    return QuickRoute(prefix + path, endpoint, methods=[method])


def refusal(adapter: Adapter, request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error_class = NotFound if error.status_code == 404 else Invalid
        no_route = error_class(f"There is no route {request.method} {quoted(request.scope['path'])}.")
        response = adapter.error_response(no_route, error.status_code)
        response.headers.update(error.headers or {})
        return response
    if not isinstance(error, DicastError):
        error = DicastError(GATEWAY_FAILED)
    response = adapter.error_response(error, HTTP_STATUS.get(error.code, 500))
    response.headers.update(error_headers(error))
    return response
