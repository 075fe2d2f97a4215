"""Starts the problem's own programs that examine something: checkers, interactors and validators."""

from collections.abc import Mapping
from typing import NamedTuple

from dicast.limits import MB
from dicast.v1.program_pb2 import Program
from dicast_judge.checking.protocols import Call
from dicast_judge.running.slot import Built, Slot, run_limits
from dicast_judge.sandbox.launches import Launch, WorkingFiles
from dicast_judge.sandbox.scratch import EVERY_FILE
from dicast_rules.scoring import MIN_OUTPUT_LIMIT

DEFAULT_TIME_MS = 10_000
DEFAULT_MEMORY_MB = 1024


class Examiner(NamedTuple):
    program: Program
    built: Built

    def launch(self, slot: Slot, call: Call, feedback: Mapping[str, bytes] | None = None) -> Launch:
        """`feedback` is what an earlier pass left in the feedback folder. With it, all of that folder is fetched."""
        time_ms = self.program.time_limit_ms or DEFAULT_TIME_MS
        memory_mb = self.program.memory_limit_mb or min(DEFAULT_MEMORY_MB, slot.memory.total // 2 // MB)
        launch = self.built.launch(run_limits(time_ms, memory_mb, MIN_OUTPUT_LIMIT))
        return launch._replace(
            argv=launch.argv + call.arguments,
            inputs=call.inputs,
            keep=call.keep if feedback is None else (EVERY_FILE,),
            # Its files stay out of /tmp, where one could be taken for its feedback.
            in_folder=self.built.has_others,
            files=self.built.files,
            working_files=WorkingFiles(feedback) if feedback else None,
        )
