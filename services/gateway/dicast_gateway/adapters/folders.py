"""Jobe and SandboxFusion run a program in a folder that holds its files. These functions arrange an execution so."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from dicast.v1.execution_pb2 import ExecuteRequest, InlineFile
from dicast.v1.language_pb2 import Language

ResourceLimits = Mapping[str, int]
"""Limits for `setrlimit`, by their names without `RLIMIT_`."""

SANDBOXED = Path(__file__).parent / "sandboxed"
START_SCRIPT = (SANDBOXED / "start_script.py").read_text()
RESOURCE_LIMITS = InlineFile(name="dicast_limits.h", text=(SANDBOXED / "resource_limits.h").read_text())
SYNTAX_ERROR = "\0syntax error\n"
"""What the start script prints before a syntax error, to tell it from one that the script raised."""
C_SOURCE_SUFFIXES = (".c", ".cpp", ".cc", ".cxx", ".c++", ".C")
HEADER_SUFFIXES = (".h", ".hpp", ".hh")
INCLUDE = re.compile(r'include[ \t]{0,20}"([^"\n]{1,255})"')
KEEP_SECONDS = 60
"""Neither API reads a result a second time."""
MAX_MEMORY_MB = 4096


def most_memory_mb(language: Language) -> int:
    return min(MAX_MEMORY_MB, language.max_memory_limit_mb)


def start_script(
    execution: ExecuteRequest, name: str, files: Iterable[InlineFile], options: Sequence[str], limits: ResourceLimits
) -> None:
    """Makes the Python source a file of the working folder, so that it can import the modules that it writes there."""
    case = execution.cases[0]
    case.files.add(name=name, text=execution.source)
    case.files.extend(files)
    execution.source = START_SCRIPT
    written_limits = " ".join(f"{kind}={value}" for kind, value in limits.items())
    case.arguments[:] = [written_limits, name, *options, name, *case.arguments]


def add_c_files(execution: ExecuteRequest, files: Sequence[InlineFile], to_compile: Collection[str]) -> None:
    """A node compiles every C and C++ source that its compiler sees, and these APIs only the ones that are named."""
    included = set(INCLUDE.findall(execution.source))
    has_headers = any(file.name.endswith(HEADER_SUFFIXES) for file in files)
    for file in files:
        if file.name in to_compile or not file.name.endswith(C_SOURCE_SUFFIXES):
            execution.files.append(file)
        elif file.name in included or has_headers:
            execution.files.extend(only_when_included(file))
        else:
            execution.cases[0].files.append(file)


def only_when_included(source: InlineFile) -> list[InlineFile]:
    """Returns the source under another name, and in its place one that is empty when it is compiled by itself."""
    moved = InlineFile()
    moved.CopyFrom(source)
    moved.name = f"{source.name}.included"
    text = f'#if __INCLUDE_LEVEL__\n#include "{Path(moved.name).name}"\n#endif\n'
    return [moved, InlineFile(name=source.name, text=text)]


def limit_c_program(execution: ExecuteRequest, limits: ResourceLimits) -> None:
    execution.files.append(RESOURCE_LIMITS)
    execution.compiler_arguments.extend(["-include", RESOURCE_LIMITS.name, "-lpthread"])
    execution.compiler_arguments.extend(f"-D__DICAST_{kind}={value}UL" for kind, value in limits.items())


def start_java_class(execution: ExecuteRequest, main_class: str, options: Iterable[str]) -> None:
    execution.compiler_arguments.append(f"--main-class={main_class}")
    execution.compiler_arguments.extend(f"--jvm-option={option}" for option in options)
