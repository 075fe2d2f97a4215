"""Makes an ExecuteRequest from the arguments of `execute`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from dicast.client.calling import new_request_id
from dicast.client.inline import (
    CheckerLike,
    ComparisonLike,
    Content,
    Files,
    check_is_list,
    check_is_unicode,
    check_keys,
    checker_message,
    inline_files,
    text_or_data,
    token_rule,
)
from dicast.errors import Invalid
from dicast.v1.execution_pb2 import Case, ExecuteRequest

WHOLE_NUMBERS = ("time_limit_ms", "wall_time_limit_ms", "memory_limit_mb", "output_limit_kb", "keep_seconds")
TEXTS = ("language", "request_id")


class CaseFields(TypedDict, total=False):
    stdin: Content
    expected_output: Content | None
    arguments: Sequence[str]
    files: Files
    fetch_files: Sequence[str]


class PlainOptions(TypedDict, total=False):
    """These are the fields of ExecuteRequest that have the same names."""

    language: str
    time_limit_ms: int | None
    wall_time_limit_ms: int | None
    memory_limit_mb: int | None
    output_limit_kb: int | None
    stop_at_failure: bool
    merge_stderr: bool
    compiler_arguments: Sequence[str]
    labels: Mapping[str, str]
    keep_seconds: int | None
    request_id: str


class ExecuteOptions(PlainOptions, total=False):
    inputs: Iterable[Content] | None
    """The standard input of each case."""
    expected_outputs: Iterable[Content | None] | None
    """What each of those cases should print, or None where it is not judged."""
    cases: Iterable[CaseFields | Case] | None
    """In place of those two, for cases with arguments or files."""
    files: Files
    """The solution's other files. Without a source, the first of them starts."""
    comparison: ComparisonLike | None
    checker: CheckerLike | None


def execute_request(source: Content | ExecuteRequest, options: ExecuteOptions) -> ExecuteRequest:
    """Returns a request of the client's own, which has a request id."""
    request = ExecuteRequest()
    if not isinstance(source, ExecuteRequest):
        request = request_from(source, options)
    elif options:
        raise TypeError(f"An ExecuteRequest is complete in itself. Set `{min(options)}` in it.")
    else:
        request.CopyFrom(source)
    request.request_id = request.request_id or new_request_id()
    return request


def request_from(source: Content, options: ExecuteOptions) -> ExecuteRequest:
    check_keys("An execution", options, ExecuteOptions.__annotations__)
    check_whole_numbers(options)
    check_texts(options)
    check_strings("compiler_arguments", options.get("compiler_arguments"))
    check_labels(options.get("labels") or {})
    plain: dict[str, Any] = {name: value for name, value in options.items() if name in PlainOptions.__annotations__}
    return ExecuteRequest(
        source=source_text(source),
        files=inline_files(options.get("files") or {}),
        cases=cases_in(options),
        tokens=token_rule(options.get("comparison")),
        checker=checker_message(options.get("checker")),
        **plain,
    )


def source_text(source: object) -> str:
    if isinstance(source, os.PathLike):
        raise TypeError('The source is its text, not a path. Pass path.read_text(), or files={"main.py": path}.')
    if isinstance(source, str):
        check_is_unicode("source", source)
        return source
    if not isinstance(source, bytes):
        raise TypeError(f"The source is its text, not {type(source).__name__}.")
    try:
        return source.decode()
    except UnicodeDecodeError:
        raise Invalid(
            "The source is not UTF-8. To keep its bytes, pass it as the first of `files`.", "source"
        ) from None


def check_whole_numbers(options: Mapping[str, object]) -> None:
    for name in WHOLE_NUMBERS:
        value = options.get(name)
        if isinstance(value, float | str):
            raise TypeError(f"`{name}` must be int, not {type(value).__name__}.")


def check_texts(options: Mapping[str, object]) -> None:
    for name in TEXTS:
        value = options.get(name)
        if not isinstance(value, str | None):
            raise TypeError(f"`{name}` must be str, not {type(value).__name__}.")


def check_strings(name: str, values: Sequence[object] | None) -> None:
    check_is_list(name, values)
    if not isinstance(values, Sequence | None):
        raise TypeError(f"`{name}` takes a list, not {type(values).__name__}.")
    for value in values or ():
        if not isinstance(value, str):
            raise TypeError(f"Each of `{name}` must be str, not {type(value).__name__}.")


def check_labels(labels: Mapping[str, object]) -> None:
    if not isinstance(labels, Mapping):
        raise TypeError('`labels` maps keys to texts, as in {"batch": "7"}.')
    for key, value in labels.items():
        if not isinstance(value, str):
            raise TypeError(f"The label {key!r} must be str, not {type(value).__name__}.")


def cases_in(options: ExecuteOptions) -> list[Case]:
    for name in ("inputs", "expected_outputs", "cases"):
        check_is_list(name, options.get(name))
    inputs = options.get("inputs")
    outputs = options.get("expected_outputs")
    cases = options.get("cases")
    if cases is None and inputs is None and outputs is None:
        return []
    if cases is None:
        found = paired_cases(inputs, outputs)
    elif inputs is None and outputs is None:
        found = [case_message(case) for case in cases]
    else:
        raise TypeError("Give either `cases`, or `inputs` and `expected_outputs`, but not both.")
    if not found:  # the service would run it once, and a grader would take that for passing every test
        raise Invalid("The list of cases is empty. To run the program once on no input, leave it out.", "cases")
    return found


def paired_cases(inputs: Iterable[Content] | None, outputs: Iterable[Content | None] | None) -> list[Case]:
    inputs = [""] if inputs is None else list(inputs)
    outputs = [None] * len(inputs) if outputs is None else list(outputs)
    if len(inputs) != len(outputs):
        cause = f"`inputs` has {len(inputs)} and `expected_outputs` has {len(outputs)}"
        raise Invalid(f"Each input needs one expected output, or None, but {cause}.", "cases")
    return [Case(**standard_streams(stdin, output)) for stdin, output in zip(inputs, outputs, strict=True)]


def standard_streams(stdin: Content, expected_output: Content | None) -> dict[str, Any]:
    fields = text_or_data("stdin", stdin)
    if expected_output is not None:
        fields |= text_or_data("expected_output", expected_output)
    return fields


def case_message(case: CaseFields | Case) -> Case:
    if isinstance(case, Case):
        return case
    if not isinstance(case, Mapping):
        raise TypeError(f'A case is a dict such as {{"stdin": "1 2"}}, not {type(case).__name__}. Or use `inputs`.')
    check_keys("A case", case, CaseFields.__annotations__)
    check_strings("arguments", case.get("arguments"))
    check_strings("fetch_files", case.get("fetch_files"))
    return Case(
        **standard_streams(case.get("stdin", ""), case.get("expected_output")),
        arguments=case.get("arguments"),
        files=inline_files(case.get("files") or {}),
        fetch_files=case.get("fetch_files"),
    )
