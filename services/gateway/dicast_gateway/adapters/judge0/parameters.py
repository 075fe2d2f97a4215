"""Reads a request's parameters, which Judge0 takes from JSON, a form or the query alike."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qsl

from starlette.requests import Request

from dicast.errors import Invalid
from dicast_gateway.adapters.messages import decoded_json
from dicast_gateway.callers import holder_of
from dicast_gateway.rest.decoding import MAX_PARAMETERS, ONE_MESSAGE, parsed_body, parsed_form, text_of
from dicast_gateway.threads import in_thread

Parameters = Mapping[str, Any]
MAX_BATCH_SIZE = 20


async def read_parameters[Result](request: Request, translate: Callable[[Parameters], Result]) -> Result:
    """Returns what `translate` makes of them. It runs in a thread if they may be large."""
    query = dict(request.query_params)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await parsed_body(request, lambda body: translate(parameters_in(body) | query))
    fields = {}
    for name, value in (await parsed_form(request, ONE_MESSAGE)).items():
        fields[name] = value if isinstance(value, str) else await text_of(value, name)
    return await in_thread(holder_of(request), lambda: translate(fields | query))


def parameters_in(body: bytes) -> dict[str, Any]:
    """Goes by the body and not its Content-Type, so that `curl -d` works for both JSON and a form."""
    if body.lstrip().startswith((b"{", b"[")):
        return decoded_json(body, dict[str, Any])
    try:
        return dict(parse_qsl(body.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_PARAMETERS))
    except ValueError:
        raise Invalid(f"The body is neither JSON nor a form of up to {MAX_PARAMETERS} fields in UTF-8.") from None


def is_set(parameters: Parameters, name: str) -> bool:
    """Judge0 takes only this one string, and not JSON's `true`."""
    return parameters.get(name) == "true"


def check_batch_size(size: int) -> None:
    if size > MAX_BATCH_SIZE:
        raise Invalid(f"number of submissions in a batch should be less than or equal to {MAX_BATCH_SIZE}")
    if size == 0:
        raise Invalid("there should be at least one submission in a batch")
