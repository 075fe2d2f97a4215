"""How the pages and the command line put a rule, for its editors."""

from collections.abc import Sequence

from dicast.v1.rule_pb2 import Rule
from dicast_rules.workbooks.areas import Area, area_of
from dicast_rules.workbooks.rule_files import written_inputs, written_value

LONGEST_VALUE = 60


def checks_in_words(rule: Rule) -> str:
    value = shortened(written_value(rule))
    within = f", within {rule.tolerance:g}" if rule.HasField("tolerance") else ""
    when = f" when {shortened(written_inputs(rule))}" if rule.inputs else ""
    parts = []
    if rule.sheet:
        parts.append("exists")
    if value:
        parts.append(f"is {value}{within}{when}")
    if rule.model:
        parts.append(f"equals the model{within}{when}")
    if rule.uses:
        parts.append(f"calls {rule.uses}")
    elif rule.formula:
        parts.append("has a formula")
    if rule.format:
        parts.append(f"has the format {rule.format}")
    return "; ".join(parts)


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"


def untested_formulas(rules: Sequence[Rule]) -> list[int]:
    """Returns the numbers of the rules that ask for a formula in cells which no rule tries with changed inputs."""
    tried = [area_of(rule.cell) for rule in rules if rule.inputs]
    numbers = []
    for number, rule in enumerate(rules, 1):
        if rule.formula or rule.uses:
            area = area_of(rule.cell)
            if not any(overlap(area, other) for other in tried):
                numbers.append(number)
    return numbers


def overlap(first: Area, second: Area) -> bool:
    shares_rows = first.top <= second.bottom and second.top <= first.bottom
    shares_columns = first.left <= second.right and second.left <= first.right
    return first.sheet.casefold() == second.sheet.casefold() and shares_rows and shares_columns
