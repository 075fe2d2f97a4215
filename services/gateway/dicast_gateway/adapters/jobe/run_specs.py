"""What a client sends to Jobe for one run, and the checks that need no language."""

import re
import shlex
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from dicast.errors import Invalid, quoted
from dicast_gateway.adapters.messages import decoded_json

MAX_COMMAND_CHARACTERS = 4096
QUOTED_TEXT = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\$`])*\"""")
SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\n]")
FileName = Annotated[str, Meta(max_length=255)]
Amount = Annotated[float, Meta(ge=-1, le=10**9)]


class Parameters(Struct):
    """None stands for the language's default. Like Jobe, this skips the keys that CodeRunner adds for itself."""

    cputime: Amount | None = None
    memorylimit: Amount | None = None
    streamsize: Amount | None = None
    disklimit: Amount | None = None
    numprocs: Amount | None = None
    compileargs: list[str] | None = None
    linkargs: list[str] | None = None
    interpreterargs: list[str] | None = None
    runargs: list[str] | None = None
    main_class: str | None = None


class SupportFile(Struct, array_like=True):
    key: str
    name: FileName


class RunSpec(Struct):
    language_id: str | None = None
    sourcecode: str | None = None
    sourcefilename: FileName | None = None
    input: str | None = None
    file_list: Annotated[list[SupportFile], Meta(max_length=1000)] | None = None
    parameters: Parameters | tuple[()] | None = None  # PHP writes an empty map as []
    debug: bool | None = None


class Body(Struct):
    run_spec: RunSpec | None = None


class Run(Struct):
    """A run specification that is complete."""

    language_id: str
    source: str
    source_name: str
    stdin: str
    files: list[SupportFile]
    parameters: Parameters
    debug: bool


def read_run(body: bytes) -> Run:
    """Clients match the wording of these refusals, so it is Jobe's."""
    spec = decoded_json(body, Body).run_spec
    if spec is None:
        raise Invalid("No run_spec attribute found in post data")
    if spec.sourcecode is None:
        raise Invalid("run_spec is missing the required attribute 'sourcecode'")
    if spec.language_id is None:
        raise Invalid("run_spec is missing the required attribute 'language_id'")
    name = spec.sourcefilename or ""
    if "/" in name or name.startswith((".", "-")):
        raise Invalid("The sourcefilename for the run_spec is illegal")
    return Run(
        language_id=spec.language_id.lower(),
        source=spec.sourcecode,
        source_name=name,
        stdin=spec.input or "",
        files=spec.file_list or [],
        parameters=spec.parameters or Parameters(),
        debug=bool(spec.debug),
    )


def refuse_others(run: Run, *honoured: str) -> None:
    """Refuses the parameters that ask for something, other than these and the ones that every language takes."""
    taken = {"cputime", "memorylimit", "streamsize", "runargs", *honoured}
    for name, value in msgspec.structs.asdict(run.parameters).items():
        if value and name not in taken:
            raise Invalid(f"The parameter {name} cannot be honoured for {run.language_id} on this server. Remove it.")


def words_of(arguments: list[str] | None, default: str = "") -> list[str]:
    """Jobe joins a list with spaces for a shell, so one item may be several words, and quotes group them."""
    line = default if arguments is None else " ".join(arguments)
    if len(line) > MAX_COMMAND_CHARACTERS:
        raise Invalid(f"A list of arguments has more than {MAX_COMMAND_CHARACTERS:,} characters.")
    try:
        words = shlex.split(line)
    except ValueError:
        raise Invalid(f"The arguments {quoted(line)} end inside quotes or after a backslash.") from None
    if found := SHELL_SYNTAX.search(QUOTED_TEXT.sub("", line)):
        advice = "Put it in single quotes if it is meant as text."
        raise Invalid(f"The arguments {quoted(line)} need a shell for {quoted(found[0])}, and none is used. {advice}")
    return words
