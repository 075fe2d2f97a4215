"""Refusals in Judge0's two shapes: messages by attribute with status 422, and a plain `error`."""

from starlette.responses import Response

from dicast.errors import DicastError, Invalid, NotReady
from dicast_gateway.adapters.messages import json_reply

ATTRIBUTES = {
    "language": "language_id",
    "source": "source_code",
    "files": "additional_files",
    "additional_files": "additional_files",
    "cases[0].arguments": "command_line_arguments",
    "compiler_arguments": "compiler_options",
    "callback.url": "callback_url",
    "cases[0].files": "additional_files",
    "time_limit_ms": "cpu_time_limit",
    "wall_time_limit_ms": "wall_time_limit",
    "memory_limit_mb": "memory_limit",
    "output_limit_kb": "max_file_size",
}
"""Judge0's names for the fields that an error can name."""


def error_response(error: DicastError, status: int) -> Response:
    return json_reply(error_body(error), 422 if attribute_at_fault(error) else status)


def error_body(error: DicastError) -> dict[str, object]:
    if attribute := attribute_at_fault(error):
        return {attribute: [str(error)]}
    return {"error": str(error)}


def attribute_at_fault(error: DicastError) -> str | None:
    return ATTRIBUTES.get(error.field) if isinstance(error, Invalid | NotReady) else None
