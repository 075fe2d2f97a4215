"""Batch tasks whose input or output is a file in the working folder, in place of a standard stream."""

from dicast.internal.v1.job_pb2 import Manifest
from dicast.limits import MB, size_in_words
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_OUTPUT_LIMIT_EXCEEDED, VERDICT_WRONG_ANSWER, TestResult
from dicast.v1.test_pb2 import Test
from dicast_judge.running.slot import Slot
from dicast_judge.sandbox.launches import Limits, WorkingFiles
from dicast_judge.tasks.batch import BatchTask, Run


class NamedFilesTask(BatchTask):
    def run_test(self, slot: Slot, number: int) -> TestResult:
        result = super().run_test(slot, number)
        name = self.manifest.input_file
        if result.verdict != VERDICT_ACCEPTED and not any(
            name.encode() in file for file in self.solution.files.values()
        ):
            result.message = f"{result.message} Does it read {name}? Standard input is empty.".strip()
        return result

    def run_solution(self, slot: Slot, test: Test, test_input: bytes) -> Run:
        limits = self.limits_for(test)
        launch = self.solution_launch(limits)
        input_name = self.manifest.input_file
        output_name = self.manifest.output_file
        launch = launch._replace(working_files=with_named_files(launch.working_files, self.manifest, test_input))
        if output_name:
            launch = launch._replace(keep=(output_name,), keep_bytes=limits.output_bytes)
        outcome = slot.run(slot.solutions, launch, b"" if input_name else test_input)
        if output_name:
            outcome = outcome._replace(stdout=outcome.kept.get(output_name, b""))
        run = self.run_of(test, self.without_marks(outcome), limits)
        if outcome.cut_files:
            run.result.verdict = VERDICT_OUTPUT_LIMIT_EXCEEDED
            run.result.message = f"It wrote more than {size_in_words(limits.output_bytes)} to {output_name}."
        elif output_name and run.result.verdict == VERDICT_ACCEPTED and not run.output and not test.HasField("output"):
            run.result.message = self._nothing_written()
        return run

    def limits_for(self, test: Test) -> Limits:
        """Adds room for the expected output, since a file in the working folder counts as memory."""
        limits = super().limits_for(test)
        if not self.manifest.output_file:
            return limits
        room_mb = test.output.size // MB
        return limits._replace(memory_bytes=limits.memory_bytes + room_mb * MB)

    def check_output(self, slot: Slot, test: Test, test_input: bytes, expected: bytes, output: bytes) -> TestResult:
        ruling = super().check_output(slot, test, test_input, expected, output)
        if self.manifest.output_file and ruling.verdict == VERDICT_WRONG_ANSWER and not output:
            ruling.message = self._nothing_written()
        return ruling

    def _nothing_written(self) -> str:
        return f"It wrote nothing to {self.manifest.output_file}. What it prints does not count."


def with_named_files(working: WorkingFiles | None, manifest: Manifest, test_input: bytes) -> WorkingFiles:
    """Adds the input file, in place of any included one of its name, and a way to the output file."""
    working = working or WorkingFiles({})
    if manifest.input_file:
        working = working._replace(copies={**working.copies, manifest.input_file: test_input})
    if manifest.output_file:
        working = working._replace(outputs=(manifest.output_file,))
    return working
