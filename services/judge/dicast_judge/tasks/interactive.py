"""Interactive tasks: the solution talks with the problem's interactor, which rules on it."""

from collections.abc import Mapping

from dicast.internal.v1.job_pb2 import TASK_RECORD
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, TestResult
from dicast.v1.program_pb2 import PROGRAM_ROLE_INTERACTOR, PROTOCOL_KATTIS
from dicast.v1.test_pb2 import Test
from dicast_judge.checking import protocols
from dicast_judge.running.slot import Slot
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.exchange import RECORD_BYTES, Exchange
from dicast_judge.sandbox.launches import Launch, Limits, Outcome
from dicast_judge.tasks.examiners import Examiner
from dicast_judge.tasks.program import Pass, ProgramTask
from dicast_rules import exchanges

HARMLESS_RELAYED_PIECES = 20
"""Recording so few cannot use up the spare second of a wall-time limit."""


class InteractiveTask(ProgramTask):
    @property
    def interactor(self) -> Examiner:
        return self.examiners[PROGRAM_ROLE_INTERACTOR]

    def run_test(self, slot: Slot, number: int) -> TestResult:
        test = self.manifest.tests[number - 1]
        return self.run_pass(slot, test, self.read_blob(test.input), feedback=None).result

    def run_pass(self, slot: Slot, test: Test, pass_input: bytes, feedback: Mapping[str, bytes] | None) -> Pass:
        answer = self.read_blob(test.output)
        limits = self.limits_for(test)
        call = protocols.call_of(self.interactor.program, pass_input, answer, b"", test.checker_arguments)
        interactor_launch = self.interactor.launch(slot, call, feedback)
        exchange = self._converse(slot, test, limits, interactor_launch)

        result = self.result_of_run(exchange.solution, limits)
        result.exchange = self._shortened_record(exchange.record)
        if exchange.solution.exceeded == spawner.WALL_TIME:
            result.message += " Does it flush its output?"

        ruling = self.ruling_of(self.interactor, exchange.interactor, interactor_launch.limits, test)
        if ruling.verdict != VERDICT_ACCEPTED and exchange.interactor_decided:
            result.ClearField("message")
        elif result.verdict != VERDICT_ACCEPTED:
            return Pass(result)
        elif ruling.fraction == 1 and self._checks_interactors_output():
            output = exchange.interactor.kept.get(protocols.TESTLIB_OUTPUT, b"")
            ruling = self.check_output(slot, test, pass_input, answer, output)
        result.MergeFrom(ruling)
        return Pass(result, exchange.interactor.kept)

    def _converse(self, slot: Slot, test: Test, limits: Limits, interactor: Launch) -> Exchange:
        """Runs both programs, and again if the solution may have run out of time through no fault of its own."""
        solution = self.solution_launch(limits)

        def accepts(outcome: Outcome) -> bool:
            return self.ruling_of(self.interactor, outcome, interactor.limits, test).verdict == VERDICT_ACCEPTED

        def talk(more_seconds: float, recording: bool) -> Exchange:
            patient_solution = with_more_wall_time(solution, more_seconds)
            outlasting_interactor = with_more_wall_time(interactor, patient_solution.limits.wall_seconds)
            return slot.converse(patient_solution, outlasting_interactor, accepts, recording)

        def talk_fairly(more_seconds: float) -> Exchange:
            exchange = talk(more_seconds, self._records(test))
            if recording_may_be_to_blame(exchange, limits):
                unrecorded = talk(more_seconds, recording=False)
                return unrecorded._replace(record=exchange.record)
            return exchange

        exchange = talk_fairly(0)
        if interactor_may_be_to_blame(exchange, limits):
            return talk_fairly(interactor.limits.wall_seconds)
        return exchange

    def _records(self, test: Test) -> bool:
        return self.manifest.task == TASK_RECORD or (test.sample and test.number <= exchanges.RECORDED_SAMPLES)

    def _shortened_record(self, record: bytes) -> str:
        text = record.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
        if self.manifest.task == TASK_RECORD:
            return exchanges.shortened(text, RECORD_BYTES)
        return exchanges.shortened(text, exchanges.RECORDED_SAMPLE_BYTES, exchanges.RECORDED_SAMPLE_LINES)

    def _checks_interactors_output(self) -> bool:
        if self.interactor.program.protocol == PROTOCOL_KATTIS:
            return False
        return self.checker is not None or self.manifest.HasField("tokens")


def with_more_wall_time(launch: Launch, seconds: float) -> Launch:
    limits = launch.limits._replace(wall_seconds=launch.limits.wall_seconds + seconds)
    return launch._replace(limits=limits)


def recording_may_be_to_blame(exchange: Exchange, limits: Limits) -> bool:
    """Tells whether the solution ran out of time after recording had often held it up."""
    solution = exchange.solution
    is_late = solution.exceeded in (spawner.TIME, spawner.WALL_TIME) or solution.cpu_seconds > limits.cpu_seconds
    return is_late and exchange.relayed_pieces > HARMLESS_RELAYED_PIECES


def interactor_may_be_to_blame(exchange: Exchange, limits: Limits) -> bool:
    """Tells whether the solution may have run out of time while it waited for the interactor to think."""
    return exchange.solution.exceeded == spawner.WALL_TIME and exchange.interactor.cpu_seconds > limits.cpu_seconds / 4
