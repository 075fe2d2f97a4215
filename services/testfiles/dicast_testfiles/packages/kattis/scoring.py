"""Turns the settings in `data` into groups. What would give other scores than the package's is refused."""

from dicast.errors import quoted
from dicast.v1.program_pb2 import GROUP_SCORING_MIN, GROUP_SCORING_SUM, Group
from dicast_rules.versions.program_checks import JUDGES
from dicast_testfiles.packages.fields import Fields
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.kattis.data import LEGACY_KEYS, SCORING_KEYS, Folder
from dicast_testfiles.packages.kattis.graders import Grading, check_default_grader, is_lenient, stops
from dicast_testfiles.packages.kattis.metadata import YAML, Metadata
from dicast_testfiles.packages.package import Package


def read_scoring(package: Package, metadata: Metadata, data: Folder, checker_scores: bool) -> None:
    version = package.version
    keys = {key for folder in data.walk() for key in folder.own.values}
    for folder in data.walk():
        check_default_grader(folder)
    if not any(test.label.startswith("secret/") for test in data.tests):
        package.note_conversion("data", "it has only samples, which earn no points, so add hidden tests to the draft")
    elif not metadata.scoring:
        for folder in data.walk():
            if is_lenient(folder) or "ignore_sample" in folder.settings.words("grader_flags"):
                raise unsupported(folder.settings.path, "grader_flags that accept a solution which fails a test")
        version.stop_at_failure = all(map(stops, data.walk()))
    elif "min" in (metadata.fields.part(key).text("objective") for key in ("grading", "scoring")):
        raise unsupported(YAML, "scores that are to be minimised (`objective: min`)")
    elif metadata.legacy or (keys.intersection(LEGACY_KEYS) and keys.isdisjoint(SCORING_KEYS)):
        grading = Grading(checker_scores)
        version.groups.extend(grading.groups(data))
        for program in version.programs:
            if program.role in JUDGES:
                program.full_marks = grading.full_marks()
    else:
        version.groups.extend(current_groups(data))


def current_groups(data: Folder) -> list[Group]:
    by_name = {folder.path.removeprefix("data/"): folder for folder in data.folders}
    secret = by_name["secret"]
    parts = [folder for folder in secret.folders if is_group(folder)]
    if deeper := [each for part in secret.folders for each in list(part.walk())[1:] if is_group(each)]:
        raise unsupported(deeper[0].own.path, "groups inside groups", "Move the group up to data/secret.")
    if parts and len(parts) != len(secret.items):
        raise Refused('"data/secret" has both groups and other tests. Give each of its folders a test_group.yaml.')
    by_name |= {part.path.removeprefix("data/"): part for part in parts}
    if not parts:
        folders = [(secret, aggregation(secret), maximum(secret))]
    elif aggregation(secret) == "sum":
        folders = [(part, aggregation(part), maximum(part)) for part in parts]
    else:
        folders = [(secret, "min", merged_maximum(secret, parts))]
    groups = []
    for folder, kind, points in folders:
        sources = [secret, folder] if folder is not secret else [secret, *parts]
        wanted = dict.fromkeys(name for each in sources for name in required_by(each, by_name))
        group = new_group(folder, kind, points)
        group.requires.extend(by_name[name].group_name for name in wanted if folder is not secret or name == "sample")
        groups.append(group)
    if any("sample" in group.requires for group in groups):
        groups.insert(0, new_group(by_name["sample"], "pass-fail", 0))
    return groups


def is_group(folder: Folder) -> bool:
    return folder.own.path != folder.path


def setting(folder: Folder, key: str, draft_key: str) -> tuple[Fields, str]:
    """Returns the map and the key that hold a setting. Drafts of the format had a map `scoring` for these."""
    if key in folder.own or "scoring" not in folder.own:
        return folder.own, key
    draft = folder.own.part("scoring")
    dashed_key = draft_key.replace("_", "-")
    if dashed_key in draft:
        return draft, dashed_key
    return draft, draft_key


def aggregation(folder: Folder) -> str:
    fields, key = setting(folder, "score_aggregation", "aggregation")
    if folder.path == "data/secret":
        return fields.choice(key, "sum", "pass-fail", "min")
    return fields.choice(key, "pass-fail", "sum", "min")


def maximum(folder: Folder) -> float:
    fields, key = setting(folder, "max_score", "score")
    if fields.text(key, "" if folder.path == "data/secret" else "unbounded") == "unbounded":
        raise unsupported(folder.own.path, "unbounded scores", "Give the group a `max_score`.")
    return fields.number(key, 100)


def merged_maximum(secret: Folder, parts: list[Folder]) -> float:
    """Returns the points of groups that act as one, since `secret` is pass-fail or takes the least of them."""
    if aggregation(secret) == "pass-fail":
        return maximum(secret)
    kinds = {aggregation(part) for part in parts}
    points = {maximum(part) for part in parts}
    if "sum" in kinds or (len(points) > 1 and "min" in kinds):
        raise unsupported(secret.own.path, "the least of groups that give partial scores on different scales")
    return min(points)


def required_by(folder: Folder, by_name: dict[str, Folder]) -> list[str]:
    fields, key = setting(folder, "require_pass", "require_pass")
    names = [name for name in fields.words(key) if name != "sample" or name in by_name]
    for name in names:
        if name not in by_name or name == "secret" or f"data/{name}" >= folder.path:
            raise fields.wrong(key, f"`sample` or earlier groups such as `secret/group1`, not {quoted(name)}")
    return names


def new_group(folder: Folder, kind: str, points: float) -> Group:
    for test in folder.tests:
        test.group = folder.group_name
    scoring = GROUP_SCORING_SUM if kind == "sum" else GROUP_SCORING_MIN
    return Group(name=folder.group_name, points=points, scoring=scoring, stop_at_failure=kind != "sum")
