"""Turns a finished execution into the response of `/run_code`."""

import re
from typing import Literal

from msgspec import Struct

from dicast.errors import Invalid
from dicast.v1 import judging_pb2
from dicast.v1.execution_pb2 import CaseResult, Execution
from dicast_gateway.adapters.folders import SYNTAX_ERROR
from dicast_gateway.adapters.sandbox_fusion.executions import WITHOUT_COMPILE_STEP, plain_path
from dicast_rules.executions import bytes_of

COMPILER_TIMED_OUT = re.compile(r"(?:Compiling took more than|The compiler did not finish within) ([\d.]+) s\.")
KILLED = -9
STOPPED_AT_LIMIT = (judging_pb2.VERDICT_MEMORY_LIMIT_EXCEEDED, judging_pb2.VERDICT_OUTPUT_LIMIT_EXCEEDED)


class CommandResult(Struct):
    status: Literal["Finished", "TimeLimitExceeded"] = "Finished"
    execution_time: float = 0.0
    return_code: int | None = 0
    stdout: str = ""
    stderr: str = ""


class RunCodeResponse(Struct):
    status: Literal["Success", "Failed", "SandboxError"]
    message: str = ""
    compile_result: CommandResult | None = None
    run_result: CommandResult | None = None
    executor_pod_name: None = None
    files: dict[str, bytes] = {}


def response_for(execution: Execution, fetch_files: list[str], compile_timeout: float) -> RunCodeResponse:
    if execution.verdict == judging_pb2.VERDICT_JUDGE_ERROR:
        return RunCodeResponse("SandboxError", execution.failure or "The sandbox failed. Try again.")
    compiles = execution.language not in WITHOUT_COMPILE_STEP
    if execution.verdict == judging_pb2.VERDICT_COMPILE_ERROR:
        if compiles:
            return RunCodeResponse("Failed", compile_result=failed_compile(execution.compiler_output, compile_timeout))
        return RunCodeResponse("Failed", run_result=CommandResult(return_code=1, stderr=execution.compiler_output))
    case = execution.results[0]
    whole = {file.name: bytes_of(file) for file in case.files if file.name not in case.truncated}
    return RunCodeResponse(
        status="Success" if case.verdict == judging_pb2.VERDICT_ACCEPTED else "Failed",
        message=message_about(case),
        compile_result=CommandResult(stderr=execution.compiler_output) if compiles else None,
        run_result=run_result_of(case),
        files={name: whole[plain_path(name)] for name in fetch_files if plain_path(name) in whole},
    )


def failed_compile(compiler_output: str, compile_timeout: float) -> CommandResult:
    """A node's own limit stands in for `compile_timeout`. A longer one is refused only if the compiler needed it."""
    timed_out = COMPILER_TIMED_OUT.match(compiler_output)
    if not timed_out:
        return CommandResult(return_code=1, stderr=compiler_output)
    seconds = float(timed_out[1])
    if compile_timeout > seconds:
        raise Invalid(
            f"This server stopped the compiler after {seconds:g} s, and cannot honour a longer compile_timeout."
        )
    return CommandResult("TimeLimitExceeded", seconds, return_code=None, stderr=compiler_output)


def message_about(case: CaseResult) -> str:
    """Says what SandboxFusion has no status for."""
    if case.verdict in STOPPED_AT_LIMIT:
        return case.message
    if case.truncated:
        return f"Too large to return whole: {', '.join(case.truncated)}."
    return ""


def run_result_of(case: CaseResult) -> CommandResult:
    result = CommandResult(
        execution_time=case.wall_time_ms / 1000,
        return_code=-case.signal or case.exit_code,
        stdout=case.stdout,
        stderr=case.stderr.removeprefix(SYNTAX_ERROR),
    )
    if case.verdict == judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED:
        result.status = "TimeLimitExceeded"
        result.return_code = None
    elif case.verdict in STOPPED_AT_LIMIT:  # it may have ended before it could be stopped, and clients go by the code
        result.return_code = result.return_code or KILLED
    return result
