"""Rules as TOML, both ways."""

import contextlib
import datetime
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dicast.errors import Invalid, quoted
from dicast.limits import KB, MAX_RULES, MAX_RULES_BYTES, too_large
from dicast.v1.rule_pb2 import CellValue, ChangedInput, Rule, ValueRow
from dicast_rules.typed_numbers import check_unambiguous

TEXT = ((str,), "text in quotes")
FLAG = ((bool,), "true or false")
KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(["cell", "sheet", "uses", "format", "hint"], TEXT),
    **dict.fromkeys(["formula", "model"], FLAG),
    "tolerance": ((int, float), "a number"),
    "points": ((int,), "a whole number"),
}
HEADER = re.compile(r"[ \t]*\[\[[ \t]*rule[ \t]*\]\]")
MAKES_A_TABLE = re.compile(r"^[ \t]*+(?:\[.*\][ \t\r]*+(?:#|$)|[^\n.]*+\.[^\n=]*+=)", re.MULTILINE)
"""A line with a header, or with a dotted key."""
MAX_TABLES = 3000
MAX_TYPED_BYTES = 32 * KB
MAX_INPUTS = 100
INPUTS_EXAMPLE = 'B2 = 7.5, "Costs!C3" = "Paid"'
DOTTED_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){16}""", re.ASCII)

TEXT_OR_BOOLEAN = re.compile(
    "|".join(
        [
            r'"{3}(?:[^"\\]|\\.|"(?!""))*+(?:"{3,5})?',
            r"'{3}(?:[^']|'(?!''))*+(?:'{3,5})?",
            r'"(?:[^"\\\n]|\\.)*+"?',
            r"'[^'\n]*+'?",
            r"#[^\n]*+",
            r"\b(?P<boolean>true|false)\b",
        ]
    ),
    re.ASCII | re.DOTALL | re.IGNORECASE,
)
"""TOML's four kinds of string and its comments are matched only so that the words inside them are passed over."""
STRING_OR_CELL = re.compile(
    r""""(?:[^"\\]|\\.)*+"|(?:^|(?<=,))\s*+(?P<cell>(?:'(?:[^']|'')++'!|[^"',=!]++!)?[$\w:]++)(?=\s*+=)"""
)
"""A string is matched only so that what looks like a cell inside it is passed over."""
BARE_FORMULA = re.compile(r"^[ \t]*+value[ \t]*+=[ \t]*+(?:=|[A-Za-z.]++\()", re.MULTILINE)
FORMULA_ADVICE = 'Give its result as the value. To ask for a function, add a line such as: uses = "SUM"'


def parsed_toml(text: str) -> dict[str, Any]:
    """Raises ValueError. For a key with many dots, tomllib takes the square of its length in time and memory."""
    if found := DOTTED_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"line {line} has more than 16 names joined by dots")
    if len(MAKES_A_TABLE.findall(text)) > MAX_TABLES:  # each takes a thousand bytes
        raise ValueError(f"there are more than {MAX_TABLES:,} tables, and the limit is {MAX_RULES} rules")
    return tomllib.loads(with_lowercase_booleans(text))


def with_lowercase_booleans(text: str) -> str:
    """Excel writes TRUE and people write True, but TOML knows only true."""
    return TEXT_OR_BOOLEAN.sub(lambda found: found[0].lower() if found["boolean"] else found[0], text)


def read_rules(content: bytes) -> tuple[list[Rule], list[str]]:
    """The rules, and where each stands, in words. Whether they make sense is for the catalog to say."""
    if len(content) > MAX_RULES_BYTES:
        raise Invalid(too_large("The file", len(content), MAX_RULES_BYTES, "rules"), "file")
    try:
        text = content.decode("utf-8-sig")
        document = parsed_toml(text)
    except UnicodeDecodeError:
        raise Invalid("The rules are not UTF-8 text. Save the file as UTF-8.", "file") from None
    except (ValueError, RecursionError) as error:
        if formula := BARE_FORMULA.search(text):
            line = text.count("\n", 0, formula.start()) + 1
            raise Invalid(f"The value at line {line} is a formula. {FORMULA_ADVICE}", "file") from None
        raise Invalid(f"The rules are not valid TOML: {error}.", "file") from None
    if not document:
        raise Invalid("There is no [[rule]] in it. To remove all the rules, write: rule = []", "file")
    tables = document.pop("rule", [])
    if document or not isinstance(tables, list) or not all(isinstance(each, dict) for each in tables):
        stray = f", and {quoted(next(iter(document)))} is outside any" if document else ""
        raise Invalid(f"Each rule must start with a line [[rule]]{stray}.", "file")
    check_rule_count(len(tables))
    places = places_of(len(tables), [at for at, line in enumerate(text.split("\n"), 1) if HEADER.match(line)])
    rules = []
    for place, table in zip(places, tables, strict=True):
        with blaming(place):
            rules.append(rule_of(table))
    return rules, places


def check_rule_count(count: int) -> None:
    if count > MAX_RULES:
        raise Invalid(f"There are {count:,} rules, and the limit is {MAX_RULES}.", "rules")


def places_of(count: int, lines: Sequence[int] = ()) -> list[str]:
    return [f"Rule {at + 1}" + (f", at line {lines[at]}" if len(lines) == count else "") for at in range(count)]


@contextlib.contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except Invalid as mistake:
        raise Invalid(f"{place}: {mistake}", mistake.field, reason=mistake.reason) from None


def rule_of(table: dict[str, Any]) -> Rule:
    rule = Rule()
    for key, given in table.items():
        if key == "value":
            rule.value.extend(rows_of(given))
            continue
        if key == "inputs":
            rule.inputs.extend(inputs_of(given))
            continue
        if key not in KEYS:
            known = ", ".join(field.name for field in Rule.DESCRIPTOR.fields if field.name != "id")
            raise Invalid(f"{quoted(key)} is not a key of a rule. These are: {known}.", "file")
        types, words = KEYS[key]
        if type(given) not in types:
            raise Invalid(f"`{key}` must be {words}.", key)
        try:
            setattr(rule, key, given)
        except ValueError, OverflowError, TypeError:
            raise Invalid(f"`{key}` is out of range.", key) from None
    return rule


def rows_of(given: object) -> Iterator[ValueRow]:
    """Makes each row only when it is asked for, since one on its own takes a kilobyte."""
    rows = given if isinstance(given, list) else [[given]]
    if not rows or not all(isinstance(row, list) for row in rows):
        raise Invalid("The value of a range is a list of rows, such as [[1, 2], [3, 4]] or [[1], [2]].", "value")
    return (ValueRow(cells=map(value_of, row)) for row in rows)


def inputs_of(given: object) -> list[ChangedInput]:
    if not isinstance(given, dict) or not given:
        raise Invalid(f"`inputs` must give cells their values, like {{ {INPUTS_EXAMPLE} }}.", "inputs")
    check_input_count(len(given))
    return [ChangedInput(cell=cell, value=value_of(value, "inputs")) for cell, value in given.items()]


def check_input_count(count: int) -> None:
    if count > MAX_INPUTS:
        raise Invalid(f"It changes {count:,} cells, and the limit is {MAX_INPUTS}.", "inputs")


def value_of(given: object, field: str = "value") -> CellValue:
    match given:
        case bool():
            return CellValue(boolean=given)
        case int() | float() if abs(given) < 1e308:
            return CellValue(number=given)
        case str():
            return CellValue(text=given)
        case datetime.date():
            return CellValue(date=given.isoformat())
        case datetime.time():
            return CellValue(time=given.isoformat())
    raise Invalid("A value is a finite number, text in quotes, true or false, a date or a time.", field)


def typed_value(text: str) -> list[ValueRow]:
    """From a form, where text needs quotes only if it would read as something else."""
    if (size := len(text.encode())) > MAX_TYPED_BYTES:
        raise Invalid(
            f"{too_large('The value', size, MAX_TYPED_BYTES, 'a typed value')} Put it in a rules file.", "value"
        )
    if looks_like_formula(text):
        advice = "Give the formula's result as the value, and a function such as SUM under “Calls the function”."
        raise Invalid(f"{quoted(text)} is a formula. {advice} If you mean this text, put it in quotes.", "value")
    check_unambiguous(text, "value")
    try:
        given = parsed_toml(f"value = {text}")["value"]
    except ValueError, RecursionError:
        # Taking 1,5 or 25% for text would fail every student without a word.
        if text.startswith(("[", '"')) or re.fullmatch(r"[-+$€£]?[\d.,/: -]*\d[ %$€£]*", text):
            advice = 'Write it like 1250.5, 0.25, 2024-03-31, 14:30:00 or [[1, 2], [3, 4]], or as text in "quotes".'
            raise Invalid(f"The value {quoted(text)} is unclear. {advice}", "value") from None
        given = text
    return list(rows_of(given))


def typed_inputs(text: str) -> list[ChangedInput]:
    """From a form, where the braces are left out, and a cell needs no quotes even with its sheet's name."""
    if (size := len(text.encode())) > MAX_TYPED_BYTES:
        raise Invalid(too_large("The list", size, MAX_TYPED_BYTES, "typed inputs"), "inputs")
    with_quotes = STRING_OR_CELL.sub(lambda found: written(found["cell"]) if found["cell"] else found[0], text)
    try:
        given = parsed_toml(f"inputs = {{{with_quotes}}}")["inputs"]
    except ValueError, RecursionError:
        advice = 'Write them like B2 = 7.5, Costs!C3 = "Paid", with each cell once and text in quotes.'
        raise Invalid(f"The inputs {quoted(text)} are unclear. {advice}", "inputs") from None
    return inputs_of(given)


def looks_like_formula(text: str) -> bool:
    return bool(re.match(r"=\s*[-+]?[\w($'\"]", text))


def doubt_about(rule: Rule) -> str:
    """Returns advice if the rule expects a text that was probably not meant as one, or else ""."""
    for text in (cell.text for row in rule.value for cell in row.cells):
        if looks_like_formula(text):
            return f"The rule expects the text {quoted(text)}, not a formula. {FORMULA_ADVICE}"
        if text.lower() in ("true", "false"):
            return f"The rule expects the text {quoted(text)}. For the logical {text.upper()}, leave out the quotes."
    return ""


def written_rules(rules: Iterable[Rule]) -> str:
    return "\n".join("[[rule]]\n" + "".join(f"{line}\n" for line in lines_of(rule)) for rule in rules)


def lines_of(rule: Rule) -> list[str]:
    lines = []
    for field, given in rule.ListFields():
        if field.name == "value":
            lines.append(f"value = {written_value(rule)}")
        elif field.name == "inputs":
            pairs = (f"{written_key(each.cell)} = {written_cell(each.value)}" for each in rule.inputs)
            lines.append(f"inputs = {{ {', '.join(pairs)} }}")
        elif field.name != "id":
            lines.append(f"{field.name} = {written(given)}")
    return lines


def written_key(cell: str) -> str:
    return cell if cell.isalnum() else written(cell)


def written_inputs(rule: Rule) -> str:
    """Returns the inputs as they are typed into a form."""
    return ", ".join(f"{each.cell} = {written_cell(each.value)}" for each in rule.inputs)


def written_value(rule: Rule) -> str:
    rows = [[written_cell(cell) for cell in row.cells] for row in rule.value]
    if len(rows) == 1 and len(rows[0]) == 1:
        return rows[0][0]
    return "[" + ", ".join(f"[{', '.join(row)}]" for row in rows) + "]" if rows else ""


def written_cell(cell: CellValue) -> str:
    return cell.date or cell.time or written(cell.ListFields()[0][1])


def written(given: object) -> str:
    """JSON's numbers, booleans and strings are also TOML's, but for one control character."""
    return json.dumps(given, ensure_ascii=False).replace("\x7f", "\\u007f").removesuffix(".0")
