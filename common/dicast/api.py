"""The public API as data: its services, and its messages as JSON."""

import importlib
import pkgutil
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message

from dicast import v1


def public_services() -> list[ServiceDescriptor]:
    names = [module.name for module in pkgutil.iter_modules(v1.__path__) if module.name.endswith("_pb2")]
    files = [importlib.import_module(f"dicast.v1.{name}").DESCRIPTOR for name in names]
    return [service for file in files for service in file.services_by_name.values()]


def as_json(message: Message) -> dict[str, Any]:
    """With the protos' own field names, and with zero values present."""
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
