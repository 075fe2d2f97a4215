"""How a delivery's message is made."""

import asyncio
from datetime import UTC, datetime
from unittest.mock import Mock

from dicast.v1.submission_pb2 import Submission
from dicast_catalog.webhooks import contents, rules
from dicast_catalog.webhooks.store import Target


def test_a_message_is_dated_before_its_result_is_read_so_an_old_result_never_looks_newer(monkeypatch):
    clock = Mock()
    clock.now.return_value = datetime.fromtimestamp(1000, UTC)

    async def read_slowly(*_):
        clock.now.return_value = datetime.fromtimestamp(1005, UTC)
        return [Submission(id=1)]

    monkeypatch.setattr(contents, "datetime", clock)
    monkeypatch.setattr(contents.submissions, "results", read_slowly)
    claimed = Mock(submission_id=1, created_at=clock.now(), target=Target("", [rules.new_secret()]))
    message = asyncio.run(contents.Contents(Mock(), Mock()).message_of(claimed))
    assert message.headers["webhook-timestamp"] == "1000"
