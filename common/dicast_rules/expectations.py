"""The usual things to expect of a reference solution, by name."""

from dicast.v1 import judging_pb2 as verdicts
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Verdict
from dicast.v1.program_pb2 import Expectation

REJECTED = [
    verdicts.VERDICT_WRONG_ANSWER,
    verdicts.VERDICT_TIME_LIMIT_EXCEEDED,
    verdicts.VERDICT_MEMORY_LIMIT_EXCEEDED,
    verdicts.VERDICT_RUNTIME_ERROR,
    verdicts.VERDICT_OUTPUT_LIMIT_EXCEEDED,
]
EXPECTATIONS = {
    "accepted": Expectation(permitted=[VERDICT_ACCEPTED]),
    **{
        Verdict.Name(each).removeprefix("VERDICT_").lower().replace("_", "-"): Expectation(
            permitted=[VERDICT_ACCEPTED, each], required=[each]
        )
        for each in REJECTED
    },
    "rejected": Expectation(required=REJECTED),
    "compile-error": Expectation(required=[verdicts.VERDICT_COMPILE_ERROR]),
    "partial": Expectation(partial=True),
}
