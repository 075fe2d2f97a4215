"""Which files make a test, judged by their paths alone."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

INPUT = 0
OUTPUT = 1
IN = "(?:in|inp|input)"
OUT = "(?:out|ans|a|ok|sol|res|output)"
TXT = r"(?:\.txt)?"
NO_PAIRS = (
    "No two files make a test. Put an input and its expected output in one folder, with names such as "
    "1.in and 1.out (or .ans), 01 and 01.a, input1.txt and output1.txt, or task.in.1 and task.out.1."
)


class Scheme(NamedTuple):
    """Two files fit a scheme when the groups of its two patterns are equal."""

    label: str
    input: str
    output: str


SCHEMES = [
    Scheme("NAME.in / NAME.out", rf"(.+)\.{IN}{TXT}", rf"(.+)\.{OUT}{TXT}"),
    Scheme("NAME / NAME.a", rf"(?!.*\.(?:{IN}|{OUT})$)(.+)", rf"(.+)\.{OUT}"),
    Scheme("inputN / outputN", rf"in(?:put|(?!put))(.*?){TXT}", rf"out(?:put|(?!put))(.*?){TXT}"),
    Scheme("NAME.in.N / NAME.out.N", rf"(.+)\.{IN}(\.\d+\w*)", rf"(.+)\.{OUT}(\.\d+\w*)"),
]
PATTERNS = [
    (scheme.label, role, re.compile(pattern, re.IGNORECASE | re.DOTALL))
    for scheme in SCHEMES
    for role, pattern in enumerate((scheme.input, scheme.output))
]
SIBLING_FOLDERS = {"input": ("put", INPUT), "output": ("put", OUTPUT), "in": ("", INPUT), "out": ("", OUTPUT)}
SAME_NAME = "input/NAME / output/NAME"


class Pair(NamedTuple):
    name: str
    scheme: str
    input: str
    output: str


class Pairing(NamedTuple):
    pairs: list[Pair]
    unpaired: list[str]
    ambiguous: list[str]
    notes: list[str]


class Reading(NamedTuple):
    """One way to understand a path: as the input or the output of the test `name`."""

    place: str
    name: str
    scheme: str
    role: int


def is_system_file(path: str) -> bool:
    parts = path.lower().split("/")
    return parts[-1] in ("thumbs.db", "desktop.ini") or any(part == "__macosx" or part[:1] == "." for part in parts)


def without_top_folder(paths: Sequence[str]) -> list[str]:
    parts = [path.partition("/") for path in paths]
    if len({top for top, _, _ in parts}) == 1 and all(slash for _, slash, _ in parts):
        return [rest for _, _, rest in parts]
    return list(paths)


def pair_by_name(paths: Sequence[str]) -> Pairing:
    candidates = candidate_pairs({path: readings_within_folder(path) for path in paths})
    notes = []
    if not candidates:
        candidates = candidate_pairs({path: readings_across_siblings(path) for path in paths})
        if candidates:
            notes.append("Inputs and expected outputs are in sibling folders, which were read as one.")
    claims = Counter(path for pair in candidates for path in (pair.input, pair.output))
    repeated = {path for path, count in Counter(paths).items() if count > 1}
    disputed = repeated | {path for path, count in claims.items() if count > 1}
    pairs = [pair for pair in candidates if pair.input not in disputed and pair.output not in disputed]
    paired = {path for pair in pairs for path in (pair.input, pair.output)}
    return Pairing(
        pairs=sorted(pairs, key=lambda pair: (natural_order(pair.name), pair.input)),
        unpaired=sorted(set(paths) - claims.keys() - repeated, key=natural_order),
        ambiguous=sorted((claims.keys() | repeated) - paired, key=natural_order),
        notes=notes,
    )


def candidate_pairs(readings: dict[str, Iterator[Reading]]) -> list[Pair]:
    sides: dict[tuple[str, str], tuple[dict[str, str], dict[str, str]]] = defaultdict(lambda: ({}, {}))
    for path, ways in readings.items():
        for place, name, scheme, role in ways:
            folded_place = unicodedata.normalize("NFC", place).casefold()
            sides[scheme, folded_place][role][path] = name
    found: dict[tuple[str, str], Pair] = {}
    for (scheme, _), (inputs, outputs) in sides.items():
        for path, name in inputs.items():
            for output in outputs:
                found.setdefault((path, output), Pair(name, scheme, path, output))
    return list(found.values())


def readings_within_folder(path: str) -> Iterator[Reading]:
    folder, slash, filename = path.rpartition("/")
    for stem, scheme, role in readings_of(filename):
        yield Reading(f"{folder}/{stem}", folder + slash + shown(stem, filename), scheme, role)


def readings_across_siblings(path: str) -> Iterator[Reading]:
    *parents, folder, filename = ["", *path.split("/")]
    if folder.lower() not in SIBLING_FOLDERS:
        return
    kind, side = SIBLING_FOLDERS[folder.lower()]
    above = "".join(f"{parent}/" for parent in parents[1:])
    for stem, scheme, role in [*readings_of(filename), (filename, SAME_NAME, side)]:
        if role == side:
            yield Reading(f"{above}/{kind}/{stem}", above + shown(stem, filename), scheme, role)


def readings_of(filename: str) -> Iterator[tuple[str, str, int]]:
    for scheme, role, pattern in PATTERNS:
        if match := pattern.fullmatch(filename):
            yield "".join(match.groups()), scheme, role


def shown(stem: str, filename: str) -> str:
    return stem.lstrip("_-. ") or filename.partition(".")[0]


def natural_order(path: str) -> list[list[tuple[int, str]]]:
    """Returns a key that sorts 2 before 10, folder by folder. Numbers of any size compare by length and digits."""
    return [natural_order_of_name(name) for name in path.casefold().split("/")]


def natural_order_of_name(name: str) -> list[tuple[int, str]]:
    key = []
    for index, run in enumerate(re.split(r"([0-9]+)", name)):
        is_number = index % 2 == 1
        if is_number:
            digits = run.lstrip("0")
            key.append((len(digits), digits))
        else:
            key.append((0, run))
    return key
