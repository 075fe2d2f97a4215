"""One account's calls wait only behind each other, and are not read before they are let in."""

import contextlib
import threading

import grpc
import pytest

from dicast.v1.user_pb2 import GetUserRequest
from dicast_catalog.api.admission import TRUSTED_SECONDS

UPDATE_DRAFT = "/dicast.v1.VersionService/UpdateDraft"
GET_USER = "/dicast.v1.UserService/GetUser"


@pytest.fixture
def channel(stack):
    with grpc.insecure_channel(stack.settings["DICAST_GRPC"], [("grpc.enable_http_proxy", 0)]) as opened:
        yield opened


@contextlib.contextmanager
def held_back(channel, token):
    """Gives a call whose request is sent only when the block ends."""
    may_send = threading.Event()

    def requests():
        may_send.wait()
        yield GetUserRequest(name="me").SerializeToString()

    try:
        yield channel.stream_unary(GET_USER).future(requests(), metadata=[("authorization", f"Bearer {token}")])
    finally:
        may_send.set()


def test_a_wrong_token_is_refused_before_its_request_is_sent(channel):
    with held_back(channel, "wrong") as call:
        assert call.code() == grpc.StatusCode.UNAUTHENTICATED


def test_calls_that_never_send_hold_up_nobody_else(channel, student, teacher):
    with contextlib.ExitStack() as waiting:
        calls = [waiting.enter_context(held_back(channel, student.token)) for _ in range(40)]
        assert teacher.get_user().name == teacher.name
    assert {call.code() for call in calls} == {grpc.StatusCode.OK}


def test_a_call_that_was_held_back_ends_with_its_account(channel, admin, student):
    with held_back(channel, student.token) as call:
        # Once a later call has been answered, the token of this one has been checked.
        later = GetUserRequest(name="me").SerializeToString()
        channel.unary_unary(GET_USER)(later, metadata=[("authorization", f"Bearer {student.token}")])
        with pytest.raises(grpc.FutureTimeoutError):  # that check has to grow old
            call.result(timeout=TRUSTED_SECONDS)
        admin.update_user(student.name, disabled=True)
    assert call.code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize(
    ("request_bytes", "words"),
    [
        (b"\x1a\x80\x89\x7a" + b"\x4a\x00" * 1_000_000, "more items in its lists"),
        (b"\xff" * 20, "not a message of this method's type"),
        (b"\xff" * 20_000, "not a message of this method's type"),
    ],
    ids=["swelling", "small nonsense", "large nonsense"],
)
def test_a_request_that_would_swell_or_is_no_message_is_refused(channel, student, request_bytes, words):
    with pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(UPDATE_DRAFT)(request_bytes, metadata=[("authorization", f"Bearer {student.token}")])
    assert (refusal.value.code(), words in refusal.value.details()) == (grpc.StatusCode.INVALID_ARGUMENT, True)
