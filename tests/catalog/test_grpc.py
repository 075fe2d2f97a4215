"""What a client with nothing but gRPC finds."""

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from dicast.api import public_services


@pytest.fixture
def channel(stack):
    with grpc.insecure_channel(stack.settings["DICAST_GRPC"], [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


def test_health_needs_no_token(channel):
    response = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert response.status == response.SERVING


def test_reflection_is_enough_to_make_a_call(channel, stack, problem):
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert {service.full_name for service in public_services()} <= set(reflected.get_services())
    method = DescriptorPool(reflected).FindServiceByName("dicast.v1.ProblemService").methods_by_name["GetProblem"]
    request = GetMessageClass(method.input_type)(problem=problem).SerializeToString()
    call = channel.unary_unary("/dicast.v1.ProblemService/GetProblem")
    response = call(request, metadata=[("authorization", f"Bearer {stack.token}")])
    assert GetMessageClass(method.output_type).FromString(response).published_version == 1


@pytest.mark.parametrize("metadata", [[], [("authorization", "Bearer wrong")], [("authorization", "Basic YTpi")]])
def test_every_method_checks_the_token(channel, metadata):
    for method in (method for service in public_services() for method in service.methods):
        with pytest.raises(grpc.RpcError) as refusal:
            list(channel.unary_stream(f"/{method.containing_service.full_name}/{method.name}")(b"", metadata=metadata))
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED, method.name
