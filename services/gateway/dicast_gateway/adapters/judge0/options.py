"""Turns the attributes of a new submission into an ExecuteRequest, or into what is wrong with each."""

import contextlib
import math
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from dicast.errors import Invalid
from dicast.limits import KB, MIN_TIME_LIMIT_MS
from dicast.v1.execution_pb2 import CALLBACK_FORMAT_JUDGE0, Callback, ExecuteRequest
from dicast_gateway.adapters.judge0.languages import family_with_id
from dicast_gateway.adapters.languages import Installed
from dicast_gateway.adapters.messages import decoded_base64
from dicast_rules.executions import RETURNED_BYTES
from dicast_rules.judge0.submissions import FIXED_OPTIONS, LANGUAGE_ID_LABEL, MARK, PROJECT_ID

Errors = dict[str, list[str]]
MAX_ARGUMENTS_LENGTH = 512
WHOLE_OUTPUT_KB = RETURNED_BYTES // 2 // KB
"""So much of standard output is returned for certain, however much went to standard error."""
KINDS_IN_WORDS: dict[type, str] = {str: "a string", int: "a whole number", float: "a number", bool: "true or false"}


class Range(NamedTuple):
    least: float
    default: float
    most: float
    field: str
    """The field of ExecuteRequest that it sets."""
    factor: float
    """What converts it to that field's unit."""


LIMITS = {
    "cpu_time_limit": Range(MIN_TIME_LIMIT_MS / 1000, 5, 60, "time_limit_ms", 1000),
    "wall_time_limit": Range(1, 10, 60, "wall_time_limit_ms", 1000),
    "memory_limit": Range(16_000, 128_000, 4096 * KB, "memory_limit_mb", 1 / KB),
    "max_file_size": Range(1, 1024, WHOLE_OUTPUT_KB, "output_limit_kb", 1),
}
"""The defaults are Judge0's."""


class Tolerated(NamedTuple):
    """The values that are taken for an option that sets nothing."""

    least: float
    most: float


TOLERATED = {
    # Judge0 lets a program run on for this long only to measure it. Its status is the same.
    "cpu_extra_time": Tolerated(0, LIMITS["cpu_time_limit"].most),
    # Judge0's default was 30, and later 60. To send a default means the same as to leave it out.
    "max_processes_and_or_threads": Tolerated(30, FIXED_OPTIONS["max_processes_and_or_threads"]),
    "number_of_runs": Tolerated(1, 1),
}
DEFAULT_STACK_LIMIT_KB = 64_000
"""Judge0's."""


class Submission:
    """Reads the attributes. Unless there are `errors`, `request` lacks only the files in the ZIP `archive`."""

    def __init__(self, attributes: Mapping[str, Any], installed: Installed, *, in_base64: bool) -> None:
        self.request = ExecuteRequest(labels=MARK)
        self.source_file = ""
        self.is_project = False
        self.archive = b""
        self.errors: Errors = {}
        self._attributes = attributes
        self._in_base64 = in_base64
        self._case = self.request.cases.add()
        with self._noting_errors():
            self._read_language(installed)
        for name, limit in LIMITS.items():
            with self._noting_errors():
                self._read_limit(name, limit)
        for name, tolerated in TOLERATED.items():
            with self._noting_errors():
                self._check_tolerated(name, tolerated)
        for name in ("enable_network", "enable_per_process_and_thread_time_limit"):
            with self._noting_errors():
                self._check_false(name)
        for step in (
            self._read_source,
            self._read_archive,
            self._read_case,
            self._read_compiler_options,
            self._read_redirection,
            self._read_callback,
            self._check_stack_limit,
            self._check_memory_switch,
        ):
            with self._noting_errors():
                step()

    @contextlib.contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            self.errors[error.field] = [str(error)]

    def _read_language(self, installed: Installed) -> None:
        number = self._value("language_id", int)
        if number is None:
            raise Invalid("can't be blank", "language_id")
        family = family_with_id(number, installed)
        self.source_file = family.source_file
        self.is_project = number == PROJECT_ID
        self.request.language = family.language
        self.request.labels[LANGUAGE_ID_LABEL] = str(number)

    def _read_source(self) -> None:
        source = self._content("source_code") or b""
        if self.is_project:
            self._check_blank_in_project("source_code", source.strip())
            return
        if not source.strip():
            raise Invalid("can't be blank", "source_code")
        try:
            self.request.source = source.decode()
        except UnicodeDecodeError:
            self.request.files.add(name=self.source_file, data=source)

    def _read_archive(self) -> None:
        self.archive = from_base64(self._value("additional_files", str) or "", "additional_files")
        if self.is_project and not self.archive:
            raise Invalid("can't be blank", "additional_files")

    def _read_case(self) -> None:
        if (stdin := self._content("stdin")) is not None:
            self._case.stdin_data = stdin
        if (expected := self._content("expected_output")) is not None:
            self._case.expected_output_data = expected
        self._case.arguments.extend(self._words("command_line_arguments"))

    def _read_compiler_options(self) -> None:
        self.request.compiler_arguments.extend(self._words("compiler_options"))

    def _read_redirection(self) -> None:
        self.request.merge_stderr = bool(self._value("redirect_stderr_to_stdout", bool))

    def _read_callback(self) -> None:
        if url := self._value("callback_url", str):
            self.request.callback.CopyFrom(Callback(url=url, format=CALLBACK_FORMAT_JUDGE0))

    def _read_limit(self, name: str, limit: Range) -> None:
        value = self._value(name, float)
        if value is None:
            value = limit.default
        if value > limit.most:
            raise Invalid(f"must be less than or equal to {limit.most}", name)
        if not value >= limit.least:  # which NaN is not either
            raise Invalid(f"must be greater than or equal to {limit.least}", name)
        setattr(self.request, limit.field, math.ceil(round(value * limit.factor, 6)))

    def _check_tolerated(self, name: str, tolerated: Tolerated) -> None:
        value = self._value(name, float)
        if value is None or tolerated.least <= value <= tolerated.most:
            return
        if tolerated.least == tolerated.most:
            raise Invalid(f"can only be {tolerated.most} here, so leave it out", name)
        raise Invalid(f"can only be from {tolerated.least} to {tolerated.most} here, so leave it out", name)

    def _check_false(self, name: str) -> None:
        if self._value(name, bool):
            raise Invalid("can only be false here, so leave it out", name)

    def _check_memory_switch(self) -> None:
        """Either value is taken. In Judge0's early releases, true meant one limit for all processes, as here."""
        self._value("enable_per_process_and_thread_memory_limit", bool)

    def _check_stack_limit(self) -> None:
        stack = self._value("stack_limit", float)
        memory = self._value("memory_limit", float) or LIMITS["memory_limit"].default
        if stack and not stack >= min(memory, DEFAULT_STACK_LIMIT_KB):
            reason = "memory_limit alone bounds the stack"
            raise Invalid(f"cannot be below {DEFAULT_STACK_LIMIT_KB} here, as {reason}, so leave it out", "stack_limit")

    def _check_blank_in_project(self, name: str, value: object) -> None:
        if self.is_project and value:
            raise Invalid("must be blank in a multi-file program, whose scripts say what to compile and run", name)

    def _words(self, name: str) -> list[str]:
        text = self._value(name, str) or ""
        self._check_blank_in_project(name, text.strip())
        if len(text) > MAX_ARGUMENTS_LENGTH:
            raise Invalid(f"is too long (maximum is {MAX_ARGUMENTS_LENGTH} characters)", name)
        try:
            return shlex.split(text) if text else []
        except ValueError as error:
            raise Invalid(f"cannot be split into words: {str(error).lower()}", name) from None

    def _content(self, name: str) -> bytes | None:
        text = self._value(name, str)
        if text is None:
            return None
        return from_base64(text, name) if self._in_base64 else text.encode()

    def _value[Value](self, name: str, kind: type[Value]) -> Value | None:
        """As in Rails, a number may stand for a string and a string for a number, and an empty one for none."""
        value = self._attributes.get(name)
        if value is None or (value == "" and kind is not str):
            return None
        if kind is str and type(value) in (int, float):
            value = str(value)
        try:
            return msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError:
            raise Invalid(f"must be {KINDS_IN_WORDS[kind]}", name) from None


def from_base64(text: str, field: str) -> bytes:
    try:
        return decoded_base64(text)
    except ValueError:
        raise Invalid("is not Base64", field) from None
