"""What a request id may be, and what a call is told whose id is used up."""

import re
from collections.abc import Mapping

from dicast.errors import AlreadyExists, DicastError, Invalid, NotReady
from dicast.request_ids import REQUEST_ID, REQUEST_STEP
from dicast_catalog.accounts.rules import Caller

ID_PATTERN = re.compile(r"[A-Za-z0-9_-]{1,60}")
STEP_PATTERN = re.compile(r"[0-9]{1,9}")
MOST_STEPS = 100


def checked_id(request_id: str) -> str:
    if not ID_PATTERN.fullmatch(request_id):
        raise Invalid("A request id is 1 to 60 letters, digits, hyphens and underscores, such as a UUID.", "request_id")
    return request_id


def with_request_id(caller: Caller, metadata: Mapping[str, str]) -> Caller:
    """Returns the caller with the request id in the call's headers. Someone who has no account has no receipts."""
    if caller.is_anonymous or REQUEST_ID not in metadata:
        return caller
    step = metadata.get(REQUEST_STEP, "0")
    if not STEP_PATTERN.fullmatch(step):
        raise Invalid("The step of a request is a whole number, counted from 0.")
    return caller._replace(request_id=checked_id(metadata[REQUEST_ID]), request_step=int(step))


def numbered(name: str, caller: Caller) -> str:
    """Returns the name, made different for each of several calls of one method under one request id."""
    if caller.request_step >= MOST_STEPS:
        raise Invalid(f"One request id covers at most {MOST_STEPS} calls of a method. Use a new one.")
    return f"{name} {caller.request_step}" if caller.request_step else name


def cancelled() -> DicastError:
    return NotReady("This request was cancelled, so it changed nothing.", "request_id")


def done_already() -> DicastError:
    return AlreadyExists("This request was carried out already, so it was not carried out again.", "request_id")
