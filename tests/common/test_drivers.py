"""Which included files are drivers."""

import pytest

from dicast_rules.drivers import python_driver, unused_drivers, why_never_run


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"main.py": "import sys, solution"}, ("main.py", "solution.py")),
        ({"main.py": "exec(open('solution.py').read())"}, ("main.py", "solution.py")),
        ({"__main__.py": "import lib, os.path\r\nfrom add import add", "lib.py": ""}, ("__main__.py", "add.py")),
        ({"main.py": "try:\n    import numpy\nexcept: pass\nimport add as a  # it"}, ("main.py", "add.py")),
        ({"main.py": '"""\nimport the data first\n"""'}, ("main.py", "solution.py")),
        ({"main.py": "\ufeffimport add\rprint(1)\r"}, ("main.py", "add.py")),
        ({"run.py": "from main import add"}, ("run.py", "main.py")),
        ({"grader.py": "import add\nif __name__ == '__main__': pass"}, ("grader.py", "add.py")),
        ({"a.py": "import solution", "driver.py": "import a"}, ("driver.py", "solution.py")),
        ({"lib.py": "import math\nif __name__ == '__main__': pass", "main.cpp": ""}, None),
    ],
)
def test_a_python_driver_is_known_by_its_name_or_by_importing_the_solution(files, found):
    assert python_driver({name: text.encode() for name, text in files.items()}) == found


@pytest.mark.parametrize(
    ("name", "content", "language", "runs"),
    [
        ("main.py", b"", "pypy", True),
        ("Main.java", b"", "", True),
        ("main.txt", b"", "go", True),
        ("lib.rs", b"pub fn f() {}", "rust", True),
        ("lib.js", b"exports.a = 1", "", True),
        ("main.py", b"", "cpp", False),
        ("main.rb", b"", "", False),
        ("run.rs", b"fn main() {}", "rust", False),
        ("run.js", b"require('./solution')", "javascript", False),
        ("lib.go", b"", "go", False),
    ],
)
def test_a_source_that_would_never_run_is_known(name, content, language, runs):
    assert bool(why_never_run(name, content, language)) != runs


@pytest.mark.parametrize(
    ("files", "unused"),
    [
        ({"grader.py": "import solution", "grader2.py": "import solution"}, {"grader2.py": "grader.py"}),
        ({"grader.py": "import solution", "main.py": "import solution"}, {"grader.py": "main.py"}),
        ({"main.py": "import checks", "checks.py": "import solution"}, {}),
        ({"main.py": "import runpy; runpy.run_path('checks.py')", "checks.py": "import solution"}, {}),
        ({"main.py": "import solution", "library.py": "import math"}, {}),
    ],
)
def test_a_second_driver_is_unused_unless_another_source_mentions_it(files, unused):
    assert unused_drivers({name: text.encode() for name, text in files.items()}) == unused
