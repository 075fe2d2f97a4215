"""One route per RPC: decodes the request, passes on its token, and encodes the answer."""

import contextlib
import json
import math
from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any
from urllib.parse import quote

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from dicast import uploads
from dicast.api import as_json
from dicast.client import AsyncClient
from dicast.connection import Connection
from dicast.errors import DicastError, TooMuch, Unauthenticated
from dicast.request_ids import REQUEST_ID, REQUEST_STEP
from dicast.v1.execution_pb2 import ExecuteRequest, Execution, GetExecutionRequest
from dicast.v1.files_pb2 import File
from dicast_gateway import executing
from dicast_gateway.admission import DOWNLOADS, VERDICT_WAITS, switch_queue
from dicast_gateway.bodies import is_small
from dicast_gateway.callers import as_caller, check_teacher
from dicast_gateway.rest.bindings import Binding, bindings
from dicast_gateway.rest.decoding import decode
from dicast_gateway.routing import QuickRoute
from dicast_gateway.threads import in_thread_if_large

HTTP_STATUS = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
}
HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
USUAL_RETRY_SECONDS = 5
"""For a refusal that does not say how long its cause lasts."""
GATEWAY_FAILED = "The gateway failed, through no fault of yours. Its log has the cause."


def rest_routes(catalog: Connection, upload_limit: int) -> list[Route]:
    # `/things/{id}` would also match `/things/7:verb`, so paths with a verb come first.
    ordered = sorted(bindings(), key=lambda binding: ":" not in binding.path)
    return [route(binding, catalog, upload_limit) for binding in ordered]


def route(binding: Binding, catalog: Connection, upload_limit: int) -> Route:
    method = binding.method
    path = f"/{method.containing_service.full_name}/{method.name}"
    codecs = {
        "request_serializer": GetMessageClass(method.input_type).SerializeToString,
        "response_deserializer": GetMessageClass(method.output_type).FromString,
    }

    async def endpoint(request: Request) -> Response:
        about_repeats = {name: request.headers[name] for name in (REQUEST_ID, REQUEST_STEP) if name in request.headers}
        connection = as_caller(catalog, request).with_metadata(about_repeats)
        if method.name == "CheckPackage":
            await check_teacher(AsyncClient(connection, patience=0))
        message, files = await decode(binding, request, upload_limit)
        if isinstance(message, ExecuteRequest) and not is_small(request):
            is_waited_for = not message.no_wait
            started = await executing.start(connection, request, message)
            del message  # its megabytes no longer count against any share
            return await rest_of_execution(binding, request, connection, started, is_waited_for)
        if isinstance(message, GetExecutionRequest) and message.wait:
            await request.state.turn.aclose()  # the catalog bounds these waits
        with contextlib.ExitStack() as open_files:
            for file in files.values():
                open_files.enter_context(file)
            if method.client_streaming:
                reply = await connection.stream_unary(path, **codecs)(uploads.split(message, files))
                return await json_response(request, reply)
            for name, file in files.items():
                getattr(message, name).content = file.read()
        if not method.server_streaming:
            return await json_response(request, await connection.unary_unary(path, **codecs)(message))
        if binding.is_download:
            await switch_queue(request, DOWNLOADS)
        elif method.name == "WatchSubmission":
            await switch_queue(request, VERDICT_WAITS)
        responses = connection.unary_stream(path, **codecs)(message)
        first = await anext(responses)  # before the status is sent, which an error here decides
        return attachment(first, responses) if binding.is_download else json_lines(request, first, responses)

    return QuickRoute(binding.path, endpoint, methods=[binding.verb], name=method.name)


async def rest_of_execution(
    binding: Binding, request: Request, catalog: Connection, execution: Execution, is_waited_for: bool
) -> Response:
    if binding.method.server_streaming:
        updates = executing.updates(catalog, execution)
        return json_lines(request, await anext(updates), updates)
    if is_waited_for:
        execution = await executing.finished(catalog, execution)
    return await json_response(request, execution)


async def json_response(request: Request, message: Message) -> Response:
    return await in_thread_if_large(request, [message], lambda: JSONResponse(as_json(message), headers=HEADERS))


def json_lines(request: Request, first: Message, rest: AsyncGenerator[Message]) -> Response:
    async def line_of(message: Message) -> str:
        return await in_thread_if_large(request, [message], lambda: json.dumps(as_json(message)) + "\n")

    async def lines() -> AsyncIterator[str]:
        async with contextlib.aclosing(rest):
            try:
                yield await line_of(first)
                async for message in rest:
                    yield await line_of(message)
            except DicastError as error:
                yield json.dumps(error_body(error)) + "\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson", headers=HEADERS)


def attachment(first: File, rest: AsyncGenerator[File]) -> Response:
    """An error on the way breaks the connection, so that no client takes part of a file for all of it."""

    async def content() -> AsyncIterator[bytes]:
        async with contextlib.aclosing(rest):
            yield first.content
            async for piece in rest:
                yield piece.content

    disposition = {"Content-Disposition": f'attachment; filename="{quote(first.filename)}"'}
    return StreamingResponse(content(), media_type="application/octet-stream", headers=HEADERS | disposition)


def error_body(error: DicastError, status: int = 0) -> dict[str, Any]:
    code = status or HTTP_STATUS.get(error.code, 500)
    body: dict[str, Any] = {"code": code, "status": error.code, "message": str(error), "field": error.field}
    if error.reason:
        body["reason"] = error.reason
        body["metadata"] = error.metadata
    return {"error": body}


def error_response(error: DicastError, status: int = 0, headers: dict[str, str] | None = None) -> Response:
    body = error_body(error, status)
    return JSONResponse(body, body["error"]["code"], error_headers(error) | (headers or {}))


def error_headers(error: DicastError) -> dict[str, str]:
    if isinstance(error, Unauthenticated):
        return HEADERS | {"WWW-Authenticate": "Bearer"}
    if isinstance(error, TooMuch):
        return HEADERS | {"Retry-After": str(math.ceil(error.retry_after or USUAL_RETRY_SECONDS))}
    return HEADERS
