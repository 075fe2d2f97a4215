"""What a form sent."""

from starlette.datastructures import FormData, UploadFile

from dicast.errors import Invalid, quoted
from dicast.limits import KB, too_large
from dicast.v1.files_pb2 import File
from dicast_rules.typed_numbers import typed_number

MAX_NUMBER = 2**31 - 1
MAX_LIST_BYTES = 128 * KB


class Form:
    """Scripts send a textarea as a file, because a browser changes the line ends of a plain field.

    They also name each field that the person changed in `changed`, and send what it was before as `seen.NAME`.
    """

    def __init__(self, fields: dict[str, list[File]]) -> None:
        self._fields = fields
        self._changed = set(self.texts("changed"))

    @classmethod
    async def read(cls, data: FormData) -> Form:
        fields: dict[str, list[File]] = {}
        for name, value in data.multi_items():
            if isinstance(value, UploadFile):
                file = File(filename=value.filename or "", content=await value.read())
            else:
                file = File(content=value.encode())
            fields.setdefault(name, []).append(file)
        await data.close()
        return cls(fields)

    def __contains__(self, name: str) -> bool:
        return bool(self._fields.get(name))

    def is_changed(self, name: str) -> bool:
        return name in self._changed

    def seen(self, name: str) -> list[str]:
        """Returns the field's value as the person saw it, before any change of theirs."""
        return self.texts(f"seen.{name}" if self.is_changed(name) else name)

    def with_values(self, values: dict[str, list[str]], seen: dict[str, list[str]]) -> Form:
        """Returns a copy with these values, each of which counts as changed if it differs from `seen`."""
        changed = self._changed - values.keys()
        changed |= {name for name, value in values.items() if value != seen[name]}
        texts = dict(values)
        for name, value in seen.items():
            texts[f"seen.{name}"] = value
        texts["changed"] = sorted(changed)
        fields = {name: [File(content=text.encode()) for text in value] for name, value in texts.items()}
        return Form(self._fields | fields)

    def texts(self, name: str) -> list[str]:
        return [file.content.decode(errors="replace") for file in self._fields.get(name, [])]

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def answer(self, name: str) -> bool | None:
        """Returns whether the field says "yes", or None if it was not sent."""
        return self.text(name) == "yes" if name in self else None

    def file(self, name: str, field: str = "") -> File:
        files = self.files(name)
        if not files:
            raise Invalid("Choose a file.", field or name)
        return files[0]

    def files(self, name: str) -> list[File]:
        return [file for file in self._fields.get(name, []) if file.filename]

    def decimal(self, name: str) -> float | None:
        """Returns None if the field is empty."""
        text = self.text(name).strip()
        return typed_number(text, name) if text else None

    def number(self, name: str, scale: int = 1) -> int | None:
        """Returns None if the field is empty. A time limit is typed in seconds, and has a scale of 1000."""
        text = self.text(name).strip()
        return number_of(text, name, scale) if text else None

    def required(self, name: str, scale: int = 1) -> int:
        value = self.number(name, scale)
        if value is None:
            raise Invalid("Enter a number.", name)
        return value

    def numbers(self, name: str) -> list[int]:
        return [number_of(word, name) for word in self.list_text(name).split()]

    def words(self, name: str) -> list[str]:
        """Returns the names that commas or spaces separate."""
        return self.list_text(name).replace(",", " ").split()

    def list_text(self, name: str) -> str:
        """Returns all that was sent under the name, if it is short enough to be split."""
        text = " ".join(self.texts(name))
        if len(text) > MAX_LIST_BYTES:
            raise Invalid(too_large("The list", len(text.encode()), MAX_LIST_BYTES, "a list"), name)
        return text


def number_of(text: str, field: str, scale: int = 1) -> int:
    value = typed_number(text, field, "whole number" if scale == 1 else "number") * scale
    if abs(value) > MAX_NUMBER:
        raise Invalid(f"{quoted(text)} is too large a number.", field)
    if scale == 1 and not value.is_integer():
        raise Invalid(f"{quoted(text)} is not a whole number.", field)
    return round(value)
