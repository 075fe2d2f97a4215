"""What judges outputs: the package's own validator, or the format's default one."""

import math

from dicast.errors import quoted
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR, PROTOCOL_KATTIS, Program, TokenRule
from dicast.v1.test_pb2 import Test
from dicast_rules.versions.program_checks import MAX_PROGRAM_MEMORY_MB, MAX_PROGRAM_MS
from dicast_testfiles.packages import standalone
from dicast_testfiles.packages.fields import number_in
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.kattis.metadata import INI, YAML, Metadata
from dicast_testfiles.packages.kattis.programs import programs_in, sources_of
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.sources import add_program
from dicast_testfiles.packages.tree import name_of

DOMJUDGE_DEFAULTS = {"special_run": "run", "special_compare": "compare"}
TOLERANCES = {
    "float_tolerance": ("absolute_tolerance", "relative_tolerance"),
    "float_absolute_tolerance": ("absolute_tolerance",),
    "float_relative_tolerance": ("relative_tolerance",),
}


def read_comparison(package: Package, metadata: Metadata, tests: list[Test]) -> bool:
    """Returns whether a validator gives scores."""
    validation = metadata.fields.words("validation")
    flags = metadata.fields.words("validator_flags")
    if validation[:1] not in ([], ["default"], ["custom"]):
        raise metadata.fields.wrong("validation", "`default`, or `custom` with `score` or `interactive` if wanted")
    paths = validator_paths(package)
    special = [key for key, default in DOMJUDGE_DEFAULTS.items() if metadata.ini.text(key) not in ("", default)]
    custom = "custom" in validation or metadata.interactive or (bool(paths) and not metadata.legacy)
    if special and not (custom and paths):
        raise unsupported(
            INI, f"`{special[0]}`, which names a program on a DOMjudge server", "Add an output validator."
        )
    if not custom:
        package.leave_out(paths, "problem.yaml does not say `validation: custom`")
        use_default_validator(package, flags, tests)
        return False
    if not paths:
        raise Refused(f'"{YAML}" calls for an output validator, and the package has none. Add it.')
    if len(paths) > 1:
        raise unsupported(paths[1], "several output validators", "Merge them into one.")
    language, files = sources_of(package, metadata, paths[0])
    limits = metadata.fields.part("limits")
    milliseconds = limits.number("validation_time", 0) * 1000
    megabytes = limits.number("validation_memory", 0)
    if milliseconds > MAX_PROGRAM_MS or megabytes > MAX_PROGRAM_MEMORY_MB:
        package.note_conversion(YAML, f"a validator gets at most 60 s and {MAX_PROGRAM_MEMORY_MB} MB")
    program = Program(
        role=PROGRAM_ROLE_INTERACTOR if metadata.interactive else PROGRAM_ROLE_CHECKER,
        name=name_of(paths[0]),
        language=language,
        protocol=PROTOCOL_KATTIS,
        arguments=flags,
        time_limit_ms=round(min(milliseconds, MAX_PROGRAM_MS)),
        memory_limit_mb=round(min(megabytes, MAX_PROGRAM_MEMORY_MB)),
    )
    add_program(package, paths[0], program, files)
    if metadata.legacy:
        return "score" in validation
    # Later versions have no flag for it.
    return any(b"score.txt" in file for file in files.values())


def validator_paths(package: Package) -> list[str]:
    """Finds the output validators. `output_validator` is itself the program, though problemtools looks inside it."""
    inside = programs_in(package, "output_validator")
    if len(package.tree.children("output_validator")) > 1 and not all(map(package.tree.is_folder, inside)):
        return ["output_validator"]
    return inside or programs_in(package, "output_validators")


def use_default_validator(package: Package, flags: list[str], tests: list[Test]) -> None:
    labels = {tuple(test.checker_arguments): test.label for test in reversed(tests)}
    rules = [token_rule([*flags, *arguments], label) for arguments, label in labels.items()]
    if all(rule == rules[0] for rule in rules):
        package.version.tokens.CopyFrom(rules[0] if rules else TokenRule())
        for test in tests:
            test.ClearField("checker_arguments")
        return
    # A version has one token rule, so tests that differ in theirs need a program.
    program = Program(
        role=PROGRAM_ROLE_CHECKER, name="tokens.py", language="python", protocol=PROTOCOL_KATTIS, arguments=flags
    )
    add_program(package, "data", program, {"tokens.py": standalone.source("tokens.py")})


def token_rule(flags: list[str], label: str) -> TokenRule:
    rule = TokenRule(ignore_case=True)
    words = iter(flags)
    for word in words:
        if word == "case_sensitive":
            rule.ignore_case = False
        elif word == "space_change_sensitive":
            rule.exact_spaces = True
        elif word in TOLERANCES and 0 <= (tolerance := number_in(next(words, ""))) < math.inf:
            for field in TOLERANCES[word]:
                setattr(rule, field, tolerance)
        else:
            raise Refused(
                f"The default validator gets {quoted(word)} on {quoted(label)}, which is no flag of it or lacks its "
                "number. Correct the flags in problem.yaml or in the settings under data."
            )
    return rule
