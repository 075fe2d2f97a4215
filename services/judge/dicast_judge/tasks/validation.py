"""Validation: the job's files are one of the problem's validators, and what it judges is each test's input."""

import time

from dicast.v1.judging_pb2 import TestResult
from dicast_judge.checking import protocols
from dicast_judge.running.slot import Slot
from dicast_judge.tasks.building import compile_sources, sources_of
from dicast_judge.tasks.contract import JobInputs, Machine, PreparedTask, SolutionRejected
from dicast_judge.tasks.examiners import Examiner


def prepare(inputs: JobInputs, machine: Machine) -> PreparedTask:
    started = time.monotonic()
    sources = sources_of(inputs, inputs.job.files, is_problems_own=True)
    built, message = compile_sources(machine, inputs.job.language, sources)
    if not built:
        raise SolutionRejected(message)
    validator = Examiner(inputs.job.validator, built)
    return ValidationTask(inputs, validator, message, time.monotonic() - started)


class ValidationTask(PreparedTask):
    def __init__(self, inputs: JobInputs, validator: Examiner, compiler_message: str, seconds: float) -> None:
        self._inputs = inputs
        self._validator = validator
        self.compiler_message = compiler_message
        self.solution_seconds = seconds
        self.programs = [validator.built]

    def run_test(self, slot: Slot, number: int) -> TestResult:
        test = self._inputs.manifest.tests[number - 1]
        test_input = self._inputs.read_blob(test.input)
        program = self._validator.program
        arguments = list(program.arguments)
        for given in test.validator_arguments:
            if given.validator in ("", program.name):
                arguments.extend(given.arguments)
        launch = self._validator.launch(slot, protocols.Call(arguments, stdin=test_input, inputs=()))
        outcome = slot.run(slot.examiners, launch, test_input)
        return protocols.validation_of(program, outcome, launch.limits)
