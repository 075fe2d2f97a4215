"""What a caller is shown of a result."""

from typing import NamedTuple

from dicast.v1.judging_pb2 import TestResult
from dicast.v1.submission_pb2 import Submission

# Listed by what stays, so that a new field is withheld until someone decides otherwise.
ALWAYS_SHOWN = ("number", "name", "verdict", "fraction", "points", "max_points", "group")


class Readable(NamedTuple):
    """A submission that the caller may read, though perhaps not all of it."""

    whole: Submission
    sees_everything: bool
    verdicts_only: bool
    version_id: int
    judging_id: int

    def shown(self) -> Submission:
        if not self.sees_everything:
            self.whole.judging.failure = ""
            for test in self.whole.judging.tests:
                test.judge_message = ""
                if not test.sample:
                    test.exchange = ""
                if self.verdicts_only and not test.sample:
                    test.CopyFrom(TestResult(**{name: getattr(test, name) for name in ALWAYS_SHOWN}, withheld=True))
        return self.whole
