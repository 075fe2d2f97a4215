"""The routes of Jobe's API."""

import re

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response

from dicast.client import AsyncClient
from dicast.errors import DicastError, Invalid, NotFound, TooMuch, Unauthenticated
from dicast.v1.language_pb2 import Language
from dicast_gateway.adapters.contract import Adapter
from dicast_gateway.adapters.jobe.executions import JOBE_IDS, execution_for
from dicast_gateway.adapters.jobe.results import Outcome, Result, result_of
from dicast_gateway.adapters.jobe.run_specs import read_run
from dicast_gateway.adapters.languages import installed_languages
from dicast_gateway.adapters.messages import decoded_base64, decoded_json, json_reply, translated_reply
from dicast_gateway.executing import execute_while_connected
from dicast_gateway.rest.decoding import EXECUTION, parsed_body
from dicast_gateway.rest.routes import error_headers

VERSION_NUMBER = re.compile(r"\d+(\.\d+)+")


class Upload(Struct):
    file_contents: str


async def list_languages(api: AsyncClient, _: Request) -> Response:
    languages = [each for each in await api.list_languages() if not each.only_for_sql_tasks]
    return json_reply([(JOBE_IDS.get(each.id, each.id), version_of(each)) for each in languages])


def version_of(language: Language) -> str:
    found = VERSION_NUMBER.search(language.version)
    return found[0] if found else "Unknown"


async def run(api: AsyncClient, request: Request) -> Response:
    try:
        installed = await installed_languages(api)
        wanted = await parsed_body(request, lambda body: execution_for(read_run(body), installed), EXECUTION)
        execution = await execute_while_connected(request, wanted)
    except NotFound as error:
        if error.field == "execution":  # deleted meanwhile
            raise
        raise NotFound("One or more of the specified files is missing/unavailable") from None
    except TooMuch as error:
        overloaded = json_reply(Result(None, Outcome.SERVER_OVERLOAD, stderr=str(error)))
        overloaded.headers.update(error_headers(error))
        return overloaded
    return await translated_reply(request, [execution], lambda: result_of(execution))


async def put_file(api: AsyncClient, request: Request) -> Response:
    content = await parsed_body(request, uploaded_content, EXECUTION)
    await api.put_execution_file(request.path_params["key"], content)
    return Response(status_code=204)


def uploaded_content(body: bytes) -> bytes:
    upload = decoded_json(body, Upload)
    try:
        return decoded_base64(upload.file_contents)
    except ValueError:
        raise Invalid("The file_contents are not base64.") from None


async def check_file(api: AsyncClient, request: Request) -> Response:
    await api.get_execution_file(request.path_params["key"])
    return Response(status_code=204)


def error_response(error: DicastError, status: int) -> Response:
    """CodeRunner takes a 401 for a limit on submissions, and a 403 for a wrong key."""
    if isinstance(error, Unauthenticated):
        return json_reply("The API key is missing, wrong or no longer valid. Use a dicast token as the key.", 403)
    return json_reply(str(error), status)


JOBE = Adapter(
    prefix="/jobe/index.php/restapi",
    handlers={
        "POST /runs": run,
        "GET /languages": list_languages,
        "PUT /files/{key}": put_file,
        "HEAD /files/{key}": check_file,
    },
    own_token=lambda headers: headers.get("x-api-key", ""),
    error_response=error_response,
)
