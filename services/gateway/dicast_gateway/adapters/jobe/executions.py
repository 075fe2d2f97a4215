"""Turns one of Jobe's runs into an execution, with Jobe's defaults for each language."""

import math
import re
from collections.abc import Callable

from dicast.errors import Invalid, quoted
from dicast.v1.execution_pb2 import Case, ExecuteRequest, InlineFile
from dicast.v1.language_pb2 import Language
from dicast_gateway.adapters import folders
from dicast_gateway.adapters.jobe.run_specs import Run, refuse_others, words_of
from dicast_gateway.adapters.languages import Installed
from dicast_rules.executions import MAX_WALL_TIME_LIMIT_MS

JOBE_IDS = {"python": "python3", "javascript": "nodejs"}
"""Every other language has the same id in both systems."""
DEFAULT_CPU_SECONDS = 5
MAX_SECONDS = MAX_WALL_TIME_LIMIT_MS // 1000
DEFAULT_MEMORY_MB = 400
PYTHON_MEMORY_MB = 1000
DEFAULT_STREAM_MB = 2
MAX_STREAM_MB = 16
MAX_DISK_MB = 64
MAX_PROCESSES = 127
"""The sandbox allows one more, which is its own."""
JAVA_PROCESSES = 256
JOBE_MB = 1000 * 1024
C_DEFAULTS = {"c": "-Wall -Werror -std=c99", "cpp": "-Wall -Werror"}
PLAIN_GCC = ("-O0", "-UONLINE_JUDGE")
"""These undo a node's flags. Optimising adds warnings, which would fail a program that Jobe accepts."""
DYNAMIC_SANITIZER = re.compile(r"-fsanitize=.*(address|thread|leak)")
CLASS_PATH_OPTIONS = ("-cp", "-classpath", "--class-path")
PUBLIC_CLASS = re.compile(r"\bpublic\s++(?:final\s++)?class\s++(\w++)")


def execution_for(run: Run, installed: Installed) -> ExecuteRequest:
    language = language_of(run, installed)
    seconds = cpu_seconds(run)
    stream_mb = limit_of("streamsize", run.parameters.streamsize, MAX_STREAM_MB) or DEFAULT_STREAM_MB
    execution = ExecuteRequest(
        language=language.id,
        source=run.source,
        cases=[Case(stdin=run.stdin, arguments=words_of(run.parameters.runargs))],
        time_limit_ms=math.ceil(seconds * 1000),
        wall_time_limit_ms=math.ceil(min(2 * seconds, MAX_SECONDS) * 1000),
        memory_limit_mb=memory_mb(run, language),
        output_limit_kb=math.ceil(stream_mb * 1000),
        keep_seconds=0 if run.debug else folders.KEEP_SECONDS,
    )
    files = [InlineFile(name=file.name, key=file.key) for file in run.files]
    ARRANGERS.get(language.id, arrange_other)(execution, run, files)
    execution.source = execution.source or "\n"  # an empty one would mean that the first file is the source
    return execution


def language_of(run: Run, installed: Installed) -> Language:
    for language in installed.values():
        if JOBE_IDS.get(language.id, language.id) == run.language_id:
            return language
    raise Invalid(f"Language '{quoted(run.language_id)[1:-1]}' is not known")


def cpu_seconds(run: Run) -> float:
    asked = run.parameters.cputime
    if asked is not None and asked > MAX_SECONDS:
        raise Invalid(f"cputime exceeds maximum allowed on this Jobe server ({MAX_SECONDS} secs)")
    return limit_of("cputime", asked, MAX_SECONDS) or DEFAULT_CPU_SECONDS


def limit_of(name: str, asked: float | None, most: int) -> float | None:
    if asked is not None and not 0 < asked <= most:
        raise Invalid(f"The parameter {name} must be above 0 and at most {most} on this server.")
    return asked


def memory_mb(run: Run, language: Language) -> int:
    """Jobe limits address space, so its clients ask for far more than they use, or for 0, which is no limit."""
    most = folders.most_memory_mb(language)
    asked = run.parameters.memorylimit
    if asked is None:
        asked = PYTHON_MEMORY_MB if language.id == "python" else DEFAULT_MEMORY_MB
    if asked <= 0:
        return most
    if language.id == "java":  # for which Jobe disregards it
        asked = max(asked, DEFAULT_MEMORY_MB)
    return min(math.ceil(asked), most)


def resource_limits(run: Run) -> dict[str, int]:
    limits = {}
    if processes := limit_of("numprocs", run.parameters.numprocs, MAX_PROCESSES):
        limits["NPROC"] = int(processes) + 1
    if disk_mb := limit_of("disklimit", run.parameters.disklimit, MAX_DISK_MB):
        limits["FSIZE"] = int(disk_mb * JOBE_MB)
    return limits


def arrange_python(execution: ExecuteRequest, run: Run, files: list[InlineFile]) -> None:
    refuse_others(run, "interpreterargs", "numprocs", "disklimit")
    options = words_of(run.parameters.interpreterargs)
    if set(options) <= {"-B", "-E", "-BE"}:  # Jobe's defaults, which change nothing in a sandbox
        options = []
    folders.start_script(execution, run.source_name or "prog.py", files, options, resource_limits(run))


def arrange_c(execution: ExecuteRequest, run: Run, files: list[InlineFile]) -> None:
    refuse_others(run, "compileargs", "linkargs", "numprocs", "disklimit")
    words = words_of(run.parameters.compileargs, C_DEFAULTS[execution.language]) + words_of(run.parameters.linkargs)
    if any(map(DYNAMIC_SANITIZER.match, words)):  # gcc's own refusal would be blamed on the program
        raise Invalid("This server links statically, so only -fsanitize=undefined works. Remove the other sanitizers.")
    sources = {file.name for file in files if file.name.endswith(folders.C_SOURCE_SUFFIXES)}
    folders.add_c_files(execution, files, to_compile=words)
    options = [word for word in without_own_language(words, execution.language) if word not in sources]
    execution.compiler_arguments.extend([*PLAIN_GCC, *options])
    limits = resource_limits(run)
    if run.parameters.memorylimit in (None, execution.memory_limit_mb):
        limits["AS"] = execution.memory_limit_mb * JOBE_MB
    folders.limit_c_program(execution, limits)


def without_own_language(words: list[str], language: str) -> list[str]:
    """Drops `-x c`, which Jobe's clients copy from its defaults. After the sources, gcc would warn of it."""
    name = "c++" if language == "cpp" else "c"
    kept: list[str] = []
    for word in words:
        if word == name and kept[-1:] == ["-x"]:
            kept.pop()
        elif word != f"-x{name}":
            kept.append(word)
    return kept


def arrange_java(execution: ExecuteRequest, run: Run, files: list[InlineFile]) -> None:
    refuse_others(run, "compileargs", "interpreterargs", "main_class", "numprocs")
    limit_of("numprocs", run.parameters.numprocs, JAVA_PROCESSES)  # Jobe disregards any up to this
    execution.files.extend(files)
    compiler_options, compiler_path = split_off_class_path(words_of(run.parameters.compileargs))
    run_options, run_path = split_off_class_path(words_of(run.parameters.interpreterargs, "-Xrs -Xss8m -Xmx200m"))
    execution.compiler_arguments.extend(compiler_options)
    if files:
        execution.compiler_arguments.extend(["-cp", ":".join([*compiler_path, *run_path, "."])])
    folders.start_java_class(execution, main_class_of(run), run_options)


def split_off_class_path(words: list[str]) -> tuple[list[str], list[str]]:
    options = []
    paths = []
    rest = iter(words)
    for word in rest:
        if word in CLASS_PATH_OPTIONS:
            paths.append(next(rest, "."))
        else:
            options.append(word)
    return options, paths


def main_class_of(run: Run) -> str:
    if run.parameters.main_class:
        return run.parameters.main_class
    if run.source_name not in ("", "prog.java"):  # old versions of CodeRunner give every source that name
        return run.source_name.partition(".")[0]
    found = PUBLIC_CLASS.search(run.source)
    return found[1] if found else "prog"


def arrange_javascript(execution: ExecuteRequest, run: Run, files: list[InlineFile]) -> None:
    options = set(words_of(run.parameters.interpreterargs, "--use_strict"))
    if options <= {"--use_strict", "--use-strict"}:
        refuse_others(run, "interpreterargs")
    else:
        refuse_others(run)
    if options:
        execution.source = in_strict_mode(run.source)
    execution.files.extend(files)


def in_strict_mode(source: str) -> str:
    """Lines keep their numbers, and a first line that starts with `#!` becomes a comment."""
    if source.startswith("#!"):
        source = f"//{source}"
    return f'"use strict"; {source}'


def arrange_other(execution: ExecuteRequest, run: Run, files: list[InlineFile]) -> None:
    refuse_others(run, "compileargs")
    execution.compiler_arguments.extend(words_of(run.parameters.compileargs))
    execution.files.extend(files)


ARRANGERS: dict[str, Callable[[ExecuteRequest, Run, list[InlineFile]], None]] = {
    "python": arrange_python,
    "c": arrange_c,
    "cpp": arrange_c,
    "java": arrange_java,
    "javascript": arrange_javascript,
}
