"""What a caller is shown of a result."""

from typing import NamedTuple

from dicast.v1.judging_pb2 import TestResult
from dicast.v1.submission_pb2 import Submission

# Listed by what stays, so that a new field is withheld until someone decides otherwise.
ALWAYS_SHOWN = ("number", "name", "verdict", "fraction", "points", "max_points", "group")


class ReadableSubmission(NamedTuple):
    """A submission that the caller may read, though perhaps not all of it."""

    whole: Submission
    sees_everything: bool
    verdicts_only: bool
    version_id: int
    judging_id: int

    def shown(self) -> Submission:
        """Clears from the submission what the caller may not see, and returns it."""
        if self.sees_everything:
            return self.whole
        self.whole.judging.failure = ""
        for test in self.whole.judging.tests:
            test.judge_message = ""
            if test.sample:
                continue
            test.exchange = ""
            if self.verdicts_only:
                kept = {name: getattr(test, name) for name in ALWAYS_SHOWN}
                test.CopyFrom(TestResult(**kept, withheld=True))
        return self.whole
