"""The samples in the statement editor's form, and how they merge with what is saved.

Each sample has a key: the id of its test, or for a new one any other word. The field `samples` lists the keys in order,
and a sample's own fields end in its key, as in `sample_input.20`. So each sample is a part that merges by itself.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from dicast.errors import Invalid, Reason
from dicast.v1.version_pb2 import Sample, Version
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Value

ORDER = "samples"


def field(part: str, key: str) -> str:
    return f"sample_{part}.{key}"


@contextmanager
def refusals_beside_their_texts(keys: Sequence[str]) -> Iterator[None]:
    """Makes the refusal of a sample name the form's field. `keys` are those of the samples that are sent."""
    try:
        yield
    except Invalid as error:
        if error.reason == Reason.INVALID_SAMPLE:
            error.field = field(error.metadata["part"], keys[int(error.metadata["sample"]) - 1])
        raise


class SampleMerge:
    """Give `present` and `together` to `Visit.merged`, and the form that it returns to `samples`."""

    def __init__(self, form: Form, version: Version) -> None:
        self._form = form
        self._texts = ["input", "output", "exchange"] if version.interactive else ["input", "output"]
        self._saved = {str(sample.test_id): sample for sample in version.samples}
        self._mine = [key for key in dict.fromkeys(form.words(ORDER)) if field("input", key) in form]
        self.present: dict[str, Value] = {}
        self.together: list[list[str]] = []
        for key in self._mine:
            self._compare(key)
        self._order = self._merged_order()

    def samples(self, merged: Form) -> dict[str, Sample]:
        """Returns the samples in order, by their keys."""
        unseen = [self._saved[key] for key in self._saved.keys() - set(self._mine)]
        unseen_texts = {self._texts_of(sample) for sample in unseen}
        samples = {}
        for key in self._order:
            if merged.answer(field("removed", key)):
                continue
            sample = self._sample(merged, key)
            # A new one may be saved already, by an attempt whose answer was lost.
            if sample.test_id or self._texts_of(sample) not in unseen_texts:
                samples[key] = sample
        return samples

    @property
    def has_their_order(self) -> bool:
        """Says whether the merged list has samples or moves that the person has not seen."""
        return self._order != self._mine

    def _texts_of(self, sample: Sample) -> tuple[str, ...]:
        return tuple(getattr(sample, text) for text in self._texts)

    def _compare(self, key: str) -> None:
        """Where either of the two removed the sample, it is one part. Otherwise each of its texts is."""
        removed = field("removed", key)
        is_removed_here = removed in self._form
        texts = [field(text, key) for text in self._texts]
        if key in self._saved:
            self.present |= dict(zip(texts, self._texts_of(self._saved[key]), strict=True))
            self.present[removed] = False
            if is_removed_here:
                self.together.append([*texts, removed])
        elif key.isdecimal() and not is_removed_here:
            self.present |= {name: self._form.seen(name) for name in texts}
            self.present[removed] = True
            self.together.append([*texts, removed])

    def _merged_order(self) -> list[str]:
        """Returns the keys of both lists. If both moved samples, and differently, it makes the order a clash."""
        theirs = list(self._saved)
        # A sample that came into the page later than its order did was shown last.
        seen = list(dict.fromkeys([*" ".join(self._form.seen(ORDER)).split(), *theirs]))
        shared = self._saved.keys() & set(self._mine)
        if only(self._mine, shared) == only(seen, shared):
            return woven(theirs, self._mine)
        if only(theirs, shared) not in (only(seen, shared), only(self._mine, shared)):
            self.present[ORDER] = " ".join(only(woven(theirs, self._mine), self._mine))
        return woven(self._mine, theirs)

    def _sample(self, merged: Form, key: str) -> Sample:
        """A text that was not changed is taken as it is saved, since a textarea cannot hold every text exactly."""
        saved = self._saved.get(key)
        sample = Sample()
        if saved:
            sample.CopyFrom(saved)
        for text in self._texts:
            if not saved or merged.is_changed(field(text, key)):
                setattr(sample, text, merged.text(field(text, key)))
        return sample


def only(keys: Sequence[str], wanted: Iterable[str]) -> list[str]:
    kept = set(wanted)
    return [key for key in keys if key in kept]


def woven(leading: Sequence[str], other: Sequence[str]) -> list[str]:
    """Returns `leading`, with each key that only `other` has in front of the key that follows it there, or last."""
    known = set(leading)
    in_front_of = defaultdict[str, list[str]](list)
    waiting: list[str] = []
    for key in other:
        if key in known:
            in_front_of[key] = waiting
            waiting = []
        else:
            waiting.append(key)
    merged = []
    for key in leading:
        merged += in_front_of[key]
        merged.append(key)
    return merged + waiting
