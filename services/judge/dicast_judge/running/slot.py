"""One core's worth of judging: boxes for compilers, solutions, the problem's own programs, and kinds of task."""

import codecs
import logging
import re
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from dicast.limits import DEFAULT_MEMORY_LIMIT_MB, KB, MB, size_in_words
from dicast_judge.running.endings import exit_in_words, limit_in_words
from dicast_judge.running.languages import Entry, Prepared
from dicast_judge.running.memory import Allowance, Priority
from dicast_judge.running.prepared import MOUNT_POINT, BrokenToolchain, Preparations
from dicast_judge.running.toolchains import ARGUMENTS, Toolchain
from dicast_judge.running.warm_boxes import WarmBoxes
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.box import FOLDER_BYTES, Box
from dicast_judge.sandbox.cgroups import Cgroups
from dicast_judge.sandbox.errors import SandboxError
from dicast_judge.sandbox.exchange import Exchange, Speaker, converse
from dicast_judge.sandbox.launches import EXECUTABLE_STARTS, Launch, Limits, Outcome, WorkingFiles
from dicast_rules.previews import preview
from dicast_rules.source_languages import code_of

COMPILE_MEMORY_MB = 1024
COMPILER_MESSAGE_BYTES = 16 * KB
OWN_PROGRAM_COMPILE_SECONDS = 60
INCLUDED = "included-"
"""Goes before the name of another file that the solution would replace."""
LIBRARY_OPTION = re.compile(r"-l\w+")
WARNING_OPTION = re.compile(r"-W[\w=+-]+")
TRIES = 3
MAX_LAUNCHES = 16
"""How many sets of limits a program remembers its command for."""
BoxMounts = Mapping[str, Mapping[str, str]]
"""Boxes by name, each with the folders that it shows (inside: outside)."""
log = logging.getLogger(__name__)


class Sources(NamedTuple):
    main: bytes
    others: Mapping[str, bytes] = {}
    is_problems_own: bool = False
    compiler_arguments: tuple[str, ...] = ()


class Built:
    """A compiled program. `others` are the files that came with its source."""

    def __init__(
        self, toolchain: Toolchain, files: dict[str, bytes], prepared: str, others: Mapping[str, bytes]
    ) -> None:
        self.toolchain = toolchain
        self.files = files
        self._prepared = prepared
        self._others = others
        self.has_others = bool(others)
        # A compiler may have written over one of them.
        data = {name: others[name] for name in others if files.get(name) == others[name] and is_data(name, files[name])}
        self._read_only_files = {name: content for name, content in files.items() if name not in data}
        # Sources and executables are only linked, since they could not be started from the scratch folder.
        links = tuple(name for name in self._read_only_files if "/" not in name)
        self._working_files = WorkingFiles(data, links) if others else None
        self._launches: dict[Limits, Launch] = {}

    def beside(self, files: Mapping[str, bytes]) -> Built:
        """Returns the same program, with these files in its folder too."""
        return Built(self.toolchain, {**self.files, **files}, self._prepared, files)

    def with_files(self, files: dict[str, bytes]) -> Built:
        """Returns a program like this one, whose folder has these files in place of its own."""
        return Built(self.toolchain, files, self._prepared, self._others)

    def launch(self, limits: Limits) -> Launch:
        if launch := self._launches.get(limits):
            return launch
        toolchain = self.toolchain
        values = {"prepared": self._prepared, **toolchain.memory_values(limits.memory_bytes // MB)}
        argv = toolchain.command(toolchain.entry.run, values)
        environment = toolchain.environment(values)
        sources = (content for name, content in self.files.items() if name.endswith(".py"))
        warm = toolchain.warm_command(toolchain.entry.run, toolchain.preload_for(sources))
        launch = Launch(argv, self._read_only_files, limits, environment, working_files=self._working_files, warm=warm)
        if len(self._launches) < MAX_LAUNCHES:
            self._launches[limits] = launch
        return launch


class Slot:
    def __init__(
        self,
        cgroups: Cgroups | None,
        mounts: Mapping[str, str],
        task_mounts: BoxMounts,
        preparations: Preparations,
        memory: Allowance,
    ) -> None:
        self._preparations = preparations
        self._seen = preparations.identity()
        self.memory = memory
        mounts = {**mounts, MOUNT_POINT: str(preparations.folder)}
        self.compilers = Box(cgroups, mounts, for_compilers=True)
        self.solutions = Box(cgroups, mounts)
        self.executions = Box(cgroups, mounts, executes_scratch=True)
        """For the programs of executions, which may compile and start others."""
        self.examiners = Box(cgroups, mounts)
        """For checkers, interactors and validators, which see what a solution must not."""
        self.task_boxes = {name: Box(cgroups, shown) for name, shown in task_mounts.items()}
        """For kinds of task that run a tool of their own."""
        self._warm_boxes = WarmBoxes()
        self._cold_boxes = (self.compilers, self.solutions, self.executions, self.examiners, *self.task_boxes.values())
        self.priority = Priority.ORDINARY
        """That of the work in hand."""
        self.is_preempted = False
        self._preemption_lock = threading.Lock()

    @property
    def boxes(self) -> tuple[Box, ...]:
        return self._cold_boxes + self._warm_boxes.all

    def preempt(self) -> None:
        """Makes an execution's compile or run, and any until `resume`, raise Preempted. Any thread may call it."""
        with self._preemption_lock:
            if self.priority != Priority.EXECUTION:
                return
            self.is_preempted = True
            for box in self.boxes:
                box.preempt()
        self.memory.wake_waiters()

    def resume(self, priority: Priority) -> None:
        """Makes the slot ready for work of this priority."""
        with self._preemption_lock:
            self.priority = priority
            if self.is_preempted:
                self.is_preempted = False
                for box in self.boxes:
                    box.resume()

    def compile(self, toolchain: Toolchain, sources: Sources) -> tuple[Built | None, str]:
        """Returns the program, unless the compiler refused the source, and the compiler's message."""
        self._close_if_cleared()
        entry = toolchain.entry
        source = sources.main.removeprefix(codecs.BOM_UTF8)
        files = {}
        for name, content in sources.others.items():
            if name == entry.source:
                name = INCLUDED + name
            files[name] = content
        files[entry.source] = source
        prepared, prepared_arguments = self._prepare(toolchain, source, files.values())
        arguments = sources.compiler_arguments
        if not all(suits_prepared(argument, entry) for argument in arguments):
            prepared_arguments = []
        if not entry.compile:
            return Built(toolchain, files, prepared, sources.others), ""
        others = [f"./{name}" for name in files if name != entry.source and name.endswith(tuple(entry.more_sources))]
        limits = compile_limits(entry, sources.is_problems_own)
        command = compiler_command(toolchain, entry.compile, prepared, arguments, others or prepared_arguments)
        launch = compiler_launch(toolchain, command, files, limits)._replace(warm=toolchain.warm_command(entry.compile))
        box = self._box_for(self.compilers, launch)
        outcome = self._run_compiler(box, launch)
        if outcome.exit_code and entry.retry and re.search(entry.retry.when.encode(), outcome.stdout):
            command = compiler_command(toolchain, entry.retry.compile, prepared, arguments, others)
            box = self.compilers
            outcome = self._run_compiler(box, compiler_launch(toolchain, command, files, limits))
        message = preview(outcome.stdout, COMPILER_MESSAGE_BYTES)
        if outcome.exceeded:
            return None, f"{compiler_exceeded(outcome.exceeded, limits)}\n{message}".strip()
        if outcome.exit_code and "No space left on device" in message:
            return None, f"The compiled program is over {size_in_words(FOLDER_BYTES)}. Is a large array initialised?"
        if outcome.exit_code:
            return None, message or f"The compiler failed. {exit_in_words(outcome.exit_code)}"
        in_folders = {name: content for name, content in files.items() if "/" in name}
        return Built(toolchain, box.files() | in_folders, prepared, sources.others), message

    def restore_prepared(self, programs: Iterable[Built], since: float) -> bool:
        """Rebuilds what the programs run on. Returns whether any was missing at that time, as from a cleared cache."""
        lacked = False
        for toolchain in (each.toolchain for each in programs):
            if (recipe := toolchain.entry.prepared) and not recipe.use:
                lacked |= self._close_if_cleared()
                self._prepare(toolchain, b"", all_files=[])
                lacked |= self._preparations.built_at(toolchain.entry.id) >= since
        return lacked

    def _close_if_cleared(self) -> bool:
        seen = self._seen
        self._seen = self._preparations.identity()
        if seen == self._seen:
            return False
        for box in self.boxes:
            box.close()
        return True

    def _prepare(self, toolchain: Toolchain, source: bytes, all_files: Iterable[bytes]) -> tuple[str, list[str]]:
        """Returns what `{prepared}` stands for, and the arguments that bring it in where it is optional."""
        recipe = toolchain.entry.prepared
        if not recipe or not re.match(recipe.when.encode(), source):
            return "", []
        try:
            return self._preparations.ensure(toolchain, recipe), arguments_to_use(recipe, all_files)
        except (BrokenToolchain, OSError) as error:
            if not recipe.use:
                raise broken(toolchain, f"it cannot be prepared ({error})") from None
            log.warning("%s compiles slowly, because it cannot be prepared: %s", toolchain.entry.name, error)
            return "", []

    def _box_for(self, cold: Box, launch: Launch) -> Box:
        box = self._warm_boxes.box_for(cold, launch)
        if self.is_preempted:  # a new box has not been told
            box.preempt()
        return box

    def run(self, box: Box, launch: Launch, stdin: bytes) -> Outcome:
        """Runs the program in this box, or in its warm twin."""
        box = self._box_for(box, launch)
        with self.memory.reserving(launch.limits.memory_bytes, self):
            return box.run(launch, stdin)

    def converse(
        self, solution: Launch, interactor: Launch, accepts: Callable[[Outcome], bool], record: bool
    ) -> Exchange:
        for_solution = solution.limits.memory_bytes
        for_both = min(for_solution + interactor.limits.memory_bytes, self.memory.total)
        solving = Speaker(self._box_for(self.solutions, solution), solution)
        asking = Speaker(self._box_for(self.examiners, interactor), interactor)
        with self.memory.reserving(max(for_solution, for_both), self):
            return converse(solving, asking, accepts, record)

    def prove(self, toolchain: Toolchain, built: Built | None = None) -> Built:
        """Runs the self-test, which it compiles unless it is given."""
        try:
            if not built:
                built, message = self.compile(toolchain, Sources(toolchain.entry.self_test.encode()))
            if built:
                limits = run_limits(10_000, min(DEFAULT_MEMORY_LIMIT_MB, self.memory.total // MB), MB)
                outcome = self.run(self.solutions, built.launch(limits), toolchain.entry.self_test_input.encode())
                if not outcome.exceeded and not outcome.exit_code and outcome.stdout.split() == [b"42"]:
                    return built
                message = f"{limit_in_words(outcome, limits)} {preview(outcome.stderr or outcome.stdout)}"
        except SandboxError as error:
            message = str(error)
        except BrokenToolchain:
            self._preparations.discard(toolchain.entry.id)
            raise
        self._preparations.discard(toolchain.entry.id)
        raise broken(toolchain, f"it fails its self-test ({' '.join(message.split())[:300]})")

    def version_of(self, toolchain: Toolchain) -> str:
        command = compiler_command(toolchain, toolchain.entry.version)
        launch = compiler_launch(toolchain, command, {}, compile_limits(toolchain.entry))
        outcome = self._run_compiler(self.compilers, launch)
        return preview(outcome.stdout).partition("\n")[0]

    def _run_compiler(self, box: Box, launch: Launch) -> Outcome:
        with self.memory.reserving(min(launch.limits.memory_bytes, self.memory.total), self):
            return box.run(launch, b"")


def compiler_launch(toolchain: Toolchain, argv: list[str], files: dict[str, bytes], limits: Limits) -> Launch:
    return Launch(argv, files, limits, toolchain.environment(toolchain.memory_values(COMPILE_MEMORY_MB)))


def compiler_command(
    toolchain: Toolchain,
    template: list[str],
    prepared: str = "",
    arguments: Sequence[str] = (),
    more_inputs: Sequence[str] = (),
) -> list[str]:
    """Returns the template filled in. An execution's `arguments` go where it says, exactly as they are."""
    values = {"prepared": prepared, **toolchain.memory_values(COMPILE_MEMORY_MB)}
    command: list[str] = []
    for part in (*template, *more_inputs):
        command.extend(arguments if part == ARGUMENTS else toolchain.command([part], values))
    if ARGUMENTS in template:  # a linker takes from a library only what the inputs before it need
        command.sort(key=lambda part: bool(LIBRARY_OPTION.fullmatch(part)))
    return command


def arguments_to_use(recipe: Prepared, files: Iterable[bytes]) -> list[str]:
    shortcut = recipe.shortcut
    if not shortcut or any(re.search(shortcut.unless.encode(), content) for content in files):
        return recipe.use
    return recipe.use + shortcut.use


def suits_prepared(argument: str, entry: Entry) -> bool:
    """Tells whether a precompiled header means the same with this argument as it did when it was built."""
    return argument in entry.flags or bool(WARNING_OPTION.fullmatch(argument) or LIBRARY_OPTION.fullmatch(argument))


def retrying[Result](step: Callable[[], Result]) -> Result:
    """Takes the step again if a sandbox fails. A box that has failed starts afresh when it is next used."""
    for _ in range(TRIES - 1):
        try:
            return step()
        except SandboxError as error:
            log.info("Trying again in a new sandbox: %s", error)
    return step()


def is_data(name: str, content: bytes) -> bool:
    return not code_of(name) and not content.startswith(EXECUTABLE_STARTS)


def broken(toolchain: Toolchain, reason: str) -> BrokenToolchain:
    fix = f" Try: sudo apt install --reinstall {toolchain.entry.package}" if toolchain.entry.package else ""
    return BrokenToolchain(f"{toolchain.entry.name} is off because {reason}.{fix}", toolchain.entry.id)


def compile_limits(entry: Entry, is_problems_own: bool = False) -> Limits:
    seconds = entry.compile_seconds
    if is_problems_own:
        seconds = max(seconds, OWN_PROGRAM_COMPILE_SECONDS)
    return Limits(seconds, 2 * seconds, COMPILE_MEMORY_MB * MB, 16 * MB)


def compiler_exceeded(limit: str, limits: Limits) -> str:
    return {
        spawner.TIME: f"Compiling took more than {limits.cpu_seconds} s.",
        spawner.WALL_TIME: f"The compiler did not finish within {limits.wall_seconds} s.",
        spawner.MEMORY: f"Compiling needed more than {size_in_words(limits.memory_bytes)} of memory.",
        spawner.OUTPUT: f"The compiler printed more than {size_in_words(limits.output_bytes)}.",
    }[limit]


def run_limits(time_limit_ms: int, memory_limit_mb: int, output_bytes: int) -> Limits:
    seconds = time_limit_ms / 1000
    return Limits(seconds, 2 * seconds + 1, memory_limit_mb * MB, output_bytes)
