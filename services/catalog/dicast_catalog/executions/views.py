"""Shows an execution's judging as its caller gets it."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from dicast.v1.execution_pb2 import CaseResult, Execution, InlineFile
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, Judging, TestResult


class StoredExecution(NamedTuple):
    """An execution without its request."""

    id: int
    """The id of its row, which is its jobs' `work_id`."""
    public_id: UUID
    judging_id: int
    language: str
    labels: Mapping[str, str]
    keep_seconds: int
    created_at: datetime
    judging: Judging
    is_new: bool = False
    """Whether it was stored a moment ago, and not read, so that no news of it can have been missed."""

    @property
    def is_finished(self) -> bool:
        return self.judging.state == JUDGING_STATE_FINISHED


def shown(stored: StoredExecution, tests: Iterable[TestResult] | None = None) -> Execution:
    """Returns the execution with the results of `tests`, which by default are all that are stored."""
    judging = stored.judging
    execution = Execution(
        id=str(stored.public_id),
        state=judging.state,
        verdict=judging.verdict,
        language=stored.language,
        compiler_output=judging.compiler_message,
        case_count=judging.test_count,
        labels=stored.labels,
        failure=judging.failure,
    )
    execution.create_time.FromDatetime(stored.created_at)
    if stored.is_finished:
        execution.finish_time.CopyFrom(judging.finish_time)
        execution.expire_time.FromDatetime(judging.finish_time.ToDatetime() + timedelta(seconds=stored.keep_seconds))
    execution.results.extend(map(case_result, judging.tests if tests is None else tests))
    return execution


def case_result(test: TestResult) -> CaseResult:
    captured = test.captured
    result = CaseResult(
        number=test.number,
        verdict=test.verdict,
        message=message_of(test),
        time_ms=test.time_ms,
        wall_time_ms=captured.wall_time_ms,
        memory_kb=test.memory_kb,
        files=map(inline_file, captured.files),
        fraction=test.fraction,
        truncated=captured.truncated,
    )
    try:
        result.stdout = captured.stdout.decode()
    except UnicodeDecodeError:
        result.stdout = captured.stdout.decode(errors="replace")
        result.stdout_data = captured.stdout
    try:
        result.stderr = captured.stderr.decode()
    except UnicodeDecodeError:
        result.stderr = captured.stderr.decode(errors="replace")
        result.stderr_data = captured.stderr
    if captured.exit_code < 0:
        result.signal = -captured.exit_code
    else:
        result.exit_code = captured.exit_code
    return result


def message_of(test: TestResult) -> str:
    """The caller wrote the checker, and so is also told what it says only to the judges."""
    if test.judge_message in test.message:
        return test.message
    return f"{test.message}\n{test.judge_message}".lstrip("\n")


def inline_file(file: File) -> InlineFile:
    try:
        return InlineFile(name=file.filename, text=file.content.decode())
    except UnicodeDecodeError:
        return InlineFile(name=file.filename, data=file.content)
