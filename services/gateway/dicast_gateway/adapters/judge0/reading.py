"""The routes that read, list and delete submissions."""

import math
from collections.abc import Sequence

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from dicast.client import AsyncClient
from dicast.errors import Invalid, NotFound, quoted
from dicast.limits import MB, size_in_words
from dicast.v1.execution_pb2 import Execution
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED
from dicast_gateway.adapters.judge0.languages import BY_ID
from dicast_gateway.adapters.judge0.parameters import check_batch_size
from dicast_gateway.adapters.judge0.views import NotText, View
from dicast_gateway.adapters.messages import json_reply
from dicast_rules.judge0.statuses import status_of
from dicast_rules.judge0.submissions import LANGUAGE_ID_LABEL, MARK

MAX_REPLY_BYTES = 16 * MB
MAX_PER_PAGE = 100
MAX_LISTED = 1000
"""The catalog neither counts executions nor skips to a page, so only the newest are listed."""
LANGUAGE_LABELS = frozenset(map(str, BY_ID))


async def get_submission(api: AsyncClient, request: Request) -> Response:
    view = View.asked_for(request.query_params)
    execution = await find(api, request.path_params["token"])
    return json_reply(await view.json_of(execution, api, request))


async def get_batch(api: AsyncClient, request: Request) -> Response:
    view = View.asked_for(request.query_params)
    listed = (request.headers.get("tokens") or request.query_params.get("tokens", "")).strip().rstrip(",")
    tokens = listed.split(",") if listed else []
    check_batch_size(len(tokens))
    return json_reply({"submissions": await json_of_each(tokens, view, api, request)})


async def list_submissions(api: AsyncClient, request: Request) -> Response:
    view = View.asked_for(request.query_params)
    page = page_parameter(request, "page", default=1, most=MAX_LISTED)
    per_page = page_parameter(request, "per_page", default=20, most=MAX_PER_PAGE)
    newest = await api.list_executions(labels=MARK, limit=MAX_LISTED)
    tokens = [execution.id for execution in newest[(page - 1) * per_page : page * per_page]]
    found = await json_of_each(tokens, view, api, request)
    total_pages = max(math.ceil(len(newest) / per_page), 1)
    meta = {
        "current_page": page,
        "next_page": page + 1 if page < total_pages else None,
        "prev_page": page - 1 or None,
        "total_pages": total_pages,
        "total_count": len(newest),
    }
    return json_reply({"submissions": [each for each in found if each is not None], "meta": meta})


async def delete_submission(api: AsyncClient, request: Request) -> Response:
    """Always answers in base64, since the submission cannot be asked for again."""
    view = View.asked_for(request.query_params)._replace(in_base64=True)
    execution = await find(api, request.path_params["token"])
    if execution.state != JUDGING_STATE_FINISHED:
        status = status_of(execution)
        raise Invalid(f"submission cannot be deleted because its status is {status.id} ({status.description})")
    last_view = await view.json_of(execution, api, request)
    await api.delete_execution(execution.id)
    return json_reply(last_view)


async def find(api: AsyncClient, token: str) -> Execution:
    execution = await api.get_execution(token, with_request=True)
    # A caller of Execute can set any labels.
    if execution.labels.get(LANGUAGE_ID_LABEL) not in LANGUAGE_LABELS or len(execution.request.cases) != 1:
        raise NotFound(f"The execution {quoted(token)} was not made through this API.")
    return execution


async def json_of_each(
    tokens: Sequence[str], view: View, api: AsyncClient, request: Request
) -> list[msgspec.Raw | None]:
    """Has None for a token that names nothing. One execution is in memory at a time."""
    submissions: list[msgspec.Raw | None] = []
    size = 0
    for token in tokens:
        try:
            submission = await view.json_of(await find(api, token), api, request)
        except NotFound:
            submissions.append(None)
            continue
        except NotText:
            raise NotText("one or more submissions") from None
        if size > MAX_REPLY_BYTES:
            raise Invalid(f"The reply would be over {size_in_words(MAX_REPLY_BYTES)}. Ask for fewer at a time.")
        size += len(submission)
        submissions.append(submission)
    return submissions


def page_parameter(request: Request, name: str, default: int, most: int) -> int:
    text = request.query_params.get(name, str(default))
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise Invalid(f"invalid {name}: {quoted(text)} is not from 1 to {most}")
    return int(text)
