"""How the pages, the command line and exports put things."""

import itertools
from collections import Counter
from collections.abc import Iterable
from datetime import UTC

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from dicast.limits import size_in_words
from dicast.v1.cluster_pb2 import NODE_STATE_ASIDE, NODE_STATE_READY, Node, NodeState
from dicast.v1.contest_pb2 import Contest, ContestRule, ContestState
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Judging, Verdict
from dicast.v1.language_pb2 import Language
from dicast.v1.package_pb2 import PackageReport
from dicast.v1.problem_pb2 import Problem
from dicast.v1.program_pb2 import (
    GROUP_SCORING_SUM,
    PROGRAM_ROLE_SOLUTION,
    PROTOCOL_KATTIS,
    PROTOCOL_TESTLIB,
    Expectation,
    Group,
    Program,
    ProgramRole,
)
from dicast.v1.rejudge_pb2 import Rejudge, RejudgeState
from dicast.v1.submission_pb2 import Submission
from dicast.v1.team_pb2 import Team
from dicast.v1.test_pb2 import Test
from dicast.v1.verification_pb2 import (
    VERIFICATION_STATE_FAILED,
    VERIFICATION_STATE_OUTDATED,
    VERIFICATION_STATE_PASSED,
    VERIFICATION_STATE_RUNNING,
    Verification,
)
from dicast.v1.version_pb2 import Comparison, TestChange, Version
from dicast_rules.expectations import REJECTED
from dicast_rules.problem_names import NameInContest
from dicast_rules.versions.fields import field_name_in_words
from dicast_rules.wording.times import time_in_words

ONLY_NAMED = {"output": "expected output", "tokens": "comparison", "stop_at_failure": "whether a failure stops judging"}
ONLY_NAMED |= dict.fromkeys(["input", "statement", "images", "attachments", "credit", "groups", "languages"], "")
ONLY_NAMED |= dict.fromkeys(["time_rule", "checker_arguments", "validator_arguments", "rule", "model_workbook"], "")
ONLY_NAMED |= dict.fromkeys(["checker", "interactor", "validators", "solutions", "included_files", "exchange"], "")


def counted(count: float, noun: str) -> str:
    return f"{count:.10g} {noun}{'' if count == 1 else 's'}"


def seconds(milliseconds: int) -> str:
    return f"{milliseconds / 1000:g} s"


def duration(total: int) -> str:
    """Returns a number of seconds roughly, in a unit that fits."""
    if total < 120:
        return f"{total} s"
    return f"{total // 60} min" if total < 7200 else f"{total // 3600} h"


def node_in_words(node: Node) -> str:
    if node.state == NODE_STATE_READY and node.drain:
        return "Draining"
    if node.state == NODE_STATE_READY and node.problems_to_warm:
        return "Ready, fetching tests"
    return "Stepped aside" if node.state == NODE_STATE_ASIDE else NodeState.Name(node.state).split("_")[-1].capitalize()


def limits_in_words(time_limit_ms: int, memory_limit_mb: int) -> str:
    return f"{seconds(time_limit_ms)} and {memory_limit_mb} MB"


def language_settings(language: Language) -> str:
    parts = [" ".join(flags) for flags in (language.flags, language.run_flags) if flags]
    if language.time_factor > 1:
        parts.append(f"time limit × {language.time_factor:g}")
    if language.extra_memory_mb:
        parts.append(f"{language.extra_memory_mb} MB more memory")
    return "; ".join(parts)


def expectation_in_words(expected: Expectation) -> str:
    verdicts = expected.required or expected.permitted
    parts = ["not accepted" if set(verdicts) >= set(REJECTED) else " or ".join(map(verdict_in_words, verdicts)).lower()]
    if expected.partial:
        parts.append("some of the points")
    if expected.HasField("min_score"):
        parts.append(f"at least {expected.min_score:g} points")
    if expected.HasField("max_score"):
        parts.append(f"at most {expected.max_score:g} points")
    return ", ".join(filter(None, parts)) or "anything"


def comparison_in_words(version: Version) -> str:
    if not version.HasField("tokens"):
        return "line by line"
    rule = version.tokens
    parts = ["word by word"]
    if rule.ignore_case:
        parts.append("in any letter case")
    if rule.exact_spaces:
        parts.append("with the same spaces")
    tolerances = []
    if rule.HasField("absolute_tolerance"):
        tolerances.append(f"{rule.absolute_tolerance:g}")
    if rule.HasField("relative_tolerance"):
        tolerances.append(f"{rule.relative_tolerance:g} of their size")
    if tolerances:
        parts.append(f"numbers within {' or '.join(tolerances)}")
    return ", ".join(parts)


def group_in_words(group: Group) -> str:
    parts = ["the sum of its tests" if group.scoring == GROUP_SCORING_SUM else "all or nothing"]
    if group.requires:
        parts.append(f"requires {' and '.join(group.requires)}")
    if group.stop_at_failure:
        parts.append("stops at a failure")
    return ", ".join(parts)


def role_in_words(role: ProgramRole.ValueType) -> str:
    return ProgramRole.Name(role).removeprefix("PROGRAM_ROLE_").lower()


def program_in_words(program: Program) -> str:
    if program.role == PROGRAM_ROLE_SOLUTION:
        return expectation_in_words(program.expectation)
    protocol = {PROTOCOL_KATTIS: "Kattis protocol", PROTOCOL_TESTLIB: "testlib protocol"}.get(program.protocol)
    marks = f"out of {program.full_marks:g}" if program.full_marks else ""
    return ", ".join(filter(None, [protocol, " ".join(program.arguments), marks]))


def verification_in_words(found: Verification) -> str:
    return {
        VERIFICATION_STATE_OUTDATED: "It has not been verified since it last changed.",
        VERIFICATION_STATE_RUNNING: "Its verification is still running.",
        VERIFICATION_STATE_PASSED: "Its verification passed.",
        VERIFICATION_STATE_FAILED: f"Its verification failed, with {counted(len(found.faults), 'fault')}.",
    }.get(found.state, "It has no reference solution or validator to verify it with.")


def setting_in_words(subject: Message, fields: Iterable[str]) -> str:
    """Returns the fields with their new values, for a line of the record."""
    return ", ".join(f"{field.replace('_', ' ')} to {field_in_words(subject, field)}" for field in fields)


def field_in_words(subject: Message, field: str) -> str:
    value = getattr(subject, field)
    descriptor = subject.DESCRIPTOR.fields_by_name[field]
    if descriptor.is_repeated:
        return " and ".join(value) or "any"
    if descriptor.enum_type:
        prefix = descriptor.enum_type.values[0].name.removesuffix("UNSPECIFIED")
        return str(descriptor.enum_type.values_by_number[value].name).removeprefix(prefix).lower()
    if isinstance(value, Timestamp):
        return time_in_words(value.ToDatetime(UTC))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f'"{value}"' if isinstance(value, str) else str(value)


def problem_name(submission: Submission) -> str:
    """Returns the name by which the submission's sender knows the problem."""
    if submission.contest:
        return str(NameInContest(submission.contest, submission.label))
    return submission.problem


def origin_in_words(judging: Judging) -> str:
    if judging.overridden:
        return f"the jury ({judging.juror})" if judging.juror else "the jury"
    return f"rejudge {judging.rejudge}" if judging.rejudge else "the judge"


def rejudge_state(rejudge: Rejudge) -> str:
    return RejudgeState.Name(rejudge.state).split("_")[-1].capitalize()


def contest_state(contest: Contest) -> str:
    return "Final" if contest.final else ContestState.Name(contest.state).split("_")[-1].capitalize()


def rule_in_words(contest: Contest) -> str:
    return ContestRule.Name(contest.rule).split("_")[-1]


def length_in_words(minutes: int) -> str:
    days, hours = divmod(minutes // 60, 24)
    parts = ((days, "d"), (hours, "h"), (minutes % 60, "min"))
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 min"


def team_in_words(team: Team) -> list[str]:
    remarks = []
    if team.hidden:
        remarks.append("hidden")
    if team.disqualified:
        remarks.append("disqualified")
    if team.extra_minutes:
        remarks.append(f"{length_in_words(team.extra_minutes)} extra")
    return remarks


def rejudge_in_words(rejudge: Rejudge) -> str:
    # An earlier release kept no count of a rejudge that it discarded.
    parts = [counted(rejudge.submissions, "submission") if rejudge.submissions else "submissions"]
    if rejudge.problem:
        parts.append(f"to {rejudge.problem}")
    if rejudge.team:
        parts.append(f"of the team {rejudge.team_name}")
    if rejudge.user:
        parts.append(f"by {rejudge.user}")
    if rejudge.language:
        parts.append(f"in {rejudge.language}")
    if rejudge.verdict:
        parts.append(f"with {verdict_in_words(rejudge.verdict)}")
    if rejudge.version:
        parts.append(f"on version {rejudge.version}")
    if rejudge.full:
        parts.append("with every test run again")
    return " ".join(parts)


def version_in_words(number: int, draft: bool) -> str:
    return f"Draft of version {number}" if draft else f"Version {number}"


def audience(problem: Problem) -> str:
    if problem.closed_by:
        return f"its editors only, until the contest {' and '.join(problem.closed_by)} reopens it"
    return "everyone who is signed in" if problem.public else "its editors only"


def verdict_in_words(verdict: Verdict.ValueType) -> str:
    """A finished judging has no verdict only if it is a run on one's own input that ended normally."""
    return Verdict.Name(verdict).removeprefix("VERDICT_").replace("_", " ").capitalize() if verdict else "Finished"


def verdict_letter(verdict: Verdict.ValueType) -> str:
    return "·" if verdict == VERDICT_ACCEPTED else verdict_in_words(verdict)[0]


def package_in_words(report: PackageReport) -> list[str]:
    if not (version := report.version).tests:
        return []
    size = size_in_words(sum(test.input.size + test.output.size for test in version.tests))
    time = "a time limit to be measured" if version.time_rule.pending else seconds(version.time_limit_ms)
    roles = Counter(role_in_words(each.role).replace("included", "include folder") for each in version.programs)
    parts = [counted(count, noun) for noun, count in roles.items()]
    if version.groups:
        parts.append(counted(len(version.groups), "group"))
    if version.attachments:
        parts.append(counted(len(version.attachments), "attachment"))
    lines = [
        f"{version.title}, in the format {report.format}.",
        f"{counted(len(version.tests), 'test')} ({size}), with {time} and {version.memory_limit_mb} MB.",
    ]
    if parts:
        lines.append(f"It has {', '.join(parts)}.")
    if "checker" not in roles and "interactor" not in roles:
        lines.append(f"Outputs are compared {comparison_in_words(version)}.")
    if running := running_in_words(version):
        lines.append(running)
    return lines


def running_in_words(version: Version) -> str:
    """Says how solutions are run, where that is not the usual way."""
    sentences = []
    if version.input_file:
        sentences.append(f"Solutions read {version.input_file}.")
    if version.output_file:
        sentences.append(f"Solutions write {version.output_file}.")
    if version.max_passes > 1:
        sentences.append(f"A test has up to {version.max_passes} passes.")
    if version.any_order:
        sentences.append("The lines of the output may come in any order.")
    if version.ignore_prompts:
        sentences.append("The prompts of Python's input() are not part of the output.")
    return " ".join(sentences)


def changes_in_words(comparison: Comparison) -> list[str]:
    """Returns a line for each difference. Tests that were added or removed side by side share one."""
    lines = [change_in_words(comparison.before, comparison.after, field) for field in comparison.fields]
    removed = [change.before for change in comparison.tests if not change.after.id]
    added = [change.after for change in comparison.tests if not change.before.id]
    lines += [f"removed what was {names}" for names in runs_of(removed)]
    lines += [f"added {names}" for names in runs_of(added)]
    lines += [test_change_in_words(change) for change in comparison.tests if change.fields]
    return [line[0].upper() + line[1:] for line in lines]


def runs_of(tests: list[Test]) -> list[str]:
    groups = itertools.groupby(enumerate(tests), lambda pair: (pair[1].number - pair[0], pair[1].sample))
    runs = [[test for _, test in group] for _, group in groups]
    return [run[0].name if len(run) == 1 else f"{run[0].name} to {run[-1].name}" for run in runs]


def test_change_in_words(change: TestChange) -> str:
    changes = (change_in_words(change.before, change.after, field) for field in change.fields)
    return f"{change.after.name}: {', '.join(changes)}"


def change_in_words(before: Test | Version, after: Test | Version, field: str) -> str:
    if field == "position":
        return f"moved from number {before.number}"
    if field in ONLY_NAMED:
        return f"changed {ONLY_NAMED[field] or field.replace('_', ' ')}"
    label = field_name_in_words(field)
    new = value_in_words(after, field, "inherited")
    return f"{label} {value_in_words(before, field, 'inherited')} → {new}" if before.number else f"{label} {new}"


def value_in_words(subject: Test | Version, field: str, if_inherited: str = "-") -> str:
    value = getattr(subject, field)
    if field.endswith("_ms"):
        return seconds(value) if value else if_inherited
    if field.endswith("_mb"):
        return f"{value} MB" if value else if_inherited
    return str(value) if value != "" else "none"
