"""Judge0's statuses, and which of them an execution has."""

import enum
import signal

from dicast.v1 import judging_pb2
from dicast.v1.execution_pb2 import Case, CaseResult, Execution
from dicast_rules.executions import expected_output_of

BLANKS = b" \t\n\v\f\r\0"


class Status(enum.Enum):
    IN_QUEUE = 1, "In Queue"
    PROCESSING = 2, "Processing"
    ACCEPTED = 3, "Accepted"
    WRONG_ANSWER = 4, "Wrong Answer"
    TIME_LIMIT_EXCEEDED = 5, "Time Limit Exceeded"
    COMPILATION_ERROR = 6, "Compilation Error"
    SIGSEGV = 7, "Runtime Error (SIGSEGV)"
    SIGXFSZ = 8, "Runtime Error (SIGXFSZ)"
    SIGFPE = 9, "Runtime Error (SIGFPE)"
    SIGABRT = 10, "Runtime Error (SIGABRT)"
    NONZERO_EXIT_CODE = 11, "Runtime Error (NZEC)"
    OTHER_RUNTIME_ERROR = 12, "Runtime Error (Other)"
    INTERNAL_ERROR = 13, "Internal Error"
    EXEC_FORMAT_ERROR = 14, "Exec Format Error"

    def __init__(self, number: int, description: str) -> None:
        self.id = number
        self.description = description

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, "description": self.description}


BY_VERDICT = {
    judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED: Status.TIME_LIMIT_EXCEEDED,
    judging_pb2.VERDICT_MEMORY_LIMIT_EXCEEDED: Status.OTHER_RUNTIME_ERROR,
    judging_pb2.VERDICT_OUTPUT_LIMIT_EXCEEDED: Status.SIGXFSZ,
    judging_pb2.VERDICT_COMPILE_ERROR: Status.COMPILATION_ERROR,
}
BY_SIGNAL: dict[int, Status] = {
    0: Status.NONZERO_EXIT_CODE,
    signal.SIGSEGV: Status.SIGSEGV,
    signal.SIGXFSZ: Status.SIGXFSZ,
    signal.SIGFPE: Status.SIGFPE,
    signal.SIGABRT: Status.SIGABRT,
}


def status_of(execution: Execution) -> Status:
    """The execution has one case, and its `request`."""
    if execution.state == judging_pb2.JUDGING_STATE_RUNNING:
        return Status.PROCESSING
    if execution.state != judging_pb2.JUDGING_STATE_FINISHED:
        return Status.IN_QUEUE
    if execution.verdict == judging_pb2.VERDICT_RUNTIME_ERROR:
        return BY_SIGNAL.get(execution.results[0].signal, Status.OTHER_RUNTIME_ERROR)
    if execution.verdict in (judging_pb2.VERDICT_ACCEPTED, judging_pb2.VERDICT_WRONG_ANSWER):
        return status_of_output(execution.request.cases[0], execution.results[0])
    return BY_VERDICT.get(execution.verdict, Status.INTERNAL_ERROR)


def status_of_output(case: Case, result: CaseResult) -> Status:
    """The node's own verdict is of no use here: it ignores empty lines within an output, and Judge0 does not."""
    if "stdout" in result.truncated:
        return Status.SIGXFSZ
    expected = expected_output_of(case)
    if expected is None or outputs_match(expected, stdout_of(result)):
        return Status.ACCEPTED
    return Status.WRONG_ANSWER


def outputs_match(expected: bytes, output: bytes) -> bool:
    """Says whether they differ only in white space at the ends of lines, and at the very end."""
    return expected == output or trimmed_lines(expected) == trimmed_lines(output)


def trimmed_lines(text: bytes) -> list[bytes]:
    return [line.rstrip(BLANKS) for line in text.rstrip(BLANKS).split(b"\n")]


def stdout_of(result: CaseResult) -> bytes:
    return result.stdout_data or result.stdout.encode()
