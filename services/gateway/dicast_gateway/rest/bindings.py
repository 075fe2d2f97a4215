"""Reads from the protos how each RPC is reached over HTTP."""

import re
from typing import Any, NamedTuple

from google.api import annotations_pb2
from google.protobuf.descriptor import Descriptor, MethodDescriptor

from dicast.api import public_services
from dicast.v1.files_pb2 import File


class Binding(NamedTuple):
    """How an RPC is reached over HTTP."""

    method: MethodDescriptor
    verb: str
    path: str
    body: str
    """The request's field that the body fills: `*` for the whole request, or empty for no body."""

    @property
    def path_fields(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)

    @property
    def body_type(self) -> Descriptor:
        request = self.method.input_type
        if self.body == "*":
            return request
        return request.fields_by_name[self.body].message_type or request

    @property
    def is_download(self) -> bool:
        return is_file(self.method.output_type)


def is_file(message: Any) -> bool:
    """Takes a message's descriptor, or the None that is a scalar field's `message_type`."""
    return message is not None and message.full_name == File.DESCRIPTOR.full_name


def is_map(field: Any) -> bool:
    """Takes a field's descriptor."""
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def bindings() -> list[Binding]:
    found = []
    for service in public_services():
        for method in service.methods:
            rule = method.GetOptions().Extensions[annotations_pb2.http]
            verb = rule.WhichOneof("pattern")
            found.append(Binding(method, verb.upper(), getattr(rule, verb), rule.body))
    return found
