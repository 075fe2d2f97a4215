"""Errors whose message is a sentence that a user can act on. Each has the name of its gRPC status code.

A message is shown on every interface, so it names no command, option or internal id. An interface that can add such a
hint finds it by the error's `reason`.
"""

import enum
from collections.abc import Mapping


class Reason(enum.StrEnum):
    """Why a request was refused, where a client may have a way out of its own to offer."""

    NO_TOKEN = "NO_TOKEN"
    INVALID_TOKEN = "INVALID_TOKEN"
    CONFIGURED_TOKEN = "CONFIGURED_TOKEN"
    PROBLEM_ARCHIVED = "PROBLEM_ARCHIVED"
    PROBLEM_EXISTS = "PROBLEM_EXISTS"
    NOT_PUBLISHED = "NOT_PUBLISHED"
    NOT_A_PROGRAMMING_PROBLEM = "NOT_A_PROGRAMMING_PROBLEM"
    NOT_AN_EXCEL_TASK = "NOT_AN_EXCEL_TASK"
    NO_MODEL_WORKBOOK = "NO_MODEL_WORKBOOK"
    NO_WORKBOOK_READER = "NO_WORKBOOK_READER"
    UNKNOWN_PROTOCOL = "UNKNOWN_PROTOCOL"
    UNKNOWN_NODE = "UNKNOWN_NODE"
    RESULTS_FINAL = "RESULTS_FINAL"
    INVALID_SAMPLE = "INVALID_SAMPLE"


class DicastError(Exception):
    code = "INTERNAL"

    def __init__(
        self,
        message: str,
        field: str = "",
        *,
        reason: str = "",
        metadata: Mapping[str, str] | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.field = field
        """The request's field that is at fault, if one is."""
        self.reason = reason
        """A `Reason`, one that a newer server knows, or empty."""
        self.metadata = dict(metadata or {})
        """What the reason is about, such as {"problem": "sum"}."""
        self.retry_after = retry_after
        """After how many seconds the same request is worth sending again, or None if the server does not say."""


class Invalid(DicastError):
    code = "INVALID_ARGUMENT"


class NotFound(DicastError):
    code = "NOT_FOUND"


class AlreadyExists(DicastError):
    code = "ALREADY_EXISTS"


class NotReady(DicastError):
    """The request is well formed, but something else has to happen first."""

    code = "FAILED_PRECONDITION"


class Conflict(DicastError):
    """The request carried a stale revision."""

    code = "ABORTED"


class Unauthenticated(DicastError):
    code = "UNAUTHENTICATED"


class Forbidden(DicastError):
    code = "PERMISSION_DENIED"


class TooMuch(DicastError):
    code = "RESOURCE_EXHAUSTED"


class Unavailable(DicastError):
    """A server did not answer. The same request may work later."""

    code = "UNAVAILABLE"


class Corrupt(DicastError):
    code = "DATA_LOSS"


class StillJudging(DicastError, TimeoutError):
    """The time that the caller allowed for waiting is over. The client raises it, and no server does."""

    code = "DEADLINE_EXCEEDED"


BY_CODE = {error.code: error for error in DicastError.__subclasses__()} | {"DEADLINE_EXCEEDED": Unavailable}


def quoted(text: str) -> str:
    """A user's text for use in a message: short, on one line, and with control characters spelled out."""
    shown = text if len(text) <= 120 else f"{text[:60]}…{text[-59:]}"
    if not shown.isprintable():
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in shown)
    return f'"{shown}"'
