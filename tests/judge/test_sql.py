"""SQL tasks."""

import pytest

from dicast.v1.problem_pb2 import PROBLEM_KIND_SQL
from dicast.v1.program_pb2 import TokenRule
from tests.judge.test_functions import said

TABLES = "CREATE TABLE t (n, s); INSERT INTO t VALUES (1, 'a;b'), (2, NULL);\n"


@pytest.fixture
def query(judge):
    def run(source, expected="", tables=TABLES, time_ms=5000, **rules):
        pairs = [(tables.encode(), expected.encode())]
        return judge("sql", source, pairs, time_ms, kind=PROBLEM_KIND_SQL, **rules).tests[0]

    return run


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("SELECT * FROM t", "1|a;b\n2|NULL"),
        ("\ufeff-- a comment; really\r\nselect n\r\nfrom t where s = 'a;b';;\r\n/* the end; */", "1"),
        ("DELETE FROM t WHERE n = 1; SELECT n FROM t; SELECT 'é'", "2\né"),
        ("CREATE TRIGGER g AFTER DELETE ON t BEGIN SELECT 1; END; SELECT 5", "5"),
        ("SELECT 2.0, 1 / 3.0, 0.1 + 0.2, 1e20, 1e-7, 9e999", "2.0|0.333333333333333|0.3|1.0e+20|1.0e-07|Inf"),
        ("SELECT x'00ff', 'a' || char(10) || 'b'; SELECT ''; SELECT '', ''", "X'00FF'|a\\nb\n''\n|"),
        ("-- nothing", ""),
        (b"-- B\xfcro\nSELECT 1", "1"),
        ("DELETE FROM t; /* done */ COMMIT; BEGIN; INSERT INTO t VALUES (7, 7); ROLLBACK; SELECT count(*) FROM t", "0"),
    ],
)
def test_the_rows_of_every_statement_are_the_output(query, source, expected):
    result = query(source, expected)
    assert (said(result), result.output.strip()) == (("ACCEPTED", ""), expected)


def test_rows_are_in_order_unless_the_problem_allows_any(query):
    assert said(query("SELECT n FROM t ORDER BY n DESC", "1\n2"))[0] == "WRONG_ANSWER"
    assert said(query("SELECT n FROM t ORDER BY n DESC", "1\n2", any_order=True))[0] == "ACCEPTED"


@pytest.mark.parametrize("mark", ["-- check", "--CHECK \r", "  -- Check:"])
def test_only_the_tests_own_queries_count_after_its_mark(query, mark):
    tables = f"{TABLES}{mark}\nSELECT n FROM t;"
    assert said(query("UPDATE t SET n = n + 1; SELECT 'ignored'", "2\n3", tables))[0] == "ACCEPTED"
    assert said(query("SELECT n + 1 FROM t", "2\n3", tables))[0] == "WRONG_ANSWER"
    assert said(query("DROP TABLE t", "", tables)) == (
        "RUNTIME_ERROR",
        "The check after the solution failed: no such table: t",
    )


def test_whose_fault_a_failure_is(query):
    assert said(query("SELECT absent FROM t")) == ("RUNTIME_ERROR", "The solution failed: no such column: absent")
    assert said(query("SELECT '\0'"))[0] == "RUNTIME_ERROR"
    broken = query("SELECT 1", tables="CREATE secret")
    assert (said(broken)[0], "secret" in broken.judge_message) == ("JUDGE_ERROR", True)
    assert "secret" not in broken.message + broken.stderr


@pytest.mark.parametrize(
    ("rest", "words"),
    [("-- check the result\nselect * from t;", "says only: -- check"), ("-- check\nSELEC * FROM t;", "syntax error")],
)
def test_a_check_that_would_be_passed_over_or_cannot_be_read_is_the_tests_fault(query, rest, words):
    result = query("DELETE FROM t", tables=TABLES + rest)
    assert (said(result)[0], words in result.judge_message) == ("JUDGE_ERROR", True)


def test_a_tolerance_reaches_each_column(query):
    assert (
        said(query("SELECT 'a', 1 / 3.0, 2.0", "a|0.333|2", tokens=TokenRule(absolute_tolerance=0.01)))[0] == "ACCEPTED"
    )


def test_limits_hold(query):
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT count(*) FROM c"
    assert said(query(endless, time_ms=100))[0] == "TIME_LIMIT_EXCEEDED"
    assert said(query("SELECT length(randomblob(200000000))"))[0] == "MEMORY_LIMIT_EXCEEDED"
