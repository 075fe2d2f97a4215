"""What a webhook may be, who may have one, and when a delivery is tried again."""

import base64
import email.utils
import random
import secrets
from datetime import UTC, datetime

from yarl import URL

from dicast.errors import Forbidden, Invalid, NotFound, quoted
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast.v1.webhook_pb2 import Webhook
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.destinations import Networks, check_url
from dicast_catalog.platform.outbox import WebhookEvent
from dicast_rules.text_fields import checked_line

MAX_WEBHOOKS = 10
MINUTE = 60
HOUR = 3600
RETRY_SECONDS = (5, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, 24 * HOUR, 24 * HOUR)
"""The wait after each failed try but the last."""
MAX_TRIES = len(RETRY_SECONDS) + 1
JITTER = 0.2
LONGEST_RETRY_AFTER_SECONDS = HOUR


def check_may_have_webhooks(caller: Caller) -> None:
    if caller.role == ROLE_STUDENT:
        raise Forbidden("Only teachers, services and admins have webhooks, and not on behalf of an external user.")


def check_field(webhook: Webhook, field: str, allowed: Networks) -> None:
    if field == "url":
        check_url(webhook.url, allowed, "url")
        check_has_no_password(webhook.url)
    elif field == "description":
        checked_line(webhook.description, "description", 200)
    elif field == "events":
        check_events(list(webhook.events))


def check_has_no_password(url: str) -> None:
    if "@" in URL(url).raw_authority:
        advice = "Check the signature of its messages instead."
        raise Invalid(f"A webhook's URL is shown in lists, so it cannot hold a user name or password. {advice}", "url")


def check_events(events: list[str]) -> None:
    choices = " and ".join(WebhookEvent)
    if not events:
        raise Invalid(f"Say which events the webhook is told of. They are {choices}.", "events")
    for event in events:
        if event not in list(WebhookEvent):
            raise Invalid(f"There is no event {quoted(event)}. The events are {choices}.", "events")


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def seconds_to_next_try(tries: int, retry_after: float) -> float | None:
    """Returns how long to wait after that many tries have failed, or None if they were all."""
    if tries >= MAX_TRIES:
        return None
    return max(RETRY_SECONDS[tries - 1] * random.uniform(1, 1 + JITTER), retry_after)


def retry_after_seconds(header: str, now: datetime) -> float:
    """Returns the wait that a Retry-After header asks for, in seconds or as a date. It is 0 if it makes no sense."""
    if header.isdecimal():
        return min(float(header), LONGEST_RETRY_AFTER_SECONDS)
    try:
        date = email.utils.parsedate_to_datetime(header)
    except ValueError, OverflowError:
        return 0
    wait = date.replace(tzinfo=date.tzinfo or UTC) - now
    return min(max(wait.total_seconds(), 0), LONGEST_RETRY_AFTER_SECONDS)


def no_such_webhook(webhook_id: int) -> NotFound:
    return NotFound(f"You have no webhook {webhook_id}.", "id")


def no_such_delivery(name: str) -> NotFound:
    return NotFound(f"You have no delivery {quoted(name)}. It may have expired.", "delivery")
