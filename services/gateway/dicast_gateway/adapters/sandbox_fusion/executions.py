"""Turns a request for `/run_code` into an execution."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from dicast.errors import Invalid, quoted
from dicast.v1.execution_pb2 import Case, ExecuteRequest, InlineFile
from dicast.v1.language_pb2 import Language
from dicast_gateway.adapters import folders
from dicast_gateway.adapters.languages import Installed
from dicast_gateway.adapters.messages import decoded_base64
from dicast_rules.executions import MAX_WALL_TIME_LIMIT_MS

FUSION_IDS = {"javascript": "nodejs"}
"""Every other language has the same id in both systems."""
WITHOUT_COMPILE_STEP = ("python", "javascript", "ruby", "csharp")
"""SandboxFusion only runs these, so their syntax errors are the run's."""
DEFAULT_SECONDS = 10
DEFAULT_MEMORY_MB = 1024
MIN_RUN_SECONDS = 0.1
MAX_RUN_SECONDS = MAX_WALL_TIME_LIMIT_MS // 1000
SCRIPT_NAME = "__script__.py"
Seconds = Annotated[float, Meta(gt=0)]


class RunCode(Struct, rename={"memory_limit_mb": "memory_limit_MB"}):
    """Like SandboxFusion, this skips keys that it does not know."""

    code: str
    language: str
    stdin: str | None = None
    compile_timeout: Seconds = DEFAULT_SECONDS
    run_timeout: Seconds = DEFAULT_SECONDS
    memory_limit_mb: int = -1
    files: Annotated[dict[str, str | None], Meta(max_length=1000)] = {}
    fetch_files: Annotated[list[str], Meta(max_length=1000)] = []


def execution_for(run: RunCode, installed: Installed) -> ExecuteRequest:
    language = language_of(run, installed)
    check_timeouts(run, language)
    milliseconds = math.ceil(run.run_timeout * 1000)
    execution = ExecuteRequest(
        language=language.id,
        source=run.code,
        cases=[Case(stdin=run.stdin or "", fetch_files=dict.fromkeys(map(plain_path, run.fetch_files)))],
        time_limit_ms=milliseconds,
        wall_time_limit_ms=milliseconds,
        memory_limit_mb=memory_mb(run, language),
        keep_seconds=folders.KEEP_SECONDS,
    )
    files = [file_of(name, content) for name, content in run.files.items() if content is not None]
    if language.id == "python":
        folders.start_script(execution, SCRIPT_NAME, files, options=[], limits={})
    elif language.id == "cpp":
        folders.add_c_files(execution, files, to_compile=())
    else:
        execution.files.extend(files)
    if language.id == "java":
        if jars := [file.name for file in execution.files if file.name.endswith(".jar")]:
            execution.compiler_arguments.extend(["-cp", ":".join([".", *jars])])
        folders.start_java_class(execution, "Main", ["-ea"])
    execution.source = execution.source or "\n"  # an empty one would mean that the first file is the source
    return execution


def language_of(run: RunCode, installed: Installed) -> Language:
    offered = {FUSION_IDS.get(each.id, each.id): each for each in installed.values()}
    if run.language not in offered:
        raise Invalid(f"This server does not run {quoted(run.language)}. It has: {', '.join(offered) or 'none'}.")
    return offered[run.language]


def check_timeouts(run: RunCode, language: Language) -> None:
    if not MIN_RUN_SECONDS <= run.run_timeout <= MAX_RUN_SECONDS:
        raise Invalid(f"run_timeout must be from {MIN_RUN_SECONDS} to {MAX_RUN_SECONDS} seconds on this server.")
    if run.compile_timeout < DEFAULT_SECONDS and language.id not in WITHOUT_COMPILE_STEP:
        raise Invalid(f"This server cannot stop a compiler early. Set compile_timeout to {DEFAULT_SECONDS} or more.")


def memory_mb(run: RunCode, language: Language) -> int:
    most = folders.most_memory_mb(language)
    if run.memory_limit_mb > most:
        raise Invalid(f"memory_limit_MB can be at most {most} on this server.")
    return run.memory_limit_mb if run.memory_limit_mb > 0 else min(DEFAULT_MEMORY_MB, most)


def file_of(name: str, content: str) -> InlineFile:
    try:
        data = decoded_base64(content)
    except ValueError:
        raise Invalid(f"The content of the file {quoted(name)} is not base64.") from None
    return InlineFile(name=plain_path(name), data=data)


def plain_path(name: str) -> str:
    return name.removeprefix("./")
