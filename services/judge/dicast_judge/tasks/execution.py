"""Executions: a caller's program on the caller's cases, with no problem. All that it leaves behind is returned."""

import codecs
import functools
import math
import os
import re
import time
from collections.abc import Collection, Iterable, Mapping

from dicast.limits import KB
from dicast.v1.execution_pb2 import Case, Checker, ExecuteRequest, InlineFile
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR, Captured, TestResult, Verdict
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, Program, ProgramRole
from dicast.v1.test_pb2 import Test
from dicast_judge.running.slot import Built, Slot, Sources
from dicast_judge.running.toolchains import Toolchain
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.box import ENVIRONMENT
from dicast_judge.sandbox.confinement import PROGRAM_FOLDER
from dicast_judge.sandbox.launches import STDERR_TAIL, Launch, Limits, Outcome, WorkingFiles
from dicast_judge.sandbox.scratch import ORIGINALS
from dicast_judge.sandbox.shares import largest_part
from dicast_judge.tasks.building import CompiledSolution, compile_own_program, compile_sources, toolchain_of
from dicast_judge.tasks.contract import JobInputs, Machine, PreparedTask, SolutionRejected
from dicast_judge.tasks.examiners import Examiner
from dicast_judge.tasks.program import ProgramTask
from dicast_judge.tasks.uncompiled import UncompiledTask, uncompiled_program
from dicast_rules.drivers import PYTHON
from dicast_rules.executions import bytes_of, expected_output_of, input_of, share_of_each_case
from dicast_rules.previews import preview
from dicast_rules.source_languages import is_source

OTHER = "other-"
"""For the compiler, this goes before the name of a file that the source, the program or the sandbox would replace."""
IN_PROGRAM_FOLDER = re.compile(rf"{PROGRAM_FOLDER}/([\w.-]+)")
STARTABLE = re.compile(rb"#!|\x7fELF.{12}[\x02\x03]\x00", re.DOTALL)
"""The start of a script or an executable. An object file has another type in its header."""
REST_OF_A_CHARACTER = re.compile(rb"\A[\x80-\xbf]{1,3}")
STARTED_SOLUTION = (b'File "/box/main.py", line', b'File "/tmp/', b"/box/main.js:", b"/box/main.rb:", b"(Main.java:")
"""What runtimes print of a failure inside the solution. One that cannot start never gets that far."""
WITH_MERGED_STDERR = ("/bin/sh", "-c", 'exec "$@" 2>&1', "sh")


def prepare(inputs: JobInputs, request: ExecuteRequest, machine: Machine) -> PreparedTask:
    programs = tuple(each.paths["program"] for each in machine.toolchains.values() if not each.missing)
    path = search_path(programs)

    def compile_task(slot: Slot) -> PreparedTask:
        lent = machine._replace(slot=slot)
        solution = compile_solution(request, lent)
        examiners = {}
        if request.HasField("checker"):
            examiners[PROGRAM_ROLE_CHECKER] = compile_checker(request.checker, lent)
        return ExecutionTask(inputs, request, solution, examiners, path)

    if uncompiled := uncompiled_program(request, toolchain_of(machine, request.language)):
        task = ExecutionTask(inputs, request, CompiledSolution(uncompiled, "", 0), {}, path)
        return UncompiledTask(task, compile_task)
    return compile_task(machine.slot)


def compile_solution(request: ExecuteRequest, machine: Machine) -> CompiledSolution:
    started = time.monotonic()
    toolchain = toolchain_of(machine, request.language)
    if request.source:
        main = request.source.encode()
        others = contents_of(request.files)
    else:
        main = bytes_of(request.files[0])
        others = contents_of(request.files[1:])
    sources = Sources(main, for_compiler(others, toolchain), compiler_arguments=tuple(request.compiler_arguments))
    built, message = compile_sources(machine, request.language, sources)
    if not built:
        raise SolutionRejected(message)
    if sources.compiler_arguments and not can_start(built):
        advice = f"Leave out those that stop it before it links: {' '.join(sources.compiler_arguments)[:500]}"
        raise SolutionRejected(f"With these arguments the compiler makes no program. {advice}\n{message}".strip())
    source_name = toolchain.entry.source
    if source_name in others and is_source(source_name, PYTHON):  # what starts is compiled, so the name is free
        built = built.beside({source_name: others[source_name]})
    return CompiledSolution(built, message, time.monotonic() - started)


def can_start(built: Built) -> bool:
    own_file = IN_PROGRAM_FOLDER.fullmatch(built.toolchain.entry.run[0])
    return not own_file or bool(STARTABLE.match(built.files.get(own_file[1], b"")))


def compile_checker(checker: Checker, machine: Machine) -> Examiner:
    others = for_compiler(contents_of(checker.files[1:]), toolchain_of(machine, checker.language))
    sources = Sources(bytes_of(checker.files[0]), others, is_problems_own=True)
    program = Program(
        role=PROGRAM_ROLE_CHECKER, language=checker.language, protocol=checker.protocol, arguments=checker.arguments
    )
    return Examiner(program, compile_own_program(machine, "The checker", checker.language, sources))


def contents_of(files: Iterable[InlineFile]) -> dict[str, bytes]:
    return {file.name: bytes_of(file) for file in files}


def for_compiler(files: Mapping[str, bytes], toolchain: Toolchain) -> dict[str, bytes]:
    taken = {toolchain.entry.source, ORIGINALS, *IN_PROGRAM_FOLDER.findall(" ".join(toolchain.entry.run))}
    renamed = {}
    for name, content in files.items():
        if name.partition("/")[0] in taken:
            name = OTHER + name
        renamed[name] = content
    return renamed


@functools.cache
def search_path(programs: tuple[str, ...]) -> str:
    """Returns a PATH with every language's program in it. /usr/bin has only a link to Java's, by way of /etc."""
    folders = map(os.path.dirname, programs)
    return os.pathsep.join(dict.fromkeys([*ENVIRONMENT["PATH"].split(os.pathsep), *folders]))


class ExecutionTask(ProgramTask):
    def __init__(
        self,
        inputs: JobInputs,
        request: ExecuteRequest,
        solution: CompiledSolution,
        examiners: Mapping[ProgramRole.ValueType, Examiner],
        path: str,
    ) -> None:
        super().__init__(inputs, solution, examiners)
        self._request = request
        self._share_bytes = share_of_each_case(len(request.cases))
        self._files = contents_of(request.files)
        self._launch = self._common_launch(path)
        self._has_started = False

    def run_test(self, slot: Slot, number: int) -> TestResult:
        case = self._request.cases[number - 1]
        case_input = input_of(case)
        outcome = self.without_marks(slot.run(slot.executions, self._launch_for(case), case_input))
        result = self.result_of_run(outcome, self._launch.limits)
        result.ClearField("output")
        result.ClearField("stderr")
        result.captured.CopyFrom(captured_of(outcome, self._share_bytes))
        if result.verdict == VERDICT_ACCEPTED or any(sign in outcome.stderr for sign in STARTED_SOLUTION):
            self._has_started = True
        if result.verdict != VERDICT_ACCEPTED:
            return result

        expected = expected_output_of(case)
        if expected is None and not self.checker:
            result.fraction = 1
        else:
            test = self.manifest.tests[number - 1]
            result.MergeFrom(self.check_output(slot, test, case_input, expected or b"", outcome.stdout))
        return result

    def suspects(self, failures: Collection[Verdict.ValueType]) -> list[Built]:
        """Spares the solution's language its self-test if the solution was seen to start, which proves as much."""
        return [each for each in super().suspects(failures) if each is not self.solution or not self._has_started]

    def ruling_of(self, examiner: Examiner, outcome: Outcome, limits: Limits, test: Test) -> TestResult:
        """Returns the ruling with all that the checker said as its message, since the caller wrote the checker."""
        ruling = super().ruling_of(examiner, outcome, limits, test)
        if ruling.verdict == VERDICT_JUDGE_ERROR:
            ruling.message = ruling.judge_message
        else:
            said = "\n".join(filter(None, (ruling.message, ruling.judge_message)))
            ruling.message = said or preview(outcome.stderr).strip()
            ruling.ClearField("judge_message")
        return ruling

    def _common_launch(self, path: str) -> Launch:
        """Returns how to start a case with no arguments or files. The caller's files are all writable copies."""
        entry = self.solution.toolchain.entry
        limits = self.limits_for(self.manifest.tests[0])._replace(
            wall_seconds=self._request.wall_time_limit_ms / 1000 * entry.time_factor,
            output_bytes=self._request.output_limit_kb * KB,
        )
        launch = self.solution.launch(limits)
        if self._request.merge_stderr:
            launch = launch._replace(argv=[*WITH_MERGED_STDERR, *launch.argv], warm=None)
        program = {
            name: content
            for name, content in self.solution.files.items()
            if name == entry.source or content != self._files.get(name)
        }
        return launch._replace(
            files=program,
            environment={"PATH": path} | launch.environment,
            keep_bytes=self._share_bytes,
            stderr_bytes=max(self._share_bytes, STDERR_TAIL),
            working_files=WorkingFiles(self._files) if self._files else None,
        )

    def _launch_for(self, case: Case) -> Launch:
        launch = self._launch
        if case.arguments or case.fetch_files:
            launch = launch._replace(argv=[*launch.argv, *case.arguments], keep=tuple(dict.fromkeys(case.fetch_files)))
        if case.files:
            launch = launch._replace(working_files=WorkingFiles(self._files | contents_of(case.files)))
        return launch


def captured_of(outcome: Outcome, share_bytes: int) -> Captured:
    """Returns what the program left behind, cut to its share."""
    sizes = [len(outcome.stdout), len(outcome.stderr), *map(len, outcome.kept.values())]
    most = largest_part(sizes, share_bytes)
    captured = Captured(
        stdout=outcome.stdout,
        stderr=outcome.stderr,
        exit_code=outcome.exit_code,
        wall_time_ms=math.ceil(outcome.wall_seconds * 1000),
    )
    if len(outcome.stdout) > most or outcome.exceeded == spawner.OUTPUT:
        captured.stdout = start_of(outcome.stdout, most)
        captured.truncated.append("stdout")
    if outcome.stderr_size > most:
        captured.stderr = end_of(outcome.stderr, most)
        captured.truncated.append("stderr")
    for name, content in outcome.kept.items():
        if len(content) > most or name in outcome.cut_files:
            content = start_of(content, most)
            captured.truncated.append(name)
        captured.files.add(filename=name, content=content)
    return captured


def start_of(content: bytes, size: int) -> bytes:
    """Returns at most so many bytes. It splits no character, so that text stays text."""
    start = content[:size]
    decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
    decoder.decode(start[-3:])
    unfinished, _ = decoder.getstate()
    return start.removesuffix(unfinished)


def end_of(content: bytes, size: int) -> bytes:
    """Returns at most so many bytes, and splits no character."""
    return REST_OF_A_CHARACTER.sub(b"", content[-size:])
