import asyncio
import contextlib

import pytest
from hypothesis import given, settings

from dicast.errors import Invalid
from dicast.limits import MAX_PACKAGE_TESTS, MAX_RULES_CELLS
from dicast.v1.rule_pb2 import SetRulesRequest
from dicast.v1.team_pb2 import AddParticipantsRequest
from dicast.v1.version_pb2 import Sample, UpdateDraftRequest, Version
from dicast_server import wire
from tests.strategies import damaged


def parsed_size(message):
    return asyncio.run(wire.parsed_size(message.SerializeToString(), message.DESCRIPTOR))


def test_the_largest_real_requests_pass():
    rules = SetRulesRequest()
    for _ in range(MAX_RULES_CELLS // 1000):
        rule = rules.rules.add(cell="A1:A1000")
        for number in range(1000):
            rule.value.add().cells.add(number=number)
    users = AddParticipantsRequest(users=[f"student-{number}" for number in range(50_000)])
    samples = UpdateDraftRequest(draft=Version(samples=[Sample(input="1", output="1")] * MAX_PACKAGE_TESTS))
    for request in (rules, users, samples):
        assert request.ByteSize() < parsed_size(request) <= wire.MAX_PARSED_BYTES


def test_many_empty_items_are_refused():
    request = UpdateDraftRequest()
    for _ in range(300_000):
        request.draft.tests.add()
    with pytest.raises(Invalid, match="more items"):
        parsed_size(request)


MANY_SAMPLES = UpdateDraftRequest(draft=Version(samples=[Sample(input="1 2")] * 500)).SerializeToString()


@settings(max_examples=20)
@given(damaged(MANY_SAMPLES, max_changes=20))
def test_a_damaged_message_is_estimated_or_refused(message):
    with contextlib.suppress(Invalid):
        assert asyncio.run(wire.parsed_size(message, UpdateDraftRequest.DESCRIPTOR)) > len(message)
