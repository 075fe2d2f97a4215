"""Puts the gateway together and runs it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from dicast.addresses import GRPC_ADDRESS_PATH
from dicast.connection import GATEWAY_SECRET, Connection
from dicast.errors import DicastError, Invalid, NotFound, quoted
from dicast.limits import size_limits
from dicast.settings import secret_setting, setting
from dicast.tls import own_certificate, service_address
from dicast_gateway.adapters.apis import ADAPTERS
from dicast_gateway.adapters.mounting import Adapters
from dicast_gateway.admission import Admission
from dicast_gateway.clics.routes import clics_routes
from dicast_gateway.connections import BoundedProtocol, close_late, drop_vanished_clients
from dicast_gateway.pages.errors import error_page, is_navigation, rendered_error
from dicast_gateway.pages.routes import page_routes
from dicast_gateway.rest.openapi import openapi_document
from dicast_gateway.rest.routes import GATEWAY_FAILED, error_response, rest_routes
from dicast_gateway.workers.pool import worker_pool
from dicast_server.lifecycle import allow_many_connections, freeze_start_up_objects, switch_threads_often
from dicast_server.monitoring import listen, ready_while

TICKS_A_SECOND = 10


async def serve() -> None:
    address = service_address("CATALOG", "127.0.0.1:8081")
    own = setting("LISTEN", "127.0.0.1:8080")
    certificate, key = own_certificate(own) or (None, None)
    secret = {GATEWAY_SECRET: secret_setting("GATEWAY_SECRET")}
    catalog = Connection(address, "", "The catalog is not answering. Try again in a moment.").with_metadata(secret)
    allow_many_connections()
    switch_threads_often()
    app = application(catalog, setting("PUBLIC_GRPC", address))
    config = uvicorn.Config(
        app,
        http=BoundedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        lifespan="off",
        timeout_graceful_shutdown=1,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )
    server = Server(config)
    freeze_start_up_objects()
    async with worker_pool() as app.state.workers:
        listener = listen(own, "LISTEN")
        drop_vanished_clients(listener)
        running = asyncio.ensure_future(server.serve([listener]))
        try:
            with ready_while(lambda: catalog.unary_unary("/grpc.health.v1.Health/Check")(b"")):
                await asyncio.shield(running)
        finally:
            server.should_exit = True
            await running
            await catalog.close()


class Server(uvicorn.Server):
    def capture_signals(self) -> Any:
        return contextlib.nullcontext()  # dicast_server.lifecycle has them

    async def on_tick(self, counter: int) -> bool:
        if counter % TICKS_A_SECOND == 0:
            close_late(self.server_state.connections)
        return await super().on_tick(counter)


def application(catalog: Connection, public_grpc: str) -> Starlette:
    upload_limit = size_limits().upload_bytes
    routes = [
        *page_routes(catalog, upload_limit),
        Route("/openapi.json", constant(openapi_document())),
        Route(GRPC_ADDRESS_PATH, constant({"address": public_grpc})),
        *clics_routes(catalog),
        *rest_routes(catalog, upload_limit),
    ]
    handlers = dict.fromkeys((DicastError, HTTPException, ClientDisconnect, Exception), on_error)
    middleware = [Middleware(Adapters, ADAPTERS, catalog), Middleware(Admission, refuse=refused_a_turn)]
    app = Starlette(routes=routes, middleware=middleware, exception_handlers=handlers)
    app.state.catalog = catalog
    app.router.redirect_slashes = False
    return app


def constant(content: object) -> Callable[[Request], Awaitable[Response]]:
    response = JSONResponse(content)

    async def endpoint(_: Request) -> Response:
        return response

    return endpoint


def refused_a_turn(request: Request, error: DicastError) -> Response:
    """A request that has no turn may not call the catalog, so its page does not say who is signed in."""
    return rendered_error(request, error, me=None) if is_navigation(request) else error_response(error)


async def on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException) and "text/html" in request.headers.get("accept", ""):
        return await error_page(request, NotFound("There is no page at this address."))
    if isinstance(error, HTTPException):
        error_class = NotFound if error.status_code == 404 else Invalid
        message = f"There is no route {request.method} {quoted(request.scope['path'])}. /openapi.json lists them."
        return error_response(error_class(message), error.status_code, dict(error.headers or {}))
    if not isinstance(error, DicastError):
        error = DicastError(GATEWAY_FAILED)
    return await error_page(request, error) if is_navigation(request) else error_response(error)
