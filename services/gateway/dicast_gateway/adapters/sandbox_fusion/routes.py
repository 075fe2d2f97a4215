"""The routes of SandboxFusion's API."""

import base64

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response

from dicast.client import AsyncClient
from dicast.errors import DicastError, Invalid, NotFound, NotReady, TooMuch, Unauthenticated, Unavailable
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast_gateway.adapters.contract import Adapter
from dicast_gateway.adapters.languages import installed_languages
from dicast_gateway.adapters.messages import decoded_json, json_reply, translated_reply
from dicast_gateway.adapters.sandbox_fusion.executions import RunCode, execution_for
from dicast_gateway.adapters.sandbox_fusion.results import response_for
from dicast_gateway.executing import execute_while_connected
from dicast_gateway.rest.decoding import EXECUTION, parsed_body

NO_VALID_TOKEN = (
    "The token is missing, wrong or no longer valid. Put it in the address: https://dicast:TOKEN@HOST/sandbox-fusion"
)
ROUTES_NOT_SERVED = (
    "POST /run_jupyter",
    "GET /list_datasets",
    "POST /list_ids",
    "POST /get_prompts",
    "POST /get_prompt_by_id",
    "POST /submit",
    "POST /get_metrics",
    "POST /get_metrics_function",
)


async def run_code(api: AsyncClient, request: Request) -> Response:
    try:
        return await executed(api, request)
    except (TooMuch, Unavailable, NotReady) as error:
        # verl repeats a request only after a 504, and scores any other refusal as a failed test.
        if request.query_params.get("busy") == "504":
            return error_response(error, 504)
        raise


async def executed(api: AsyncClient, request: Request) -> Response:
    installed = await installed_languages(api)

    def translate(body: bytes) -> tuple[ExecuteRequest, list[str], float]:
        run = decoded_json(body, RunCode)
        return execution_for(run, installed), run.fetch_files, run.compile_timeout

    wanted, fetch_files, compile_timeout = await parsed_body(request, translate, EXECUTION)
    execution = await execute_while_connected(request, wanted)
    return await translated_reply(request, [execution], lambda: response_for(execution, fetch_files, compile_timeout))


async def ping(api: AsyncClient, request: Request) -> Response:
    return json_reply("pong")


async def not_served(api: AsyncClient, request: Request) -> Response:
    raise NotFound("This server has no datasets and no notebooks. Send the program with its tests to /run_code.")


def token_in_address(headers: Headers) -> str:
    """Its clients can set no header, but they send the `name:password@` of an address as Basic credentials."""
    scheme, _, encoded = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return ""
    try:
        name, _, password = base64.b64decode(encoded).decode("ascii").partition(":")
    except ValueError:
        return ""
    token = password or name
    return token if token.isprintable() else ""


def error_response(error: DicastError, status: int) -> Response:
    if isinstance(error, Unauthenticated):
        return json_reply({"detail": NO_VALID_TOKEN}, status)
    return json_reply({"detail": str(error)}, 422 if isinstance(error, Invalid) and status == 400 else status)


SANDBOX_FUSION = Adapter(
    prefix="/sandbox-fusion",
    handlers={"POST /run_code": run_code, "GET /v1/ping": ping, **dict.fromkeys(ROUTES_NOT_SERVED, not_served)},
    own_token=token_in_address,
    error_response=error_response,
)
