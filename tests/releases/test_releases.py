"""What each release stored still opens. A restore builds that release's schema, and then migrates it.

Each backup was made by running `writing.py` on that release's code. 0.1.0.zip is from commit b6736a5.
"""

import asyncio
import io
from pathlib import Path

import asyncpg
import pytest

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_UNSPECIFIED, VERDICT_WRONG_ANSWER
from dicast.v1.verification_pb2 import VERIFICATION_STATE_FAILED, VERIFICATION_STATE_PASSED, VERIFICATION_STATE_RUNNING
from dicast_catalog.cluster import backup
from dicast_catalog.platform import schema
from tests.releases.writing import PASSWORD, WORKBOOK
from tests.running import RIGHT, RunningStack, at, eventually

RESULTS = {
    "inline.py": (VERDICT_ACCEPTED, 4),
    "blob.py": (VERDICT_ACCEPTED, 12),
    "split.py": (VERDICT_ACCEPTED, 12),
    "waiting.xlsx": (VERDICT_ACCEPTED, 2),
    "contest.py": (VERDICT_ACCEPTED, 71),
    "samples.py": (VERDICT_ACCEPTED, 0),
    "draft.py": (VERDICT_WRONG_ANSWER, 1),
    "own_input.py": (VERDICT_UNSPECIFIED, 0),
    "finished_run.py": (VERDICT_UNSPECIFIED, 0),
}
"""The verdict and score of what `writing.py` sent under each file name."""


def check_waiting_work(stack, clients):
    """Checks the results of the submissions, runs and rejudge that the backup caught waiting or half done."""
    sent = stack.sql(
        """SELECT work.id, file_names[1], users.name FROM (
               SELECT id, file_names, user_id FROM submissions UNION ALL SELECT id, file_names, user_id FROM runs
           ) work JOIN users ON users.id = user_id WHERE file_names[1] = ANY($1)""",
        list(RESULTS),
    )
    judgings = {filename: clients[user].wait(work_id).judging for work_id, filename, user in sent}
    assert {filename: (each.verdict, each.score) for filename, each in judgings.items()} == RESULTS
    assert judgings["own_input.py"].tests[0].output == "123\n"
    assert judgings["finished_run.py"].tests[0].output == "42\n"

    admin = clients["admin"]
    [rejudge] = admin.list_rejudges("many")
    admin.apply_rejudge(admin.wait_for_rejudge(rejudge.id).id)
    scores = {each.source.filename: each.judging.score for each in admin.list_submissions("many")}
    assert scores == {"rejudged.py": 1, "half_rejudged.py": 12, "split.py": 12, "blob.py": 12}
    assert [row.score.num_solved for row in admin.get_scoreboard("heats").rows] == [1]


def check_verifications(admin):
    assert admin.get_verification("verified").state == VERIFICATION_STATE_PASSED
    eventually(lambda: admin.get_verification("unverified").state != VERIFICATION_STATE_RUNNING)
    resumed = admin.get_verification("unverified")
    assert resumed.state == VERIFICATION_STATE_FAILED
    assert [(each.number, each.validator) for each in resumed.invalid_inputs] == [(2, "validate.py")]
    assert [each.judging.verdict for each in resumed.solutions] == [VERDICT_ACCEPTED]


@pytest.mark.parametrize("release", ["0.1.0"])
def test_its_data_opens_whole_and_is_judged_on(release, tmp_path):
    with RunningStack(tmp_path / "data") as stack, stack.client() as admin:
        restored = stack.run("restore", Path(__file__).with_name(f"{release}.zip"), "--data", stack.data)
        assert restored.returncode == 0, restored.stderr
        typed = stack.sql("SELECT DISTINCT type, submission_id IS NOT NULL, clarification_id IS NOT NULL FROM events")
        assert sorted(map(tuple, typed)) == [
            ("clarification", False, True),
            ("contest", False, False),
            ("result", True, False),
            ("submission", True, False),
            ("team", False, False),
        ]
        with stack.client(admin.sign_in("one", PASSWORD).secret) as one:
            with stack.client(admin.sign_in("two", PASSWORD).secret) as two:
                check_waiting_work(stack, {"admin": admin, "one": one, "two": two})
            check_verifications(admin)
            first = one.list_submissions("sum")[0]
            assert [(each.version, each.score, each.max_score) for each in admin.list_judgings(first.id)] == [
                (2, 1, 4),
                (1, 1, 3),
            ]
            assert one.get_test_result(first.id, 5).expected == "15\n"
            one.download_image("sum", "a.gif", image := io.BytesIO())
            assert image.getvalue() == b"GIF89a"

            assert admin.publish("sum", **at(admin, "sum")).title == "A draft"
            sent = [one.submit("sum", RIGHT), admin.submit("finals.A", RIGHT), one.submit("budget", WORKBOOK)]
            assert [admin.wait(each.id).judging.score for each in sent] == [4, 71, 2]

            def board():
                return [(row.team_id, row.score.score) for row in one.get_scoreboard("finals").rows]

            assert board() == [("one", 1), ("two", 0)]
            assert admin.reveal("finals").finished
            assert board() == [("two", 71), ("one", 1)]
            assert admin.list_clarifications("finals")[0].answer == "Because."
            assert admin.list_actions(contest="finals")[-1].text.startswith("Created the contest")
            assert sum(len(each.submissions) for each in admin.watch_results(contest="finals", until_now=True)) == 3


LATER_TABLE = """
    CREATE TABLE faculties (number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, dean_id bigint REFERENCES users);
    ALTER TABLE users ADD faculty bigint REFERENCES faculties;"""


def test_a_plain_role_restores_keys_to_later_tables_and_leaves_other_tables_alone(stack, monkeypatch):
    migrations = schema.migrations() | {9000: LATER_TABLE}
    monkeypatch.setattr(schema, "migrations", lambda: migrations)
    for name, value in stack.environment_of("catalog").items():
        monkeypatch.setenv(name, value)
    stack.sql("CREATE ROLE restorer LOGIN PASSWORD 'secret'")
    [(port,)] = stack.sql("SHOW port")

    async def restored(database, source):
        await asyncio.to_thread(stack.sql, f"CREATE DATABASE {database} OWNER restorer")
        url = f"postgresql://restorer:secret@127.0.0.1:{port}/{database}"
        monkeypatch.setenv("DICAST_DATABASE_URL", url)
        connection = await asyncpg.connect(url)
        await schema.migrate(connection)
        await connection.execute("CREATE TABLE neighbours AS SELECT current_database() AS name")
        await backup.restore(source, lambda done, total: None)
        assert await connection.fetchval("SELECT name FROM neighbours") == database
        rows = await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        assert {row[0] for row in rows} - set(await schema.tables(connection)) == {"migrations", "neighbours"}
        return connection

    async def run():
        first = await restored("restored_first", io.BytesIO(Path(__file__).with_name("0.1.0.zip").read_bytes()))
        await first.execute("INSERT INTO faculties (dean_id) VALUES (1); UPDATE users SET faculty = 1")
        await first.close()
        saved = io.BytesIO()
        await backup.back_up(saved, lambda done, total: None)

        second = await restored("restored_second", saved)
        assert await second.fetchval("SELECT faculty FROM users WHERE name = 'one'") == 1
        assert await second.fetchval("INSERT INTO faculties DEFAULT VALUES RETURNING number") == 2
        with pytest.raises(asyncpg.ForeignKeyViolationError):
            await second.execute("UPDATE users SET faculty = 3")
        await second.close()

    asyncio.run(run())
