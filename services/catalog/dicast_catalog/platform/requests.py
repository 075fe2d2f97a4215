"""What requests of every kind share: request ids, update masks and paging."""

import base64
from collections.abc import Callable, Sequence
from typing import Protocol

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from dicast.errors import Invalid, quoted
from dicast_rules.text_fields import checked_line

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 500
LARGEST_ID = 2**63 - 1


def checked_request_id(request_id: str) -> str | None:
    return checked_line(request_id, "request_id", 64) or None


def fields_to_update(mask: FieldMask, values: Message, allowed: Sequence[str]) -> list[str]:
    fields = list(mask.paths) or [field.name for field, _ in values.ListFields()]
    if refused := [field for field in fields if field not in allowed]:
        raise Invalid(f"{quoted(refused[0])} cannot be changed here; these can: {', '.join(allowed)}.", "update_mask")
    if not fields:
        raise Invalid("There is nothing to change. To empty a field or set it to false, name it in `update_mask`.")
    return fields


class PagedRequest(Protocol):
    page_size: int
    page_token: str


class Page:
    """A page token is the key of the last item shown, so a page costs the same however deep it is."""

    def __init__(self, request: PagedRequest) -> None:
        if request.page_size < 0:
            raise Invalid("A page size cannot be negative.", "page_size")
        self._size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        self.limit = self._size + 1
        """How many rows to ask for. The last only shows that there are more."""
        try:
            self.after = base64.b16decode(request.page_token).decode()
        except ValueError:
            raise bad_token() from None

    @property
    def below(self) -> int:
        """The number that this page starts below, in a list that is in descending order of a number."""
        if self.after and not (self.after.isdecimal() and len(self.after) < 19):
            raise bad_token()
        return int(self.after or LARGEST_ID)

    def cut[Item](self, items: list[Item], key: Callable[[Item], object]) -> tuple[list[Item], str]:
        """Returns this page, and the token of the next."""
        shown = items[: self._size]
        if len(items) <= self._size:
            return shown, ""
        last_key = str(key(shown[-1]))
        return shown, base64.b16encode(last_key.encode()).decode()


def bad_token() -> Invalid:
    return Invalid("This list has no such page. Start again from its first page.", "page_token")
