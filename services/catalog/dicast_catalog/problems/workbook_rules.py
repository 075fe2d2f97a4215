"""What the rules of an Excel task may be, and how they become the tests of its draft."""

import datetime
import math
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from dicast.errors import Invalid, NotReady, Reason, quoted
from dicast.limits import MAX_RULE_CELLS, MAX_RULES_CELLS
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, Judging
from dicast.v1.problem_pb2 import Problem
from dicast.v1.rule_pb2 import CellValue, Rule, RuleList, SetRulesRequest
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version
from dicast_catalog.problems.testset_rules import set_tests
from dicast_rules.text_fields import checked_line
from dicast_rules.versions.checks import check_points
from dicast_rules.wording.words import counted
from dicast_rules.workbooks.areas import Area, area_of, check_sheet_name
from dicast_rules.workbooks.rule_files import (
    blaming,
    check_input_count,
    check_rule_count,
    doubt_about,
    looks_like_formula,
    places_of,
    read_rules,
)

CHECKS = ("value", "formula", "uses", "format", "model")
LONGEST = {"cell": 100, "sheet": 100, "uses": 64, "format": 255, "hint": 500}
FIRST_DATE = datetime.datetime(1900, 3, 1)
"""Before it, Excel counts a 29 February that never was, and other programs do not."""


def checked_rules(request: SetRulesRequest, has_model: bool) -> list[Rule]:
    if request.HasField("file") and request.rules:
        raise Invalid("Send `rules` or a `file`, and not both.", "file")
    check_rule_count(len(request.rules))
    rules = list(request.rules)
    places = places_of(len(rules))
    if request.HasField("file"):
        rules, places = read_rules(request.file.content)
    for place, rule in zip(places, rules, strict=True):
        with blaming(place):
            check_rule(rule, has_model)
    cells = sum(area_of(rule.cell).size for rule in rules if rule.cell)
    if cells > MAX_RULES_CELLS:
        raise Invalid(f"The rules look at {cells:,} cells together, and the limit is {MAX_RULES_CELLS:,}.", "rules")
    return rules


def check_rule(rule: Rule, has_model: bool) -> None:
    for field, longest in LONGEST.items():
        checked_line(getattr(rule, field), field, longest)
    check_points(rule.points)
    if rule.HasField("tolerance") and not (rule.value or rule.model):
        raise Invalid("A tolerance goes with a value, or with the model workbook.", "tolerance")
    if not 0 <= rule.tolerance < math.inf:
        raise Invalid("A tolerance is a number from 0 up, such as 0.01.", "tolerance")
    has_checks = any(getattr(rule, check) for check in CHECKS)
    if not rule.sheet:
        check_cell_rule(rule, has_checks, has_model)
    elif rule.cell or has_checks or rule.inputs:
        raise Invalid("A rule on a sheet only asks that a sheet exists. For a cell, write Totals!B7.", "sheet")
    else:
        check_sheet_name(rule.sheet, "sheet")


def check_cell_rule(rule: Rule, has_checks: bool, has_model: bool) -> None:
    if not rule.cell:
        raise Invalid("It needs a cell to look at, or a sheet that must exist.", "cell")
    area = area_of(rule.cell)
    if area.size > MAX_RULE_CELLS:
        raise Invalid(f"Its range has {area.size:,} cells, and the limit is {MAX_RULE_CELLS:,}.", "cell")
    if rule.inputs:
        check_inputs(rule, area)
    if not has_checks:
        raise Invalid(
            "It checks nothing. Ask for a value, a formula, a function that it uses, a format or the model's value.",
            "value",
        )
    if rule.uses and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.]*", rule.uses):
        raise Invalid(f"Give the English name of one function, such as SUM, not {quoted(rule.uses)}.", "uses")
    if rule.format.isalpha() and not re.fullmatch("(?i)percent|currency|date|time|general|[ymdhs]+", rule.format):
        kinds = "percent, currency, date or time, or a code such as 0.00"
        raise Invalid(f"{quoted(rule.format)} is not a number format. Use {kinds}.", "format")
    if rule.model and rule.value:
        raise Invalid("It has a value, and also compares with the model workbook. Keep one.", "model")
    if rule.model and not has_model:
        message = "It compares with the model workbook, and the task has none. Upload one first."
        raise Invalid(message, "model", reason=Reason.NO_MODEL_WORKBOOK)
    if rule.value:
        check_values(rule, area)


def check_inputs(rule: Rule, area: Area) -> None:
    if not (rule.value or rule.model):
        raise Invalid("Changed inputs go with the value that they must lead to, or with the model workbook.", "inputs")
    check_input_count(len(rule.inputs))
    seen = set()
    for changed in rule.inputs:
        try:
            cell = area_of(checked_line(changed.cell, "cell", LONGEST["cell"]))
            check_value(changed.value)
        except Invalid as mistake:
            raise Invalid(str(mistake), "inputs") from None
        if cell.size > 1:
            raise Invalid(f"{quoted(changed.cell)} is a range. Give each changed cell its own value.", "inputs")
        if looks_like_formula(changed.value.text):
            raise Invalid(f"{quoted(changed.cell)} can be changed to a value, and not to a formula.", "inputs")
        if area.sheet and not cell.sheet:
            advice = f"Write it like {area.sheet}!{changed.cell}."
            raise Invalid(f"The rule's cell names its sheet, so {quoted(changed.cell)} must too. {advice}", "inputs")
        key = (cell.sheet.casefold(), cell.top, cell.left)
        if area.size == 1 and key == (area.sheet.casefold(), area.top, area.left):
            raise Invalid(
                f"{quoted(changed.cell)} is the cell that the rule checks. Change one that it uses.", "inputs"
            )
        if key in seen:
            raise Invalid(f"{quoted(changed.cell)} is changed twice.", "inputs")
        seen.add(key)


def check_values(rule: Rule, area: Area) -> None:
    if len(rule.value) != area.height or any(len(row.cells) != area.width for row in rule.value):
        shape = f"a list of {counted(area.height, 'row')}, each with {counted(area.width, 'value')}"
        raise Invalid(f"The value of {quoted(rule.cell)} must be {shape if area.size > 1 else 'one value'}.", "value")
    for row in rule.value:
        for cell in row.cells:
            check_value(cell)


def check_value(cell: CellValue) -> None:
    """Refuses a value that no cell can have. It also rewrites a date or a time in the one spelling that TOML reads."""
    kind = cell.WhichOneof("kind")
    if not kind or not math.isfinite(cell.number):
        raise Invalid("A value is a finite number, text, a boolean, a date or a time.", "value")
    if kind in ("date", "time"):
        moment_type = datetime.datetime if kind == "date" else datetime.time
        try:
            moment = moment_type.fromisoformat(getattr(cell, kind))
        except ValueError:
            raise Invalid("Write a date like 2024-03-31, and a time like 14:30:00.", "value") from None
        if moment.tzinfo:
            raise Invalid("A workbook knows no time zones. Leave the zone out.", "value")
        if isinstance(moment, datetime.datetime) and moment < FIRST_DATE:
            raise Invalid("Spreadsheet programs disagree on dates before March 1900.", "value")
        setattr(cell, kind, moment.isoformat().removesuffix("T00:00:00"))


def set_rules(draft: Version, rules: Sequence[Rule]) -> None:
    """A rule keeps the id that it names, or else that of an equal rule, or else that of one with the same checks."""
    tests = [Test(rule=rule, points=rule.points if rule.HasField("points") else 1) for rule in rules]
    unclaimed = {old.id: old for old in draft.tests}
    for test in tests:
        if test.rule.id in unclaimed:
            test.id = unclaimed.pop(test.rule.id).id
        test.rule.ClearField("id")
        test.rule.ClearField("points")
    hand_down_ids(unclaimed, tests, lambda rule: rule.SerializeToString(deterministic=True))
    hand_down_ids(unclaimed, tests, subject_of)
    set_tests(draft, tests)


def hand_down_ids(unclaimed: dict[int, Test], tests: Sequence[Test], key: Callable[[Rule], Hashable]) -> None:
    """Gives each test without an id that of the first unclaimed test whose rule has the same key."""
    ids = defaultdict[Hashable, deque[int]](deque)
    for old in unclaimed.values():
        ids[key(old.rule)].append(old.id)
    for test in tests:
        if not test.id and (same := ids.get(key(test.rule))):
            test.id = unclaimed.pop(same.popleft()).id


def subject_of(rule: Rule) -> Hashable:
    """Returns where the rule looks, and which kinds of check it makes there."""
    return rule.cell, rule.sheet, bool(rule.inputs), tuple(check for check in CHECKS if getattr(rule, check))


def warnings_about(version: Version, model: Judging | None) -> list[str]:
    """Returns what seems wrong with the rules. `model` is the judging of the model workbook, if it was tried."""
    if model is None:
        doubts = {test.name: doubt_about(test.rule) for test in version.tests}
        return [f"{name}: {doubt}" for name, doubt in doubts.items() if doubt]
    if model.failure:
        return [f"{model.failure} Until that is put right, every workbook gets a Judge error."]
    if model.compiler_message:
        return [f"The model workbook cannot be read. {model.compiler_message}"]
    warnings = []
    for result in model.tests:
        if result.verdict != VERDICT_ACCEPTED:
            advice = doubt_about(version.tests[result.number - 1].rule) or "Correct the rule or the model."
            found = f"{result.message} {result.judge_message}".strip()
            warnings.append(f"The model workbook does not meet {result.name}: {found} {advice}")
        elif result.judge_message:
            warnings.append(f"{result.name}, in the model workbook: {result.judge_message}")
    return warnings


def remove_model(draft: Version) -> None:
    for test in draft.tests:
        if test.rule.model:
            raise NotReady(f"{test.name} compares with the model workbook. Change or remove that rule first.")
    draft.ClearField("model_workbook")


def listing(problem: Problem, version: Version) -> RuleList:
    shown = RuleList(
        rules=(test.rule for test in version.tests),
        model_workbook=version.model_workbook if version.HasField("model_workbook") else None,
        version=version.number,
        draft=version.draft,
        revision=problem.revision,
    )
    for rule, test in zip(shown.rules, version.tests, strict=True):
        rule.id = test.id
        rule.points = test.points
    return shown
