"""The routes that describe the server, and those that test a token."""

from importlib import metadata

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from dicast.client import AsyncClient
from dicast.errors import NotFound
from dicast.limits import KB
from dicast_gateway.adapters.judge0.archives import MAX_UNPACKED_BYTES
from dicast_gateway.adapters.judge0.languages import id_and_name, offered_ids
from dicast_gateway.adapters.judge0.options import LIMITS, TOLERATED
from dicast_gateway.adapters.judge0.parameters import MAX_BATCH_SIZE
from dicast_gateway.adapters.languages import Installed, current_languages
from dicast_gateway.adapters.messages import json_reply
from dicast_gateway.rest.routes import HEADERS
from dicast_rules.judge0.statuses import Status
from dicast_rules.judge0.submissions import FIXED_OPTIONS

API_VERSION = "1.13.1"
"""The release of Judge0 whose API this is. Its Python client chooses language ids by this."""
ABOUT = {
    "version": API_VERSION,
    "homepage": None,
    "source_code": None,
    "maintainer": None,
    "implementation": f"dicast {metadata.version('dicast')}",
}
CONFIG = {
    **FIXED_OPTIONS,
    **{name: limit.default for name, limit in LIMITS.items()},
    **{f"max_{name}": limit.most for name, limit in LIMITS.items()},
    **{f"max_{name}": tolerated.most for name, tolerated in TOLERATED.items()},
    "stack_limit": LIMITS["memory_limit"].default,
    "max_stack_limit": LIMITS["memory_limit"].most,
    "redirect_stderr_to_stdout": False,
    "allow_enable_per_process_and_thread_time_limit": False,
    "allow_enable_per_process_and_thread_memory_limit": True,
    "allow_enable_network": False,
    "allowed_languages_for_compile_options": [],
    "enable_wait_result": True,
    "enable_compiler_options": True,
    "enable_command_line_arguments": True,
    "enable_submission_delete": True,
    "enable_additional_files": True,
    "enable_batched_submissions": True,
    "enable_callbacks": True,
    "callbacks_max_tries": 10,
    "callbacks_timeout": 15,
    "max_queue_size": 2000,
    "max_extract_size": MAX_UNPACKED_BYTES // KB,
    "max_submission_batch_size": MAX_BATCH_SIZE,
    "submission_cache_duration": 0,
    "maintenance_mode": False,
    "use_docs_as_homepage": False,
}


async def about(_api: AsyncClient, _request: Request) -> Response:
    return json_reply(ABOUT)


async def version(_api: AsyncClient, _request: Request) -> Response:
    return PlainTextResponse(API_VERSION, headers=HEADERS)


async def config_info(_api: AsyncClient, _request: Request) -> Response:
    return json_reply(CONFIG)


async def statuses(_api: AsyncClient, _request: Request) -> Response:
    return json_reply([status.as_json() for status in Status])


async def languages(api: AsyncClient, _request: Request) -> Response:
    return json_reply(listed(await current_languages(api)))


async def all_languages(api: AsyncClient, _request: Request) -> Response:
    return json_reply([each | {"is_archived": False} for each in listed(await current_languages(api))])


async def language(api: AsyncClient, request: Request) -> Response:
    installed = await current_languages(api)
    number = request.path_params["id"]
    if number not in offered_ids(installed):
        raise NotFound(f"language with id {number} doesn't exist")
    details = {"is_archived": False, "source_file": None, "compile_cmd": None, "run_cmd": None}
    return json_reply(id_and_name(number, installed) | details)


def listed(installed: Installed) -> list[dict[str, object]]:
    return [id_and_name(number, installed) for number in offered_ids(installed)]


async def authenticate(api: AsyncClient, _request: Request) -> Response:
    await api.get_user()
    return Response(headers=HEADERS)


async def authorize(api: AsyncClient, _request: Request) -> Response:
    """Judge0 asks this of those who list and delete submissions. Here that is whoever may make them."""
    await api.list_executions(limit=1)
    return Response(headers=HEADERS)
