"""The folder `submissions`: reference solutions, and how each should fare."""

import fnmatch
import re
from collections.abc import Collection

from dicast.v1 import judging_pb2 as judging
from dicast.v1.program_pb2 import PROGRAM_ROLE_SOLUTION, Expectation, Program
from dicast_rules.expectations import EXPECTATIONS
from dicast_testfiles.packages.fields import Fields, number_in, parse_yaml
from dicast_testfiles.packages.findings import unsupported
from dicast_testfiles.packages.kattis.metadata import Metadata
from dicast_testfiles.packages.kattis.names import children
from dicast_testfiles.packages.kattis.programs import programs_in, sources_of
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.sources import add_program, check_room

SETTINGS = "submissions/submissions.yaml"
MAX_PATTERNS = 1000
MAX_SOLUTIONS = 1000
MAX_PATTERN_CHARACTERS = 40_000
# The format has no verdicts for memory or output. Its tools make the first a crash, and differ on the second.
VERDICTS = {
    "AC": [judging.VERDICT_ACCEPTED],
    "WA": [judging.VERDICT_WRONG_ANSWER, judging.VERDICT_OUTPUT_LIMIT_EXCEEDED],
    "TLE": [judging.VERDICT_TIME_LIMIT_EXCEEDED],
    "RTE": [
        judging.VERDICT_RUNTIME_ERROR,
        judging.VERDICT_MEMORY_LIMIT_EXCEEDED,
        judging.VERDICT_OUTPUT_LIMIT_EXCEEDED,
    ],
}
FOLDERS = {
    "accepted": {"permitted": "AC"},
    "rejected": {"required": "WA TLE RTE"},
    "wrong_answer": {"permitted": "AC WA", "required": "WA"},
    "time_limit_exceeded": {"permitted": "AC TLE", "required": "TLE"},
    "run_time_error": {"permitted": "AC RTE", "required": "RTE"},
    "brute_force": {"permitted": "AC TLE RTE", "required": "TLE RTE"},
}
LEGACY_FOLDERS = FOLDERS | {
    "time_limit_exceeded": {"permitted": "AC WA TLE", "required": "TLE"},
    "run_time_error": {"required": "RTE"},
}
COMPILE_ERROR_FOLDERS = ("compile_error", "compiler_error")
TAG = re.compile(rb"@EXPECTED_RESULTS@:([^\n]{0,200})", re.IGNORECASE)
TAG_WORDS = {
    "AC": "ACCEPTED|CORRECT",
    "WA": "WRONG.ANSWER|NO.OUTPUT|OUTPUT.LIMIT",
    "TLE": "TIME.?LIMIT",
    "RTE": "RUN.(TIME.)?ERROR",
}
TAGS_IGNORED_IN = ("accepted", "wrong_answer", "time_limit_exceeded", "run_time_error")
USED_KEYS = ("language", "entrypoint", "permitted", "required", "score", "use_for_time_limit")


def read_submissions(package: Package, metadata: Metadata) -> None:
    settings = parse_yaml(SETTINGS, package.text(SETTINGS) if SETTINGS in package.tree.files else "")
    patterns = [(pattern, key) for key in settings.values for pattern in expanded(key, len(settings.values))]
    if len(patterns) > MAX_PATTERNS or sum(len(pattern) for pattern, _ in patterns) > MAX_PATTERN_CHARACTERS:
        limit = (
            f"With braces worked out, the limit is {MAX_PATTERNS:,} of {MAX_PATTERN_CHARACTERS:,} characters in all."
        )
        raise unsupported(SETTINGS, "so many patterns", limit)
    for key in settings.values:
        settings.part(key).leave_out_others(package, USED_KEYS)
    paths = [path for folder in children(package, "submissions") for path in programs_in(package, folder)]
    paths.sort(key=lambda path: not path.startswith("submissions/accepted/"))
    package.leave_out(paths[MAX_SOLUTIONS:], "there are too many solutions")
    for path in paths[:MAX_SOLUTIONS]:
        with package.optional():
            check_room(package, path)
            name = path.removeprefix("submissions/")
            keys = dict.fromkeys(key for pattern, key in patterns if matches(pattern, name))
            add_solution(package, metadata, name, {key: settings.part(key) for key in keys})


def add_solution(package: Package, metadata: Metadata, name: str, matching: dict[str, Fields]) -> None:
    path = f"submissions/{name}"
    folder = name.partition("/")[0]
    defaults = (LEGACY_FOLDERS if metadata.legacy else FOLDERS).get(folder, {})
    overrides = matching.pop(folder).values if folder in matching else {}
    rules = [Fields(SETTINGS, defaults | overrides), *matching.values()]
    code = last_setting(rules, "language")
    entry = last_setting(rules, "entrypoint")
    language, files = sources_of(package, metadata, path, code, entry)
    if folder not in TAGS_IGNORED_IN and (tagged := tagged_verdicts(files.values())):
        rules[0] = Fields(SETTINGS, {"permitted": ["AC", *tagged], "required": tagged})
    expectation = expectation_of(rules)
    expectation.partial = folder == "partially_accepted" and metadata.scoring
    if metadata.legacy and folder not in ("accepted", "time_limit_exceeded"):
        expectation.ignore_time = True
    if folder in COMPILE_ERROR_FOLDERS:
        expectation = EXPECTATIONS["compile-error"]
    program = Program(role=PROGRAM_ROLE_SOLUTION, name=name, language=language, expectation=expectation)
    add_program(package, path, program, files)


def last_setting(rules: list[Fields], key: str) -> str:
    return next((rule.text(key) for rule in reversed(rules) if key in rule), "")


def tagged_verdicts(files: Collection[bytes]) -> list[str]:
    text = b" ".join(match[1] for file in files if (match := TAG.search(file))).decode(errors="replace").upper()
    return [verdict for verdict, words in TAG_WORDS.items() if re.search(words, text)]


def expectation_of(rules: list[Fields]) -> Expectation:
    """Merges rules that must all hold. Of several `required`, an expectation has room only for the narrowest."""
    expectation = Expectation()
    permitted = set(VERDICTS)
    demands = []
    for rule in rules:
        use = rule.text("use_for_time_limit").lower()
        permitted &= verdicts_in(rule, "permitted")
        if use == "lower":
            permitted.discard("TLE")
        demands.append({"TLE"} if use == "upper" else verdicts_in(rule, "required"))
        if use in ("false", "no"):
            expectation.ignore_time = True
        if scores := [number_in(word) for word in rule.words("score")]:
            if len(scores) > 2 or not 0 <= scores[0] <= scores[-1]:
                raise rule.wrong("score", "a number, or a list of the lowest and the highest")
            expectation.min_score = max(expectation.min_score, scores[0])
            highest_so_far = expectation.max_score if expectation.HasField("max_score") else 1e18
            expectation.max_score = min(scores[-1], highest_so_far)
    required = min((demand & permitted for demand in demands), key=len)
    if not required:
        raise unsupported(SETTINGS, "a solution whose `permitted` and `required` contradict each other")
    if permitted != set(VERDICTS):
        expectation.permitted.extend(sorted({verdict for code in permitted for verdict in VERDICTS[code]}))
    if required != permitted or (required == {"TLE"}):
        expectation.required.extend(sorted({verdict for code in required for verdict in VERDICTS[code]}))
    return expectation


def verdicts_in(rule: Fields, key: str) -> set[str]:
    codes = set(rule.words(key) or VERDICTS)
    if not codes.issubset(VERDICTS):
        raise rule.wrong(key, "a list of AC, WA, TLE and RTE")
    return codes


def expanded(pattern: str, pattern_count: int) -> list[str]:
    """Returns the patterns that the braces stand for."""
    most_expansions = max(MAX_PATTERNS // pattern_count, 20)
    done: list[str] = []
    waiting = [pattern]
    while waiting:
        if len(pattern) > 1000 or len(done) + len(waiting) > most_expansions or pattern_count > MAX_PATTERNS:
            raise unsupported(SETTINGS, "so many patterns", "Use fewer, with fewer braces.")
        text = waiting.pop()
        if match := re.search(r"\{([^{}]*+)\}", text):
            waiting += [text[: match.start()] + choice + text[match.end() :] for choice in match[1].split(",")]
        else:
            done.append(text)
    return done


def matches(pattern: str, name: str) -> bool:
    """Returns whether the pattern matches the name, or a folder that holds it."""
    wanted = pattern.rstrip("/").split("/")
    parts = name.split("/")
    return len(wanted) <= len(parts) and all(map(fnmatch.fnmatchcase, parts, wanted, strict=False))
