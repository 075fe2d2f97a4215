"""The OpenAPI document. Its descriptions are the comments in the protos."""

import functools
import inspect
from collections.abc import Iterator
from importlib import metadata, resources
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from dicast.connection import EXTERNAL_USER
from dicast.request_ids import REQUEST_ID
from dicast_gateway.rest.bindings import Binding, bindings, is_file, is_map

Json = dict[str, Any]
INT32 = {"type": "integer", "format": "int32", "minimum": -(2**31), "maximum": 2**31 - 1}
SCALARS: dict[int, Json] = {  # by FieldDescriptor.TYPE_*
    1: {"type": "number"},
    3: {"type": "string", "format": "int64", "pattern": "^-?[0-9]{1,18}$"},
    5: INT32,
    8: {"type": "boolean"},
    9: {"type": "string"},
    12: {"type": "string", "contentEncoding": "base64"},
    13: {"type": "integer", "minimum": 0, "maximum": 2**32 - 1},
}
WELL_KNOWN: dict[str, Json] = {
    "google.protobuf.Timestamp": {"type": "string", "format": "date-time"},
    "google.protobuf.FieldMask": {"type": "string", "examples": ["title,time_limit_ms"]},
    "google.protobuf.Empty": {"type": "object"},
}
BINARY = {"type": "string", "format": "binary"}
EXTERNAL_USER_HEADER = {
    "name": EXTERNAL_USER.title(),
    "in": "header",
    "description": "For service accounts: act as this user of the service, with a student's rights.",
    "schema": {"type": "string", "pattern": "^[!-~]{1,128}$"},
}
REQUEST_ID_HEADER = {
    "name": REQUEST_ID.title(),
    "in": "header",
    "description": "Any unique id. The change is made once under it, and SettleRequest says whether it was.",
    "schema": {"type": "string", "pattern": "^[A-Za-z0-9_-]{1,60}$"},
}
ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "status", "message", "field"],
            "properties": {
                "code": {"type": "integer", "description": "The HTTP status."},
                "status": {"type": "string", "description": "The gRPC status code, such as NOT_FOUND."},
                "message": {"type": "string", "description": "The cause and the way out, to show to a person."},
                "field": {"type": "string", "description": "The request's field that is at fault, or empty."},
                "reason": {"type": "string", "description": "On some errors, a fixed name such as PROBLEM_ARCHIVED."},
                "metadata": {
                    "type": "object",
                    "additionalProperties": {"type": "string"},
                    "description": "What the reason is about, such as the slug of its `problem`.",
                },
            },
        }
    },
}


@functools.cache
def openapi_document() -> Json:
    writer = Writer()
    paths: dict[str, Json] = {}
    for binding in bindings():
        paths.setdefault(binding.path, {})[binding.verb.lower()] = writer.operation(binding)
    services = {binding.method.containing_service for binding in bindings()}
    return {
        "openapi": "3.1.0",
        "info": {"title": "dicast", "version": metadata.version("dicast")},
        "tags": [writer.described(each, {"name": each.name}) for each in sorted(services, key=lambda each: each.name)],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": writer.schemas,
            "parameters": {"ExternalUser": EXTERNAL_USER_HEADER, "RequestId": REQUEST_ID_HEADER},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


class Writer:
    """Writes the parts of the document. The arguments of its methods are protobuf descriptors."""

    def __init__(self) -> None:
        files = FileDescriptorSet.FromString((resources.files("dicast") / "descriptors.binpb").read_bytes()).file
        self._comments = dict(comment for file in files if file.package == "dicast.v1" for comment in comments_of(file))
        self.schemas: dict[str, Json] = {"Error": ERROR}

    def described(self, descriptor: Any, schema: Json) -> Json:
        return schema | {"description": self._comments[descriptor.full_name]}

    def operation(self, binding: Binding) -> Json:
        method = binding.method
        if binding.is_download:
            answer = {"application/octet-stream": {"schema": BINARY}}
        else:
            media_type = "application/x-ndjson" if method.server_streaming else "application/json"
            answer = {media_type: {"schema": self.message(method.output_type)}}
        error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        operation: Json = {
            "operationId": method.name,
            "tags": [method.containing_service.name],
            "parameters": [*self.parameters(binding), *header_references(binding)],
            "responses": {
                "200": {"description": "Success.", "content": answer},
                "default": {"description": "An error.", "content": error},
            },
        }
        if binding.body:
            operation["requestBody"] = self.body(binding)
        return self.described(method, operation)

    def parameters(self, binding: Binding) -> Iterator[Json]:
        for field in binding.method.input_type.fields:
            in_path = field.name in binding.path_fields
            if in_path or binding.body not in ("*", field.name):
                place = {"name": field.name, "in": "path" if in_path else "query", "required": in_path}
                yield self.described(field, place | {"schema": self.field(field)})

    def body(self, binding: Binding) -> Json:
        if binding.body != "*":
            return {"content": {"application/json": {"schema": self.message(binding.body_type)}}}
        fields = [field for field in binding.body_type.fields if field.name not in binding.path_fields]
        content = {"application/json": {"schema": self.properties(fields)}}
        if any(is_file(field.message_type) for field in fields):
            form = {"type": "object", "properties": dict(self.form_fields(fields))}
            content["multipart/form-data"] = {"schema": form}
        return {"content": content}

    def form_fields(self, fields: Any, prefix: str = "") -> Iterator[tuple[str, Json]]:
        for field in fields:
            name = prefix + field.name
            if is_file(field.message_type):
                schema: Json = {"type": "array", "items": BINARY} if field.is_repeated else dict(BINARY)
                yield name, self.described(field, schema)
            elif not field.message_type or field.message_type.full_name in WELL_KNOWN:
                yield name, self.described(field, self.field(field))
            elif not field.is_repeated:
                yield from self.form_fields(field.message_type.fields, f"{name}.")

    def properties(self, fields: Any) -> Json:
        properties = {field.name: self.described(field, self.field(field)) for field in fields}
        return {"type": "object", "properties": properties, "additionalProperties": False}

    def field(self, field: Any) -> Json:
        if is_map(field):
            return {"type": "object", "additionalProperties": self.field(field.message_type.fields_by_name["value"])}
        if field.message_type:
            schema = self.message(field.message_type)
        elif field.enum_type:
            schema = self.enum(field.enum_type)
        else:
            schema = SCALARS[field.type]
        return {"type": "array", "items": schema} if field.is_repeated else schema

    def message(self, message: Any) -> Json:
        if message.full_name in WELL_KNOWN:
            return WELL_KNOWN[message.full_name]
        if message.name not in self.schemas:
            self.schemas[message.name] = self.described(message, self.properties(message.fields))
        return {"$ref": f"#/components/schemas/{message.name}"}

    def enum(self, enum: Any) -> Json:
        meanings = [f"- `{value.name}`: {self._comments[f'{enum.full_name}.{value.name}']}" for value in enum.values]
        description = "\n".join([self._comments[enum.full_name], "", *meanings])
        self.schemas[enum.name] = {"type": "string", "enum": list(enum.values_by_name), "description": description}
        return {"$ref": f"#/components/schemas/{enum.name}"}


def comments_of(file: FileDescriptorProto) -> Iterator[tuple[str, str]]:
    """Yields full names with their comments. A location's path has a field number and an index for each level."""
    for location in file.source_code_info.location:
        if location.leading_comments and len(location.path) in (2, 4):
            element: Any = file
            name = file.package
            for number, index in zip(location.path[::2], location.path[1::2], strict=True):
                element = getattr(element, element.DESCRIPTOR.fields_by_number[number].name)[index]
                name += f".{element.name}"
            yield name, inspect.cleandoc("\n" + location.leading_comments)


def header_references(binding: Binding) -> list[dict[str, str]]:
    names = ["ExternalUser"] if binding.verb == "GET" else ["ExternalUser", "RequestId"]
    return [{"$ref": f"#/components/parameters/{name}"} for name in names]
