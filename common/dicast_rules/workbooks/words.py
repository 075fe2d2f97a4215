"""How the pages and the command line put a rule, for its editors."""

from dicast.v1.rule_pb2 import Rule
from dicast_rules.workbooks.rule_files import written_value

LONGEST_VALUE = 60


def checks_in_words(rule: Rule) -> str:
    value = written_value(rule)
    if len(value) > LONGEST_VALUE:
        value = value[:LONGEST_VALUE] + "…"
    within = f", within {rule.tolerance:g}" if rule.HasField("tolerance") else ""
    parts = []
    if rule.sheet:
        parts.append("exists")
    if value:
        parts.append(f"is {value}{within}")
    if rule.model:
        parts.append(f"equals the model{within}")
    if rule.uses:
        parts.append(f"calls {rule.uses}")
    elif rule.formula:
        parts.append("has a formula")
    if rule.format:
        parts.append(f"has the format {rule.format}")
    return "; ".join(parts)
