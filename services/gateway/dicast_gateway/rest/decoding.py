"""Turns an HTTP request into the RPC's request."""

import asyncio
import contextlib
import io
import re
import string
from collections.abc import AsyncGenerator, Callable
from typing import IO, Any

from google.protobuf import json_format
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from dicast.errors import Invalid, quoted
from dicast.limits import KB, LARGE_REQUEST_METHODS, MAX_EXECUTION_BYTES, MAX_REQUEST_BYTES
from dicast.uploads import files_of
from dicast.v1.package_pb2 import CheckPackageRequest
from dicast_gateway.bodies import Limit, file_pieces, in_slices, no_room, package_pieces, read_body
from dicast_gateway.rest.bindings import Binding, is_file
from dicast_gateway.rest.json_bodies import LARGE_BYTES, check_text, check_texts, parsed_json
from dicast_gateway.rest.long_texts import LONG_CHARACTERS, json_texts, put_back, take_out
from dicast_gateway.rest.mistakes import REFUSALS, field_of, raise_first_mistake
from dicast_gateway.threads import in_thread
from dicast_server.budgets import Budget

Files = dict[str, IO[bytes]]
ONE_MESSAGE = Limit(MAX_REQUEST_BYTES, "this request", "No text or solution may be that large.")
EXECUTION = Limit(
    MAX_EXECUTION_BYTES,
    "an execution",
    "Send fewer cases at a time, or smaller files.",
    growth=2,  # as for a text of nothing but line ends
    refusal_of_students="Only teachers, services and admins can run code without a problem.",
)
MAX_PARAMETERS = 100
FIELDS_AT_ONCE = 5
FORM_TURNS = Budget(share=1, max_waiting=200)
BOOLEANS = {"true": True, "false": False}
BASE64_CHARACTERS = (string.ascii_letters + string.digits + "+/-_\r\n").encode()


async def decode(binding: Binding, request: Request, upload_limit: int) -> tuple[Message, Files]:
    """Returns the request without the content of its files, and those by field name, which the caller closes."""
    message = GetMessageClass(binding.method.input_type)()
    files = await decode_body(binding, request, upload_limit, message) if binding.body else {}
    parameters = request.query_params.multi_items()
    if len(parameters) > MAX_PARAMETERS:
        raise Invalid(f"The address has more than {MAX_PARAMETERS} parameters. Send long lists in the body.")
    for name, value in [*parameters, *request.path_params.items()]:
        assign(message, name, value)
    for name, file in files_of(message):
        files.setdefault(name, io.BytesIO(file.content))
    return message, files


async def decode_body(binding: Binding, request: Request, upload_limit: int, message: Any) -> Files:
    """Fills the RPC's request from the body, and returns the files of a form."""
    fills_whole_request = binding.body == "*"
    target = message if fills_whole_request else getattr(message, binding.body)
    limit = Limit(upload_limit) if binding.method.client_streaming else ONE_MESSAGE
    read = read_json
    if binding.method.name in LARGE_REQUEST_METHODS:
        limit = EXECUTION
        read = read_json_with_long_texts
    # Anything but a form is read as JSON, so that `curl -d` works without a header.
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        if isinstance(message, CheckPackageRequest):
            form = await package_form(request)
        else:
            form = await parsed_form(request, limit)
        files = await read_form(form, target)
        given = [name.partition(".")[0] for name in form]
    else:
        files = {}
        given = await parsed_body(request, lambda body: read(body, target), limit)
    if fills_whole_request:
        return files
    if "revision" in given and hasattr(message, "revision"):
        message.revision = target.revision
        given.remove("revision")
    if hasattr(message, "update_mask") and not has_mask(request):
        message.update_mask.paths.extend(field_of(target.DESCRIPTOR, name, name).name for name in given)
    return files


async def parsed_body[Result](request: Request, parse: Callable[[bytes], Result], limit: Limit = ONE_MESSAGE) -> Result:
    """Returns what `parse` makes of the body. It runs in a thread if the body is large or has many parts."""
    body = await read_body(request, limit)

    def read() -> Result:
        return parse(body.file.read())

    return await in_thread(body.account, read) if body.account else read()


def read_json(body: bytes, target: Message) -> list[str]:
    """Returns the names of the fields that the body has."""
    return fill(parsed_json(body), target, is_large=len(body) > LARGE_BYTES)


def read_json_with_long_texts(body: bytes, target: Message) -> list[str]:
    """As `read_json`, for a request in which one field may have all of its megabytes."""
    fields = parsed_json(body)
    try:
        long_texts = []
        for text in json_texts(fields, target.DESCRIPTOR):
            if text.field.type == text.field.TYPE_BYTES and not is_base64(text.value):
                raise Invalid(f"In JSON, `{text.field_path}` is base64. Text has a field of its own.", text.field_path)
            if len(text.value) > LONG_CHARACTERS:
                long_texts.append(take_out(text))
        given = fill(fields, target, is_large=len(body) > LARGE_BYTES)
        for long_text in long_texts:
            put_back(long_text, target)
    except (ValueError, IndexError) as error:
        raise Invalid(f"A long text in the request cannot be read ({error}).") from None
    return given


def fill(fields: object, target: Message, is_large: bool) -> list[str]:
    if not isinstance(fields, dict):
        raise Invalid("The body must be a JSON object.")
    if is_large:
        check_texts(fields)
    for name, value in fields.items():
        if value is None:
            continue
        field = field_of(target.DESCRIPTOR, name, name)
        if is_file(field.message_type):
            is_list = field.is_repeated and isinstance(value, list)
            for each in value if is_list else [value]:
                check_file_in_json(name, each)
    merge(fields, target)
    return list(fields)


def check_file_in_json(name: str, value: object) -> None:
    """protobuf would drop whatever is not base64, and so turn plain text into other bytes without a word."""
    content = None
    if isinstance(value, dict):
        content = value.get("content") or ""
    if not (isinstance(content, str) and is_base64(content)):
        advice = f'Send {{"filename": …, "content": BASE64}}, or a form: curl -F {name}=@FILE.'
        raise Invalid(f"In JSON, a file is an object whose content is base64. {advice}", name)


def is_base64(text: str) -> bool:
    digits = text.removesuffix("\n").removesuffix("=").removesuffix("=")
    return digits.isascii() and not digits.encode().translate(None, BASE64_CHARACTERS)


def has_mask(request: Request) -> bool:
    return "update_mask" in request.query_params or "updateMask" in request.query_params


async def parsed_form(request: Request, limit: Limit) -> FormData:
    body = await read_body(request, limit)
    async with FORM_TURNS.hold(body.account) if body.account else contextlib.nullcontext():
        return await form_in(request, file_pieces(body.file), max_parts=1000, max_text_bytes=limit.with_room)


async def package_form(request: Request) -> FormData:
    return await form_in(request, await package_pieces(request), max_parts=3, max_text_bytes=64 * KB)


async def form_in(request: Request, pieces: AsyncGenerator[bytes], max_parts: int, max_text_bytes: int) -> FormData:
    """A large file goes to disk. It is closed when the reply starts."""
    parser = MultiPartParser(
        request.headers, in_slices(pieces), max_files=max_parts, max_fields=max_parts, max_part_size=max_text_bytes
    )
    try:
        form = await parser.parse()
    except (MultiPartException, FormParserError, LookupError) as error:
        raise Invalid(f"The form cannot be read: {error}") from None
    except OSError as error:
        raise no_room(error) from None
    request.state.held.push_async_callback(form.close)
    return form


async def read_form(form: FormData, target: Message) -> Files:
    files: Files = {}
    for number, (name, value) in enumerate(form.multi_items(), 1):
        if number % FIELDS_AT_ONCE == 0:
            await asyncio.sleep(0)
        field = field_of(target.DESCRIPTOR, name.partition(".")[0], name)
        if "." in name or not is_file(field.message_type):
            text = value if isinstance(value, str) else await text_of(value, name)
            assign(target, name, text)
        elif field.is_repeated:
            listed = getattr(target, field.name)
            if isinstance(value, str):
                listed.add(content=value.encode())
            else:
                listed.add(filename=value.filename, content=await value.read())
        elif name in files:
            raise Invalid(f"The form has more than one {quoted(name)}. Send each in a request of its own.", name)
        elif isinstance(value, str):
            files[name] = io.BytesIO(value.encode())
        else:
            files[name] = value.file
            getattr(target, name).filename = value.filename or ""
    return files


async def text_of(upload: UploadFile, name: str) -> str:
    try:
        return (await upload.read()).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"The field {quoted(name)} takes UTF-8 text, and the file sent for it is not.", name) from None
    finally:
        await upload.close()


def assign(message: Message, path: str, text: str) -> None:
    """Sets a field such as `settings.points` from a path, query or form. A repeated field gets one more item."""
    check_text(text, path)
    *parents, name = path.split(".")
    for parent in parents:
        field = field_of(message.DESCRIPTOR, parent, path)
        if not field.message_type or field.is_repeated:
            raise Invalid(f"There is no field {quoted(path)}: {parent} has no fields of its own.", path)
        message = getattr(message, field.name)
    field = field_of(message.DESCRIPTOR, name, path)
    value: Any = text
    if field.type == field.TYPE_BOOL:
        value = BOOLEANS.get(text.lower(), text)
    if field.name == "update_mask":  # whose JSON form would refuse the names that every reply uses
        value = re.sub("_([a-z])", lambda match: match[1].upper(), text)
    parsed = type(message)()
    merge({field.name: [value] if field.is_repeated else value}, parsed, ".".join(parents))
    if not field.is_repeated:
        message.ClearField(field.name)
    message.MergeFrom(parsed)


def merge(fields: dict[str, Any], target: Message, parent: str = "") -> None:
    """`parent` is the path from the request to the target."""
    try:
        json_format.ParseDict(fields, target)
    except REFUSALS:
        raise_first_mistake(fields, target.DESCRIPTOR, parent)
        raise Invalid("The request does not fit this call's fields. The page /api describes them.") from None
