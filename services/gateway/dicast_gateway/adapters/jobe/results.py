"""Turns a finished execution into Jobe's result."""

import enum

from msgspec import Struct

from dicast.errors import DicastError
from dicast.v1 import judging_pb2
from dicast.v1.execution_pb2 import CaseResult, Execution
from dicast_gateway.adapters.folders import SYNTAX_ERROR

WARNINGS_FAIL = ("c", "cpp", "java")
"""Jobe takes anything that these languages' compilers print for an error."""
ESCAPES = {byte: f"\\x{byte:02x}" for byte in range(256) if not 32 <= byte < 127 and chr(byte) not in "\n\r\t"}


class Outcome(enum.IntEnum):
    COMPILATION_ERROR = 11
    RUNTIME_ERROR = 12
    TIME_LIMIT = 13
    SUCCESS = 15
    MEMORY_LIMIT = 17
    SERVER_OVERLOAD = 21


class Result(Struct):
    run_id: str | None
    outcome: Outcome
    cmpinfo: str = ""
    stdout: str = ""
    stderr: str = ""


def result_of(execution: Execution) -> Result:
    if execution.verdict == judging_pb2.VERDICT_JUDGE_ERROR:
        # CodeRunner would mark the answer wrong for outcome 20, and cache that. A 500 leaves the grade alone.
        raise DicastError(f"The run failed, through no fault of the program. {execution.failure}".strip())
    refused = execution.verdict == judging_pb2.VERDICT_COMPILE_ERROR
    if refused and execution.language == "javascript":  # which Jobe does not check before it runs
        return Result(execution.id, Outcome.RUNTIME_ERROR, stderr=execution.compiler_output)
    if refused or (execution.compiler_output and execution.language in WARNINGS_FAIL):
        return Result(execution.id, Outcome.COMPILATION_ERROR, cmpinfo=execution.compiler_output)
    case = execution.results[0]
    if case.stderr.startswith(SYNTAX_ERROR):
        return Result(execution.id, Outcome.COMPILATION_ERROR, cmpinfo=case.stderr.removeprefix(SYNTAX_ERROR))
    stderr = as_text(case.stderr, case.stderr_data)
    if execution.language == "java":
        stderr = stderr.replace("\n\t", "\n" + 8 * " ")
    outcome, stderr = ending_of(case, stderr)
    return Result(execution.id, outcome, stdout=as_text(case.stdout, case.stdout_data), stderr=stderr)


def ending_of(case: CaseResult, stderr: str) -> tuple[Outcome, str]:
    """Returns the outcome, and the standard error that goes with it. Jobe goes by that, and never by the exit code."""
    if case.verdict in (judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED, judging_pb2.VERDICT_OUTPUT_LIMIT_EXCEEDED):
        return Outcome.TIME_LIMIT, ""  # CodeRunner shows any run with standard error as a runtime error
    if case.verdict == judging_pb2.VERDICT_MEMORY_LIMIT_EXCEEDED:
        return Outcome.MEMORY_LIMIT, stderr
    if case.signal:
        return Outcome.RUNTIME_ERROR, f"{stderr}{case.message}\n"
    return Outcome.RUNTIME_ERROR if stderr else Outcome.SUCCESS, stderr


def as_text(text: str, bytes_if_not_utf8: bytes) -> str:
    """Jobe spells out every byte but printable ASCII in an output that is not UTF-8."""
    return bytes_if_not_utf8.decode("latin-1").translate(ESCAPES) or text
