"""Changes to the samples of a draft. A sample is both a text in the version and a test with two blobs."""

from collections.abc import Sequence

from dicast.errors import Invalid, Reason
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Sample, Version
from dicast_catalog.problems.testset_rules import set_tests
from dicast_rules import exchanges
from dicast_rules.digests import digest_of
from dicast_rules.line_ends import as_tests_are_stored
from dicast_rules.versions import checks


def tidied_samples(samples: Sequence[Sample]) -> list[Sample]:
    """Returns the samples as they will be stored. A refusal says which text of which sample is at fault."""
    checks.check_exchange_lines(samples)  # before each line is looked at
    return [tidied_sample(sample, number) for number, sample in enumerate(samples, 1)]


def tidied_sample(sample: Sample, number: int) -> Sample:
    tidied = Sample(test_id=sample.test_id)
    for part in checks.SAMPLE_PARTS:
        try:
            setattr(tidied, part, tidied_text(getattr(sample, part), part, number))
        except Invalid as error:
            place = {"sample": str(number), "part": part}
            raise Invalid(str(error), error.field, reason=Reason.INVALID_SAMPLE, metadata=place) from None
    return tidied


def tidied_text(text: str, part: str, number: int) -> str:
    text = as_tests_are_stored(text.encode()).decode()
    checks.check_sample_text(text, part, number)
    if part == "exchange":
        text = exchanges.tidied(text)
        checks.check_sample_text(text, part, number)  # it may have gained a last line end
    return text


def set_samples(draft: Version, samples: Sequence[Sample]) -> None:
    """Replaces the draft's samples, and the tests that they are. A sample with a `test_id` keeps that test."""
    known = {test.id: test for test in draft.tests if test.sample}
    tests = []
    for sample in samples:
        if sample.test_id and sample.test_id not in known:
            raise Invalid("One of these samples is no longer in the draft, or is given twice.", "samples")
        test = known.pop(sample.test_id, Test(sample=True))
        test.input.CopyFrom(digest_of(sample.input.encode()))
        test.output.CopyFrom(digest_of(sample.output.encode()))
        tests.append(test)
    hidden = [test for test in draft.tests if not test.sample]
    set_tests(draft, tests + hidden)
    draft.ClearField("samples")
    draft.samples.extend(samples)
