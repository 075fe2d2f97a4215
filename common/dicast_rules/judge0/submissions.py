"""An execution as a submission of Judge0's. The execution has one case, and its `request`."""

import base64
import json
import shlex
from collections.abc import Iterable, Mapping

from google.protobuf.timestamp_pb2 import Timestamp

from dicast.limits import KB
from dicast.v1.execution_pb2 import CaseResult, ExecuteRequest, Execution
from dicast_rules.executions import bytes_of, expected_output_of, input_of
from dicast_rules.judge0.statuses import Status, status_of, stdout_of

Attributes = dict[str, object]
"""Those that `base64_encoded` applies to are bytes."""

MARK = {"api": "judge0"}
"""The label of every execution that was made through this API."""
LANGUAGE_ID_LABEL = "judge0.language_id"
PROJECT_ID = 89
"""The language id of a multi-file program, which has scripts in place of a source."""
DEFAULT_FIELDS = ("stdout", "time", "memory", "stderr", "token", "compile_output", "message", "status")
FIXED_OPTIONS = {
    "number_of_runs": 1,
    "cpu_extra_time": 0,
    "max_processes_and_or_threads": 128,
    "enable_per_process_and_thread_time_limit": False,
    "enable_per_process_and_thread_memory_limit": False,
    "enable_network": False,
}
"""What every run has, whatever it asks for."""


def callback_body(execution: Execution) -> bytes:
    """Returns the JSON that goes to a submission's `callback_url`."""
    return json.dumps(selected(outcome_attributes(execution), DEFAULT_FIELDS, in_base64=True)).encode()


def selected(attributes: Mapping[str, object], fields: Iterable[str], *, in_base64: bool) -> Attributes:
    """Returns those fields, ready for JSON. Raises UnicodeDecodeError if one can be written only in base64."""
    chosen = {}
    for name in fields:
        value = attributes[name]
        if isinstance(value, bytes):
            value = (base64.b64encode(value) if in_base64 else value).decode()
        chosen[name] = value
    return chosen


def attributes_of(execution: Execution) -> Attributes:
    """Returns all but `language`, whose name only the nodes know."""
    language_id = int(execution.labels[LANGUAGE_ID_LABEL])
    return {
        **outcome_attributes(execution),
        "language_id": language_id,
        "created_at": iso_time(execution.create_time),
        "finished_at": iso_time(execution.finish_time) if execution.HasField("finish_time") else None,
        **source_attributes(None if language_id == PROJECT_ID else execution.request),
        **request_attributes(execution.request),
    }


def outcome_attributes(execution: Execution) -> Attributes:
    """These include the default fields, and need none of this API's labels."""
    status = status_of(execution)
    return {
        "token": execution.id,
        "status": status.as_json(),
        "status_id": status.id,
        "compile_output": execution.compiler_output.encode() or None,
        "message": message_of(execution, status).encode() or None,
        **result_attributes(execution.results[0] if execution.results else None),
    }


def message_of(execution: Execution, status: Status) -> str:
    if status in (Status.ACCEPTED, Status.WRONG_ANSWER):
        return ""
    if execution.failure or not execution.results:
        return execution.failure
    return execution.results[0].message


def result_attributes(result: CaseResult | None) -> Attributes:
    if result is None:
        return dict.fromkeys(result_attributes(CaseResult()))
    return {
        "stdout": stdout_of(result) or None,
        "stderr": result.stderr_data or result.stderr.encode() or None,
        "exit_code": result.exit_code if result.HasField("exit_code") else None,
        "exit_signal": result.signal or None,
        "time": seconds(result.time_ms),
        "wall_time": seconds(result.wall_time_ms),
        "memory": result.memory_kb,
    }


def source_attributes(request: ExecuteRequest | None) -> Attributes:
    if request is None:
        return {"source_code": None, "compiler_options": None}
    return {
        "source_code": request.source.encode() or bytes_of(request.files[0]),
        "compiler_options": shlex.join(request.compiler_arguments) or None,
    }


def request_attributes(request: ExecuteRequest) -> Attributes:
    [case] = request.cases
    return {
        **FIXED_OPTIONS,
        "stdin": input_of(case) if case.WhichOneof("input") else None,
        "expected_output": expected_output_of(case),
        "command_line_arguments": shlex.join(case.arguments) or None,
        "cpu_time_limit": seconds(request.time_limit_ms),
        "cpu_extra_time": seconds(0),
        "wall_time_limit": seconds(request.wall_time_limit_ms),
        "memory_limit": request.memory_limit_mb * KB,
        "stack_limit": request.memory_limit_mb * KB,
        "max_file_size": request.output_limit_kb,
        "redirect_stderr_to_stdout": request.merge_stderr,
        "callback_url": request.callback.url or None,
        "additional_files": None,
    }


def seconds(milliseconds: int) -> str:
    """Judge0 writes its decimal numbers as strings."""
    return str(milliseconds / 1000)


def iso_time(time: Timestamp) -> str:
    return f"{time.ToDatetime().isoformat(timespec='milliseconds')}Z"
