import pytest

from dicast_catalog.platform.parameters import bind


def test_names_become_numbers_except_in_strings_and_comments():
    query = "SELECT $b::text, '$a', $a, $b -- it's $c\n, $a_2"
    statement = bind(query, {"a": 1, "a_2": None, "b": 2, "unused": 3})
    assert statement.text == "SELECT $1::text, '$a', $2, $1 -- it's $c\n, $3"
    assert statement.values == [2, 1, None]


def test_a_missing_value_is_named():
    with pytest.raises(TypeError, match=r"no value for \$slug"):
        bind("SELECT $id, $slug", {"id": 1})
