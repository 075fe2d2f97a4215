import asyncio
import csv
import io

import asyncpg
import openpyxl
import pytest

from dicast.errors import Invalid
from dicast.v1.test_pb2 import TestChanges
from dicast.v1.user_pb2 import ROLE_SERVICE, ROLE_STUDENT, ROLE_TEACHER
from dicast_catalog.platform.database import Transaction, set_commands
from dicast_catalog.submissions import grade_store
from tests.running import RIGHT, at, published, python

TESTS = [("1 2", "3"), ("2 1", "3"), ("0 3", "3"), ("2 2", "4")]
PRINTS_3 = python("print(3)")


def send(client, slug, source):
    return client.wait(client.submit(slug, source).id).id


def summary(result):
    judging = result.best.judging
    return judging.score, judging.max_score, result.percent, judging.version, result.outdated


def failures_of(client, slug):
    failures = client.count_failures(slug)
    return failures.submissions, [(test.number, test.count) for test in failures.tests], failures.outdated_submissions


def test_the_best_result_is_the_best_share_and_a_rejudge_brings_it_up_to_date(stack, admin, student, slug):
    published(admin, slug, TESTS, public=True)
    send(student, slug, PRINTS_3)
    admin.delete_tests(slug, [test.id for test in admin.list_tests(slug).tests[2:]], **at(admin, slug))
    admin.publish(slug, **at(admin, slug))
    assert [summary(each) for each in admin.list_results(slug)] == [(3, 4, 75, 1, True)]
    assert failures_of(admin, slug) == (0, [], 1)
    shown = stack.run("problem", "results", slug)
    assert shown.stdout.splitlines()[1].split()[1:] == "75% 3/4 Wrong answer 1 (older tests) 1".split()  # noqa: SIM905
    assert f"dicast rejudge start {slug}" in shown.stderr

    send(student, slug, RIGHT)
    assert [summary(each) for each in admin.list_results(slug)] == [(2, 2, 100, 2, False)]
    admin.apply_rejudge(admin.wait_for_rejudge(admin.create_rejudge(slug).id).id)
    assert failures_of(admin, slug) == (2, [], 0)


def test_more_points_of_a_larger_total_do_not_replace_full_marks(admin, student, slug):
    published(admin, slug, TESTS, public=True)
    send(student, slug, RIGHT)
    admin.update_tests(slug, [admin.list_tests(slug).tests[0].id], TestChanges(points=50), **at(admin, slug))
    admin.publish(slug, **at(admin, slug))
    send(student, slug, PRINTS_3)
    file = io.BytesIO()
    admin.export_results(slug, file)
    [row] = csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    columns = ("score", "max_score", "percent", "verdict", "version", "outdated", "tries")
    assert [row[column] for column in columns] == ["4", "4", "100", "Accepted", "1", "yes", "2"]
    assert failures_of(admin, slug) == (2, [(4, 1)], 1)


def test_a_new_statement_changes_no_result_and_no_count(admin, student, slug):
    published(admin, slug, TESTS, public=True)
    send(student, slug, PRINTS_3)
    admin.update_draft(slug, statement="Add them.", **at(admin, slug))
    assert admin.publish(slug, **at(admin, slug)).published_version == 2
    assert [summary(each) for each in admin.list_results(slug)] == [(3, 4, 75, 1, False)]
    assert failures_of(admin, slug) == (1, [(4, 1)], 0)


def test_editors_trials_are_not_counted_but_a_services_users_are(account, admin, teacher, slug):
    service = account(ROLE_SERVICE)
    visitor = account(ROLE_TEACHER)
    published(service, slug, TESTS, public=True)
    service.add_editor(slug, teacher.name)
    for sender in (service, teacher, admin, visitor, service.on_behalf_of("pupil")):
        send(sender, slug, PRINTS_3)
    senders = {(each.best.user, each.best.external_user) for each in admin.list_results(slug)}
    assert senders == {(service.name, "pupil"), (visitor.name, "")}
    assert failures_of(admin, slug) == (2, [(4, 2)], 0)


def test_results_are_saved_as_a_workbook_with_names_as_text(stack, admin, problem, tmp_path):
    made = admin.create_user("0045678", ROLE_STUDENT, display_name="=1+1")
    with stack.client(made.token) as student:
        number = send(student, problem, RIGHT)
    admin.export_results(problem, tmp_path / "results.XLSX")
    _, row = openpyxl.load_workbook(io.BytesIO((tmp_path / "results.XLSX").read_bytes())).active
    assert [cell.value for cell in row[:9]] == ["0045678", "=1+1", None, 3, 3, "Accepted", 1, 1, number]
    assert {(cell.data_type, cell.number_format) for cell in row[:2]} == {("s", "@")}
    with pytest.raises(Invalid, match=r"End the name with \.xlsx or \.csv"):
        admin.export_results(problem, tmp_path / "results.ods")


def test_an_export_has_everyone_once_however_many_pages_they_fill(account, admin, problem, sql):
    service = account(ROLE_SERVICE)
    first = send(service.on_behalf_of("u0"), problem, RIGHT)
    sql(
        """INSERT INTO submissions (problem_id, user_id, external_user, language, file_names, file_contents, size,
               judging_id)
           SELECT problem_id, user_id, 'u' || n, language, file_names, file_contents, size, judging_id
           FROM submissions, generate_series(1, 1100) n WHERE id = $1""",
        first,
    )
    file = io.BytesIO()
    admin.export_results(problem, file)
    sql("DELETE FROM submissions WHERE id <> $1 AND user_id = (SELECT user_id FROM submissions WHERE id = $1)", first)
    rows = csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    assert [row["external_user"] for row in rows] == sorted(f"u{number}" for number in range(1101))


CROWD = """WITH crowd AS (
        INSERT INTO users (name, role) SELECT md5(n::text), $2 FROM generate_series(1, 3000) n RETURNING id)
    INSERT INTO submissions (problem_id, user_id, external_user, language, file_names, file_contents, size, judging_id)
    SELECT problem_id, crowd.id, '', language, file_names, file_contents, size, judging_id
    FROM submissions s, crowd WHERE s.id = $1"""
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'submissions'"


def test_a_page_of_results_reads_few_submissions_also_with_a_plan_that_postgresql_keeps(stack, student, problem):
    first = send(student, problem, RIGHT)

    async def rows_read():
        connection = await asyncpg.connect(stack.environment_of("catalog")["DICAST_DATABASE_URL"])
        try:
            await connection.execute(f"BEGIN; {set_commands('LOCAL')}; SET LOCAL plan_cache_mode = force_generic_plan")
            await connection.execute(CROWD, first, ROLE_STUDENT)
            await connection.execute("ANALYZE users, submissions")
            sql = Transaction(connection)
            problem_id = await connection.fetchval("SELECT id FROM problems WHERE slug = $1", problem)
            counting = await grade_store.counting_of(sql, problem_id)
            before = await connection.fetchval(ROWS_READ)
            assert len(await grade_store.best_of_each_user(sql, counting, "", 10)) == 10
            return await connection.fetchval(ROWS_READ) - before
        finally:
            await connection.close()  # which rolls it all back

    assert 10 <= asyncio.run(rows_read()) < 1000
