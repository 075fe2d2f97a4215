"""Judge0's multi-file programs: a ZIP with a Bash script `run`, and perhaps one called `compile`.

A project is sent as a C program whose compiler is told to run `compile` first. That script so has a compiler's sandbox
and limits, its failure is a Compile error, and none of its time or memory counts against the run.
"""

import codecs
import io
import tarfile
from collections.abc import Mapping

from dicast.errors import Invalid
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast_gateway.adapters.folders import SANDBOXED

STARTER = (SANDBOXED / "run_project.c").read_text()
COMPILE_STEP = (SANDBOXED / "compile_project.sh").read_text()
RUN_SCRIPTS = ("run", "run.sh")
SCRIPTS = ("compile", "compile.sh", *RUN_SCRIPTS)


def add_project(request: ExecuteRequest, files: Mapping[str, bytes]) -> None:
    if not any(name in files for name in RUN_SCRIPTS):
        raise Invalid("must have a Bash script called run at the top of the ZIP, in no folder", "additional_files")
    scripts = {name: for_bash(files[name]) for name in SCRIPTS if name in files}
    request.source = STARTER
    request.files.add(name="compile_project.sh", text=COMPILE_STEP)
    request.files.add(name="project.tar", data=tar_of({**files, **scripts}))
    request.compiler_arguments.extend(["-wrapper", "/bin/bash,compile_project.sh"])


def for_bash(script: bytes) -> bytes:
    """Bash would take Windows' line ends and byte-order mark for parts of the commands."""
    return b"\n".join(script.removeprefix(codecs.BOM_UTF8).splitlines())


def tar_of(files: Mapping[str, bytes]) -> bytes:
    """Equal files give equal bytes, so that a node compiles them once."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            member.mode = 0o755
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()
