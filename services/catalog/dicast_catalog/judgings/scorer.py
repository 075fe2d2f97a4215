"""Makes a judging from what nodes report."""

from collections.abc import Sequence

from dicast.internal.v1.job_pb2 import JobResult, Manifest
from dicast.v1.judging_pb2 import (
    JUDGING_STATE_FINISHED,
    VERDICT_ACCEPTED,
    VERDICT_UNSPECIFIED,
    VERDICT_WRONG_ANSWER,
    Judging,
    JudgingState,
)
from dicast.v1.submission_pb2 import RUN_KIND_OWN_INPUT, RunKind
from dicast_rules.scoring import score, tally


class Scorer:
    """Scores by one manifest, which need not be a problem's. `all_or_nothing` accepts only a full score, as in ICPC."""

    def __init__(
        self, manifest: Manifest, run: RunKind.ValueType, version_number: int = 0, all_or_nothing: bool = False
    ) -> None:
        self.manifest = manifest
        self.run = run
        self.all_or_nothing = all_or_nothing
        self.numbers = range(1, len(manifest.tests) + 1)
        self._version_number = version_number

    def judging(self, result: JobResult, state: JudgingState.ValueType, numbers: Sequence[int] = ()) -> Judging:
        """Returns the judging that this result makes of the tests with these numbers, or by default of all."""
        numbers = numbers or self.numbers
        if state == JUDGING_STATE_FINISHED:
            judging = score(self.manifest, numbers, result)
        else:
            judging = tally(self.manifest, numbers, result)
        judging.state = state
        judging.version = self._version_number
        judging.stop_at_failure = self.manifest.stop_at_failure
        if self.run == RUN_KIND_OWN_INPUT and judging.tests and judging.tests[0].verdict == VERDICT_ACCEPTED:
            # Nobody has judged its output.
            judging.verdict = VERDICT_UNSPECIFIED
            judging.tests[0].verdict = VERDICT_UNSPECIFIED
        if self.all_or_nothing and judging.verdict == VERDICT_ACCEPTED and judging.score < judging.max_score:
            # An ICPC scoreboard counts a partial score as a rejected try, so the verdict must say the same.
            judging.verdict = VERDICT_WRONG_ANSWER
        return judging
