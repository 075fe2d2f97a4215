"""Decodes the JSON of an adapter's requests, and writes that of its replies."""

import base64
from collections.abc import Callable, Iterable

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from dicast.errors import Invalid
from dicast_gateway.rest.json_bodies import check_structure
from dicast_gateway.rest.routes import HEADERS
from dicast_gateway.threads import in_thread_if_large


def decoded_json[Result](body: bytes, shape: type[Result]) -> Result:
    """`shape` is a type that msgspec knows. A number may come as a string, as PHP and Ruby clients send it."""
    check_structure(body)
    try:
        return msgspec.json.decode(body, type=shape, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(f"The JSON is not what this route takes: {str(error)[:500]}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Invalid(f"The body is not JSON in UTF-8 ({error}).") from None


def decoded_base64(text: str) -> bytes:
    """Takes line breaks and missing padding, as these APIs' own servers do. Any other fault raises ValueError."""
    digits = text.encode().translate(None, b" \r\n").rstrip(b"=")
    return base64.b64decode(digits + b"=" * (-len(digits) % 4), validate=True)


def json_reply(content: object, status: int = 200) -> Response:
    """msgspec writes `bytes` as base64."""
    return Response(msgspec.json.encode(content), status, HEADERS, "application/json")


async def translated_reply(
    request: Request, messages: Iterable[object], translate: Callable[[], object], status: int = 200
) -> Response:
    """Replies with what `translate` makes of the catalog's messages."""
    return await in_thread_if_large(request, messages, lambda: json_reply(translate(), status))
