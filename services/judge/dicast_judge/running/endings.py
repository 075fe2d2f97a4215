"""What the way that a program ended means, before anything that it printed is looked at."""

import re
import signal

from dicast.limits import size_in_words
from dicast.v1 import judging_pb2
from dicast.v1.judging_pb2 import Verdict
from dicast_judge.running.languages import Entry
from dicast_judge.sandbox import spawner
from dicast_judge.sandbox.launches import Limits, Outcome

VERDICTS = {
    spawner.TIME: judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED,
    spawner.WALL_TIME: judging_pb2.VERDICT_TIME_LIMIT_EXCEEDED,
    spawner.OUTPUT: judging_pb2.VERDICT_OUTPUT_LIMIT_EXCEEDED,
    spawner.MEMORY: judging_pb2.VERDICT_MEMORY_LIMIT_EXCEEDED,
}


def ending_of(outcome: Outcome, entry: Entry, limits: Limits) -> tuple[Verdict.ValueType, str]:
    """Returns a solution's verdict and its reason."""
    if not outcome.exceeded and not outcome.exit_code:
        return judging_pb2.VERDICT_ACCEPTED, ""
    if not outcome.exceeded and entry.out_of_memory and re.search(entry.out_of_memory.encode(), outcome.stderr):
        outcome = outcome._replace(exceeded=spawner.MEMORY)
    return VERDICTS.get(outcome.exceeded or "", judging_pb2.VERDICT_RUNTIME_ERROR), limit_in_words(outcome, limits)


def limit_in_words(outcome: Outcome, limits: Limits) -> str:
    """Says which limit the program broke, or else how it exited."""
    return {
        spawner.TIME: f"It used more than {limits.cpu_seconds:g} s of CPU time.",
        spawner.WALL_TIME: f"It was still waiting after {limits.wall_seconds:g} s.",
        spawner.OUTPUT: f"It printed more than {size_in_words(limits.output_bytes)}.",
        spawner.MEMORY: f"It needed more than {size_in_words(limits.memory_bytes)}.",
    }.get(outcome.exceeded or "") or exit_in_words(outcome.exit_code)


def exit_in_words(code: int) -> str:
    if code >= 0:
        return f"It exited with code {code}."
    return f"It was killed by signal {-code} ({signal.strsignal(-code)})."
