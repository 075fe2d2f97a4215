"""Compiles what a job runs: the solution with its included files, and the problem's own programs."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dicast.internal.v1.job_pb2 import TASK_KEEP_OUTPUTS, JobFile
from dicast.v1.files_pb2 import StoredFile
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, Program, ProgramRole
from dicast_judge.running.memory import Lacking
from dicast_judge.running.slot import INCLUDED, Built, Sources, retrying
from dicast_judge.running.toolchains import Toolchain
from dicast_judge.tasks.contract import BrokenProblem, JobInputs, Machine, SolutionRejected
from dicast_judge.tasks.examiners import Examiner
from dicast_judge.tasks.prompts import without_prompts
from dicast_rules.drivers import PYTHON, included_for, python_driver
from dicast_rules.source_languages import is_source


class CompiledSolution(NamedTuple):
    built: Built
    compiler_message: str
    seconds: float


def sources_of(inputs: JobInputs, files: Sequence[JobFile | StoredFile], is_problems_own: bool = False) -> Sources:
    """Returns the contents of a job's files or a program's, of which the first is the one that starts."""
    main_file, *other_files = files
    others = {file.name: content_of(inputs, file) for file in other_files}
    return Sources(content_of(inputs, main_file), others, is_problems_own)


def content_of(inputs: JobInputs, file: JobFile | StoredFile) -> bytes:
    if isinstance(file, JobFile) and not file.HasField("digest"):
        return file.content
    return inputs.read_blob(file.digest)


def included_files(inputs: JobInputs) -> dict[str, bytes]:
    files = included_for(inputs.manifest.programs, inputs.job.language)
    return {file.name: inputs.read_blob(file.digest) for file in files}


def compile_solution(inputs: JobInputs, machine: Machine) -> CompiledSolution:
    """Compiles the solution with the included files. If one of them is a Python driver, that starts in its place."""
    compiled = compile_with_included(inputs, machine)
    if not is_source(compiled.built.toolchain.entry.source, PYTHON):
        return compiled
    included = included_files(inputs)
    driver = python_driver(included)
    if not driver:
        return compiled
    solution = sources_of(inputs, inputs.job.files)
    driver_sources = Sources(included.pop(driver.name), is_problems_own=True)
    starter = compile_own_program(machine, driver.name, inputs.job.language, driver_sources)
    built = starter.beside({**solution.others, **included, driver.solution: solution.main})
    return compiled._replace(built=with_prompt_setting(inputs, built))


def compile_with_included(inputs: JobInputs, machine: Machine) -> CompiledSolution:
    started = time.monotonic()
    sources = with_included(sources_of(inputs, inputs.job.files), included_files(inputs))
    built, message = compile_sources(machine, inputs.job.language, sources)
    if not built:
        raise SolutionRejected(message)
    return CompiledSolution(with_prompt_setting(inputs, built), message, time.monotonic() - started)


def with_prompt_setting(inputs: JobInputs, solution: Built) -> Built:
    return without_prompts(solution) if inputs.manifest.ignore_prompts else solution


def with_included(solution: Sources, included: Mapping[str, bytes]) -> Sources:
    others = dict(solution.others)
    for name, content in included.items():
        if name.endswith(".java"):  # Compile.java knows a driver by the prefix
            name = INCLUDED + name
        others[name] = content
    # Without `is_problems_own`, a reference solution gets no more time to compile than a student's.
    return Sources(solution.main, others)


def examiners_of(inputs: JobInputs) -> list[Program]:
    """Returns the problem's checker and interactor, unless this job only runs the solution and judges nothing."""
    if inputs.manifest.task == TASK_KEEP_OUTPUTS or inputs.job.own_input.hash:
        return []
    return [program for program in inputs.manifest.programs if program.role != PROGRAM_ROLE_INCLUDED]


def compile_examiners(inputs: JobInputs, machine: Machine) -> dict[ProgramRole.ValueType, Examiner]:
    examiners = {}
    for program in examiners_of(inputs):
        sources = sources_of(inputs, program.files, is_problems_own=True)
        built = compile_own_program(machine, program.name, program.language, sources)
        examiners[program.role] = Examiner(program, built)
    return examiners


def compile_own_program(machine: Machine, name: str, language: str, sources: Sources) -> Built:
    built, message = compile_sources(machine, language, sources)
    if not built:
        raise BrokenProblem(f"{name} does not compile.\n{message[:2000]}")
    return built


def compile_sources(machine: Machine, language: str, sources: Sources) -> tuple[Built | None, str]:
    """Returns the program, unless the compiler refused the sources, and the compiler's message."""
    toolchain = toolchain_of(machine, language)
    built, message = retrying(lambda: machine.programs.compile(machine.slot, toolchain, sources))
    if not built:
        machine.programs.prove(machine.slot, toolchain)  # the source is to blame only if the compiler still works
    return built, message


def toolchain_of(machine: Machine, language: str) -> Toolchain:
    toolchain = machine.toolchains.get(language)
    if toolchain is None or toolchain.missing:
        raise Lacking(f"The problem needs the language {language}, which this machine lacks.", language)
    return toolchain
