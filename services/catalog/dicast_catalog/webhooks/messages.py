"""The HTTP requests that deliveries become."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import UUID

import standardwebhooks

JSON = {"Content-Type": "application/json"}


class Message(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes


def event_body(event: str, time: datetime, data: Mapping[str, object]) -> bytes:
    timestamp = time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return json.dumps({"type": event, "timestamp": timestamp, "data": data}, separators=(",", ":")).encode()


def signed(url: str, message_id: UUID, body: bytes, secrets: Sequence[str], time: datetime) -> Message:
    """Returns a message with a signature by each of the secrets."""
    signatures = [standardwebhooks.Webhook(secret).sign(str(message_id), time, body) for secret in secrets]
    headers = {
        **JSON,
        "webhook-id": str(message_id),
        "webhook-timestamp": str(int(time.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    return Message("POST", url, headers, body)


def callback(url: str, message_id: UUID, body: bytes) -> Message:
    """Returns a message as Judge0 sends them, which is by PUT and unsigned."""
    return Message("PUT", url, {**JSON, "webhook-id": str(message_id)}, body)
