"""Errors whose message is a sentence that a user can act on. Each has the name of its gRPC status code."""


class DicastError(Exception):
    code = "INTERNAL"

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field
        """The request's field that is at fault, if one is."""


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


BY_CODE = {error.code: error for error in DicastError.__subclasses__()} | {"DEADLINE_EXCEEDED": Unavailable}


def quoted(text: str) -> str:
    """A user's text for use in a message: short, on one line, and with control characters spelled out."""
    shown = text if len(text) <= 120 else f"{text[:60]}…{text[-59:]}"
    return '"' + "".join(each if each.isprintable() else ascii(each)[1:-1] for each in shown) + '"'
