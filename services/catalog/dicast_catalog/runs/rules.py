"""Which runs a user can ask for."""

from dicast.errors import Invalid
from dicast.limits import MAX_OWN_INPUT_BYTES, too_large
from dicast.v1.submission_pb2 import RUN_KIND_ALL_TESTS, RUN_KIND_OWN_INPUT, RUN_KIND_SAMPLES, CreateRunRequest, RunKind

USERS_RUN_KINDS = (RUN_KIND_SAMPLES, RUN_KIND_OWN_INPUT, RUN_KIND_ALL_TESTS)
"""The runs that a user can ask for. Only the catalog makes the other kinds."""


def kind_of_run(request: CreateRunRequest) -> RunKind.ValueType:
    default = RUN_KIND_OWN_INPUT if request.HasField("input") else RUN_KIND_SAMPLES
    kind = request.kind or default
    if kind not in USERS_RUN_KINDS:
        raise Invalid("A run is on the samples, one's own input, or all the tests of the draft.", "kind")
    if kind == RUN_KIND_ALL_TESTS and not request.draft:
        raise Invalid("A run on all the tests is for the draft. On the published version, submit instead.", "kind")
    if request.HasField("input") and kind != RUN_KIND_OWN_INPUT:
        raise Invalid("Only a run on one's own input takes an input.", "input")
    size = len(request.input.content)
    if size > MAX_OWN_INPUT_BYTES:
        raise Invalid(too_large("The input", size, MAX_OWN_INPUT_BYTES, "one's own input"), "input")
    return kind
