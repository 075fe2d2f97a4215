"""Rules that would take much time or memory to read."""

import pytest

from dicast.errors import Invalid
from dicast_rules.workbooks.rule_files import read_rules, typed_value


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a" + ".a" * 2000 + " = 1", "16 names"),
        ("[a" + " . 'a'" * 2000 + "]", "16 names"),
        ("".join(f"[a{number}.b] # ,\n" for number in range(4000)), "3,000 tables"),
        ("".join(f"a{number}.b = 1\n" for number in range(4000)), "3,000 tables"),
    ],
    ids=["key", "header", "headers", "keys"],
)
def test_toml_that_is_costly_to_read_is_refused_with_the_limit(text, limit):
    with pytest.raises(Invalid, match=limit):
        read_rules(text.encode())


def test_a_long_column_of_decimals_is_read():
    [rule], _ = read_rules(("[[rule]]\nvalue = [\n" + "  [1.5],\n" * 5000 + "]").encode())
    assert len(rule.value) == 5000


def test_a_typed_value_has_a_limit():
    with pytest.raises(Invalid, match="32 KB"):
        typed_value("[[" + "1," * 20_000 + "]]")
