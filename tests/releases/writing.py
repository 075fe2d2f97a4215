"""`python -m tests.releases.writing` saves a backup with some of everything, named for this release.

Run it once for each release. The earlier files stay as they are.

0.1.0.zip was made by commit b6736a5. In a checkout of that commit: `PYTHONPATH=. .venv/bin/python PATH/TO/THIS/FILE`.
"""

import tempfile
import time
from importlib import metadata
from pathlib import Path

from dicast.v1 import program_pb2 as programs
from dicast.v1.cluster_pb2 import NODE_STATE_DRAINED
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC, CONTEST_RULE_IOI
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.problem_pb2 import PROBLEM_KIND_SPREADSHEET
from dicast.v1.test_pb2 import TestChanges
from tests.contests.playing import WRONG, pass_time, solve
from tests.running import RIGHT, SUM_TESTS, RunningStack, at, eventually, published, python

PASSWORD = "a password to keep"
WORKBOOK = Path(__file__).parents[1] / "workbooks" / "saved" / "budget.xlsx"
CHECKER = python("import sys; sys.exit(42 + (int(input()) != int(open(sys.argv[2]).read())))")
VALIDATOR = "import sys, bounds; sys.exit(42 if bounds.hold(input(), int(sys.argv[1])) else 43)"
BOUNDS = "def hold(line, most): return all(int(word) <= most for word in line.split())"
MANY_SUMS = [(f"{number} 1\n", f"{number + 1}\n") for number in range(2, 14)]
WEEK_MINUTES = 7 * 24 * 60


def named(filename, source):
    """Returns the source under a name by which the test finds it."""
    return File(filename=filename, content=source.content)


def fill(stack, admin, scratch):
    admin.import_roster(f"username,password\none,{PASSWORD}\ntwo,{PASSWORD}".encode())
    one = stack.client(admin.sign_in("one", PASSWORD).secret)
    two = stack.client(admin.sign_in("two", PASSWORD).secret)
    add_finished_work(stack, admin, one, two, scratch)
    drain_in_the_middle_of_work(stack, admin, one, two)
    add_waiting_work(stack, admin, one, two)


def add_finished_work(stack, admin, one, two, scratch):
    published(admin, "sum", SUM_TESTS, [("4 4\n", "8\n")], public=True)
    one.wait(one.submit("sum", WRONG).id)
    admin.upload_image("sum", File(filename="a.gif", content=b"GIF89a"), **at(admin, "sum"))
    admin.add_test("sum", b"7 8\n", b"15\n", **at(admin, "sum"))
    admin.publish("sum", **at(admin, "sum"))
    admin.apply_rejudge(admin.wait_for_rejudge(admin.create_rejudge("sum").id).id)
    admin.update_draft("sum", title="A draft", **at(admin, "sum"))

    published(admin, "groups", SUM_TESTS)
    admin.update_draft("groups", groups=[programs.Group(name="large", points=70)], **at(admin, "groups"))
    admin.update_tests("groups", [2, 3], TestChanges(group="large"), **at(admin, "groups"))
    checker = programs.Program(role=programs.PROGRAM_ROLE_CHECKER, protocol=programs.PROTOCOL_KATTIS)
    admin.put_program("groups", checker, CHECKER, **at(admin, "groups"))
    admin.publish("groups", **at(admin, "groups"))

    admin.create_contest("finals", CONTEST_RULE_IOI, 60, problems=["groups"], freeze_minutes=20)
    admin.add_participants("finals", ["one", "two"])
    solve(one, "finals", "A", WRONG)
    admin.answer("finals", two.clarify("finals", "Why?").id, "Because.")
    pass_time(stack, "finals", 50)
    admin.override_submission(solve(two, "finals", "A", WRONG).id, VERDICT_ACCEPTED)
    pass_time(stack, "finals", WEEK_MINUTES)

    admin.create_problem("budget", kind=PROBLEM_KIND_SPREADSHEET, public=True)
    rules = scratch / "rules.toml"
    rules.write_text('[[rule]]\ncell = "A1:B3"\nmodel = true\npoints = 2\n')
    for line in (
        ("rules", "model", "budget", WORKBOOK),
        ("rules", "set", "budget", rules),
        ("problem", "publish", "budget"),
    ):
        stack.run(*line).check_returncode()
    two.wait(two.submit("budget", WORKBOOK).id)

    one.wait(one.run("sum", named("finished_run.py", RIGHT), own_input=b"20 22\n").id)
    add_problem_with_programs(admin, "verified", largest_input=20)
    admin.verify("verified")
    admin.publish("verified", **at(admin, "verified"))


def add_problem_with_programs(admin, slug, largest_input):
    """Its draft has a validator that takes an argument, and a reference solution. Both have two files."""
    published(admin, slug, SUM_TESTS)
    validator = programs.Program(
        role=programs.PROGRAM_ROLE_VALIDATOR, protocol=programs.PROTOCOL_KATTIS, arguments=[str(largest_input)]
    )
    files = [named("validate.py", python(VALIDATOR)), named("bounds.py", python(BOUNDS))]
    admin.put_program(slug, validator, *files, **at(admin, slug))
    solution = programs.Program(
        role=programs.PROGRAM_ROLE_SOLUTION, expectation=programs.Expectation(permitted=[VERDICT_ACCEPTED])
    )
    files = [named("reference.py", python("import adding")), named("adding.py", RIGHT)]
    admin.put_program(slug, solution, *files, **at(admin, slug))


def drain_in_the_middle_of_work(stack, admin, one, two):
    """Leaves a rejudge half done, and a submission whose job is split into parts."""
    now = time.time()
    slow_for_now = python(f"import time\nif {now} < time.time() < {now + 60}: time.sleep(1)\n{RIGHT.content.decode()}")
    published(admin, "many", MANY_SUMS[:1], public=True)
    one.wait(one.submit("many", named("rejudged.py", WRONG)).id)
    two.wait(two.submit("many", named("half_rejudged.py", slow_for_now)).id)
    for test_input, output in MANY_SUMS[1:]:
        admin.add_test("many", test_input.encode(), output.encode(), **at(admin, "many"))
    admin.publish("many", **at(admin, "many"))
    rejudge = admin.create_rejudge("many")
    eventually(lambda: admin.get_rejudge(rejudge.id).judged == 1)
    one.submit("many", named("split.py", slow_for_now))
    eventually(lambda: len(stack.sql("SELECT DISTINCT judging_id FROM jobs WHERE is_part")) == 2)
    admin.drain_node("judge-1")
    eventually(lambda: admin.get_status().nodes[0].state == NODE_STATE_DRAINED)


def add_waiting_work(stack, admin, one, two):
    two.submit("sum", named("inline.py", RIGHT))
    one.submit("many", named("blob.py", python("# padding\n" * 22_000 + RIGHT.content.decode())))
    two.submit("budget", File(filename="waiting.xlsx", content=WORKBOOK.read_bytes()))
    two.run("sum", named("samples.py", RIGHT))
    one.run("sum", named("own_input.py", RIGHT), own_input=b"100 23\n")
    admin.run("sum", named("draft.py", WRONG), draft=True, all_tests=True)

    admin.create_contest("heats", CONTEST_RULE_ICPC, 60, problems=["groups"])
    admin.add_participants("heats", ["one"])
    one.submit("heats.A", named("contest.py", RIGHT))
    pass_time(stack, "heats", WEEK_MINUTES)

    add_problem_with_programs(admin, "unverified", largest_input=10)
    admin.start_verification("unverified")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        RunningStack(Path(folder, "data")) as running,
        running.client() as client,
    ):
        fill(running, client, Path(folder))
        file = Path(__file__).with_name(f"{metadata.version('dicast')}.zip")
        running.run("backup", file, "--data", running.data).check_returncode()
