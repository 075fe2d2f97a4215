"""problem.yaml, and what DOMjudge keeps beside it."""

import re
from typing import Any, NamedTuple

from dicast.errors import quoted
from dicast.limits import KB, MAX_PROGRAM_BYTES, MAX_SOURCE_BYTES
from dicast.v1.program_pb2 import TimeRule
from dicast_rules.source_languages import LANGUAGES
from dicast_testfiles.packages.fields import Fields, parse_yaml
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.package import Package, one_line
from dicast_testfiles.packages.rules import set_limits

YAML = "problem.yaml"
INI = "domjudge-problem.ini"
TIME_LIMIT = ".timelimit"
VERSIONS = ("legacy", "legacy-icpc", "2023-07-draft", "2023-07", "2025-09-draft", "2025-09", "draft")
TYPES = ("pass-fail", "scoring", "interactive", "multi-pass", "submit-answer")
USED = """problem_format_version type name uuid author credits source source_url license rights_owner limits validation
    validator_flags grading scoring languages allow_file_writing constants"""
USED_LIMITS = """time_limit time_multiplier time_safety_margin time_multipliers time_resolution memory output code
    validation_time validation_memory validation_passes"""
PENDING_MS = 20_000
DEFAULT_MEMORY_MB = 2048
DEFAULT_PASSES = 2
TIGHT_CODE_KB = 64
MAX_CONSTANT = 1000
CONSTANT = re.compile(rb"\{\{(\w{1,100}(?:\.\w{1,100})?)\}\}")
INI_LINE = re.compile(r"""^[ \t]*+(\w++)[ \t]*+=[ \t]*+(?:"([^"]*+)"|'([^']*+)'|([^;\n]*+))""", re.MULTILINE)


class Metadata(NamedTuple):
    fields: Fields
    ini: Fields
    legacy: bool
    scoring: bool
    interactive: bool
    constants: dict[str, str]

    def substituted(self, path: str, content: bytes) -> bytes:
        growth = 0

        def value(match: re.Match[bytes]) -> bytes:
            nonlocal growth
            text = self.constants.get(match[1].decode(), match[0].decode()).encode()
            growth += len(text) - len(match[0])
            if growth > MAX_PROGRAM_BYTES:
                raise Refused(f"{quoted(path)} is too large with its constants filled in. Use shorter ones.")
            return text

        return CONSTANT.sub(value, content) if self.constants else content


def read_metadata(package: Package) -> Metadata:
    present = package.tree.files
    fields = parse_yaml(YAML, package.text(YAML) if YAML in present else "")
    lines = INI_LINE.findall(package.text(INI)) if INI in present else []
    ini = Fields(INI, {key: "".join(value).strip() or None for key, *value in lines})
    version = fields.choice("problem_format_version", *VERSIONS)
    package.format = f"Kattis {version}"
    if INI in present or TIME_LIMIT in present:
        package.format += " with DOMjudge's additions"
    if unknown := [word for word in fields.words("type") if word not in TYPES]:
        raise unsupported(YAML, f"problems of the type {quoted(unknown[0])}")
    kinds = fields.words("type") + fields.words("validation")
    if "multi-pass" in kinds:
        package.version.max_passes = round(fields.part("limits").number("validation_passes", DEFAULT_PASSES, 2))
    if "submit-answer" in kinds:
        raise unsupported(YAML, "answer-only (submit-answer) problems")
    fields.leave_out_others(package, USED.split())
    ini.leave_out_others(package, ["name", "timelimit", "special_run", "special_compare"])
    legacy = version.startswith("legacy")
    return Metadata(fields, ini, legacy, "scoring" in kinds, "interactive" in kinds, constants_in(fields))


def constants_in(fields: Fields) -> dict[str, str]:
    given = fields.part("constants")
    constants: dict[str, str] = {}
    for name, value in given.values.items():
        variants = given.part(name) if isinstance(value, dict) else Fields(YAML, {"value": given.text(name)})
        constants |= {f"{name}.{variant}": variants.text(variant) for variant in variants.values}
        constants[name] = variants.text("value")
        if "value" not in variants or any(len(each) > MAX_CONSTANT for each in variants.values.values()):
            raise given.wrong(name, f"a value of up to {MAX_CONSTANT:,} characters, or a map of such with `value`")
    return constants


def read_limits(package: Package, metadata: Metadata) -> None:
    limits = metadata.fields.part("limits")
    version = package.version
    limits.leave_out_others(package, USED_LIMITS.split())
    path, seconds = given_time_limit(package, metadata)
    set_limits(version, YAML, PENDING_MS, limits.number("memory", DEFAULT_MEMORY_MB))
    if seconds:
        set_limits(version, path, seconds * 1000, version.memory_limit_mb)
    accepted, too_slow = default_time_factors(metadata.legacy, has_time_limit=bool(seconds))
    factors = limits.part("time_multipliers")
    rule = TimeRule(
        accepted_factor=factors.number("ac_to_time_limit", limits.number("time_multiplier", accepted, 1), 1),
        too_slow_factor=factors.number("time_limit_to_tle", limits.number("time_safety_margin", too_slow, 1), 1),
        resolution_ms=round(min(limits.number("time_resolution", 1, 0.001) * 1000, PENDING_MS)),
        pending=not seconds,
    )
    version.time_rule.CopyFrom(rule)
    version.output_limit_mb = round(limits.number("output", 0, 1))
    if (code := limits.number("code", MAX_SOURCE_BYTES / KB)) < TIGHT_CODE_KB:
        raise unsupported(YAML, f"limiting solutions to {code:g} KB", "Remove `code` if the problem can do without.")
    if code != MAX_SOURCE_BYTES / KB:
        package.leave_out("limits.code", "every solution may have 256 KB")


def default_time_factors(legacy: bool, has_time_limit: bool) -> tuple[float, float]:
    """Returns the margins for accepted solutions and for those that are too slow."""
    if not legacy:
        return 2.0, 1.5
    # Legacy's default factors are a recipe for a limit. They promise nothing about one that DOMjudge's files give.
    if has_time_limit:
        return 1.0, 1.0
    return 5.0, 2.0


def given_time_limit(package: Package, metadata: Metadata) -> tuple[str, float]:
    if "time_limit" in (limits := metadata.fields.part("limits")):
        return YAML, limits.number("time_limit", 0, 0.001)
    if TIME_LIMIT in package.tree.files:
        return TIME_LIMIT, Fields(TIME_LIMIT, {"its text": package.text(TIME_LIMIT)}).number("its text", 0, 0.001)
    return INI, metadata.ini.number("timelimit", 0, 0.001)


def read_languages(package: Package, metadata: Metadata) -> None:
    codes = list(dict.fromkeys(metadata.fields.words("languages")))
    if not codes or "all" in codes:
        return
    package.version.languages.extend(each for code in codes if code in LANGUAGES for each in LANGUAGES[code].ids)
    if not package.version.languages:
        raise unsupported(YAML, "any of the languages that this problem allows", "Add another to `languages`.")
    package.leave_out((code for code in codes if code not in LANGUAGES), "dicast does not have this language")


def credit_of(fields: Fields) -> str:
    given = fields.values.get("credits", fields.values.get("author"))
    authors = names_in(given.get("authors") if isinstance(given, dict) else given)
    source = " ".join(filter(None, [names_in(fields.values.get("source")), fields.text("source_url")]))
    licence = fields.text("license", "unknown")
    owner = fields.text("rights_owner")
    parts = []
    if authors:
        parts.append(f"By {authors}")
    if source:
        parts.append(source)
    if owner:
        parts.append(f"© {owner}")
    if licence.startswith("cc"):
        parts.append(f"Licence: {licence.upper()}")
    elif licence != "unknown":
        parts.append(f"Licence: {licence}")
    return one_line(" · ".join(parts), 1000)


def names_in(value: Any) -> str:
    """Returns the names of people or sources, without e-mail addresses."""
    names = []
    for each in value if isinstance(value, list) else [value]:
        parts = [each.get("name"), each.get("url")] if isinstance(each, dict) else [each]
        names.append(" ".join(part for part in parts if isinstance(part, str)))
    return re.sub(r" ?<[^<>@]*+@[^<>]*+>", "", ", ".join(filter(None, names)))
