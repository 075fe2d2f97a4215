"""dicast's JSON must be protobuf's own mapping, for every message of the API."""

import json
import math

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message_factory import GetMessageClass

from dicast.api import as_json, public_services
from dicast.v1.judging_pb2 import Judging

VALUES = {
    FieldDescriptor.TYPE_STRING: "π <b>",
    FieldDescriptor.TYPE_BYTES: b"\xff\xfe\0",
    FieldDescriptor.TYPE_BOOL: True,
    FieldDescriptor.TYPE_DOUBLE: 0.1,
    FieldDescriptor.TYPE_FLOAT: 0.1,
}


def fill(message, depth=4):
    for field in message.DESCRIPTOR.fields:
        held = getattr(message, field.name)
        if not field.message_type:
            value = VALUES.get(field.type, 1)
            if field.is_repeated:
                held.append(value)
            else:
                setattr(message, field.name, value)
        elif depth and field.message_type.name == "FieldMask":
            held.paths.append("time_limit_ms")
        elif depth:
            fill(held.add() if field.is_repeated else held, depth - 1)
    return message


def assert_is_protobufs_json(message):
    expected = json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
    )
    assert json.dumps(as_json(message)) == json.dumps(expected)


def test_every_message_of_the_api_is_written_as_protobuf_writes_it():
    for service in public_services():
        for method in service.methods:
            for descriptor in (method.input_type, method.output_type):
                assert_is_protobufs_json(GetMessageClass(descriptor)())
                assert_is_protobufs_json(fill(GetMessageClass(descriptor)()))


def test_numbers_that_json_lacks_and_verdicts_without_a_name_are_written_as_protobuf_writes_them():
    for score in (math.inf, -math.inf, math.nan, -0.0):
        assert_is_protobufs_json(Judging(score=score, verdict=999))
