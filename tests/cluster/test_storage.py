"""Collecting blobs, and backups."""

import asyncio
import io
import os
import subprocess
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from dicast.addresses import read_settings
from dicast.errors import NotReady
from dicast.v1.contest_pb2 import CONTEST_RULE_ICPC
from dicast.v1.files_pb2 import File
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.cluster import backup
from dicast_catalog.cluster.collection import collect
from dicast_catalog.platform.database import database_url, open_database
from dicast_rules.digests import digest_of
from dicast_server.blobs import connect_to_testfiles
from dicast_testfiles import collecting
from tests.running import DICAST, RIGHT, RunningStack, at, eventually, json_lines, published, python, stored, zip_of


def collected(stack, grace_seconds):
    async def run():
        testfiles = connect_to_testfiles("CATALOG_SECRET")
        async with open_database(database_url()) as database:
            try:
                return await collect(database, testfiles, grace_seconds)
            finally:
                await testfiles.close()

    with mock.patch.dict(os.environ, read_settings(stack.data / "catalog.env")):
        return asyncio.run(run())


def wait_until_no_blob_is_new(stack):
    """Waits until a grace period of 0 s protects no blob, however S3 rounds the time of a write."""
    with stack.bucket() as bucket:
        newest = max(written for folder in ("blobs/", "aside/") for _, written in bucket.listing(folder))
    eventually(lambda: time.time() > newest)


def where(stack, content):
    with stack.bucket() as bucket:
        return [folder for folder in ("blobs/", "aside/") if digest_of(content).hash in dict(bucket.listing(folder))]


def test_only_blobs_that_nothing_names_go_and_only_after_two_grace_periods(stack, admin, node, slug):
    node().terminate()
    stack.sql("UPDATE nodes SET drain = true")
    published(admin, slug, [("old in", "old out")], samples=[("sample in", "sample out")])
    admin.upload_image(slug, File(filename="a.gif", content=b"GIF89a kept"), **at(admin, slug))
    admin.update_test(slug, 1, test_input=b"dropped", **at(admin, slug))
    admin.update_test(slug, 1, test_input=b"draft in", **at(admin, slug))
    staged = admin.check_archive(slug, zip_of({"1.in": "staged in", "1.out": "staged out"}))
    waiting = admin.run(slug, python("print(input())" + " " * 200_000), own_input=b"own input")

    assert (collected(stack, 3600).set_aside, where(stack, b"dropped")) == (0, ["blobs/"])
    wait_until_no_blob_is_new(stack)
    assert (collected(stack, 0).removed, where(stack, b"dropped")) == (0, ["aside/"])
    assert (collected(stack, 3600).removed, where(stack, b"dropped")) == (0, ["aside/"])
    wait_until_no_blob_is_new(stack)
    assert (collected(stack, 0).removed > 0, where(stack, b"dropped")) == (True, [])

    assert [where(stack, each) for each in (b"old in", b"sample out", b"draft in", b"GIF89a kept")] == [["blobs/"]] * 4
    node()
    assert admin.wait(waiting.id).judging.tests[0].output == "own input\n"
    assert len(admin.import_tests(slug, staged).tests) == 3
    assert len(admin.wait(admin.submit(slug, RIGHT).id).judging.tests) == 2


def test_a_blob_that_is_named_again_while_it_is_being_collected_survives(stack, admin, node, slug):
    """The worst order: it is found unused, then imported and published, and then moved."""
    published(admin, slug, [("1 1", "2")])
    with stack.bucket() as bucket:
        asyncio.run(bucket.write(digest_of(b"40 2"), b"40 2"))
        wait_until_no_blob_is_new(stack)
        others, move = dict(bucket.listing("blobs/")).keys() - {digest_of(b"40 2").hash}, bucket.move

        def publish_first(*arguments):
            draft = admin.import_tests(slug, admin.check_archive(slug, zip_of({"2.in": "40 2", "2.out": "42"})))
            admin.publish(slug, revision=draft.revision)
            move(*arguments)

        bucket.move = publish_first
        collecting.collect(bucket, stack.sql("TABLE installation")[0][0], others, 0)
    assert (where(stack, b"40 2"), stored(admin, slug, 2, "input")) == (["aside/"], b"40 2")
    node()
    assert admin.wait(admin.submit(slug, RIGHT).id).judging.score == 2
    wait_until_no_blob_is_new(stack)
    collected(stack, 0)
    assert where(stack, b"40 2") == ["blobs/"]


def test_collecting_beside_imports_and_publishing_loses_nothing(stack, admin, slug):
    finished = threading.Event()
    rounds = []

    def keep_collecting():
        while not finished.is_set():
            rounds.append(collected(stack, 2))

    def import_set(number):
        files = {f"{n}.{end}": f"race {n} {end} {number}" for n in range(5) for end in ("in", "out")}
        return admin.import_tests(slug, admin.check_archive(slug, zip_of(files), replace=True))

    def wait_until_collecting_reaches(bucket, number):
        name = digest_of(b"race 0 in %d" % number).hash
        eventually(lambda: not any(bucket.listing(f"blobs/{name}")))

    admin.create_problem(slug)
    with stack.bucket() as bucket, ThreadPoolExecutor() as threads:
        collector = threads.submit(keep_collecting)
        try:
            for number in range(6):  # each import drops the set before it
                import_set(number)
            for number in range(6):
                wait_until_collecting_reaches(bucket, number)
                admin.publish(slug, revision=import_set(number).revision)
        finally:
            finished.set()
    collector.result()
    assert sum(each.set_aside for each in rounds) > 0
    for version in range(1, 7):
        admin.export_tests(slug, exported := io.BytesIO(), version=str(version))
        assert zipfile.ZipFile(exported).read("1.in") == b"race 0 in %d" % (version - 1)


def test_another_databases_bucket_is_left_alone(stack):
    collected(stack, 3600)
    with stack.bucket() as bucket, pytest.raises(NotReady, match="another database"):
        collecting.collect(bucket, "someone else's", set(), 0)


def test_a_backup_restores_into_an_empty_stack_that_judges_on(
    stack, admin, student, node, problem, tmp_path, only, receiver
):
    judge = node()
    webhook = admin.create_webhook(receiver.url, "submission.judged")
    done = student.wait(student.submit(problem, RIGHT).id)
    delivery_id = receiver.request(1).headers["webhook-id"]
    admin.add_test(problem, b"1 1\n", b"2\n", **at(admin, problem))
    executed = admin.execute("print(input())", language="python", inputs=["x" * 200_000])
    admin.put_execution_file("key", "kept")
    judge.kill()
    judge.wait()
    unfinished = admin.execute("print('later')" + " " * 200_000, language="python", wait=False)
    waiting, file = student.submit(problem, python(f"{RIGHT.content.decode()}{' ' * 200_000}")).id, tmp_path / "all.zip"
    # The newest id is a run's, and its job stands alone.
    run = admin.run(problem, RIGHT, draft=True, all_tests=True).id
    [(judging_id,)] = stack.sql("UPDATE runs SET problem_id = NULL WHERE id = $1 RETURNING judging_id", run)
    stack.sql("UPDATE judgings SET version_id = NULL WHERE id = $1", judging_id)
    [saved] = json_lines(stack.run("backup", file, "--data", stack.data, "--json"))
    assert (file.stat().st_mode & 0o777, saved["submissions"] >= 2) == (0o600, True)
    complaint = stack.run("backup", "/dev/full", "--data", stack.data).stderr
    assert ("No space left" in complaint, "PostgreSQL" in complaint) == (True, False)
    (tmp_path / "dicast").symlink_to(stack.data)
    elsewhere = {"XDG_DATA_HOME": str(tmp_path), "DICAST_URL": "https://judge.example"}
    assert "unclear which you mean" in stack.run("backup", file, **elsewhere).stderr
    assert "would destroy" in stack.run("restore", file, "--data", stack.data).stderr

    with RunningStack(tmp_path / "new", **only("python")) as new, new.client() as new_admin:
        damaged = bytearray(file.read_bytes())
        damaged[zipfile.ZipFile(file).getinfo("tables/judgings").header_offset + 80] ^= 1
        for name, content in {"cut": file.read_bytes()[:-200], "damaged": damaged, "other": zip_of({"a": ""})}.items():
            (tmp_path / name).write_bytes(content)
            assert "Nothing was restored" in new.run("restore", tmp_path / name, "--data", new.data).stderr, name
            assert not new_admin.list_problems()

        pipeline = '"$0" backup - --data "$1" | "$0" restore - --data "$2" --json'
        restored = subprocess.run(["sh", "-c", pipeline, DICAST, stack.data, new.data], capture_output=True, text=True)
        assert json_lines(restored) == [saved], restored.stderr
        with new.client(student.token) as same_student:
            assert same_student.wait(done.id) == done
            assert same_student.wait(waiting).judging.verdict == VERDICT_ACCEPTED
            new_admin.publish(problem, **at(new_admin, problem))
            again = same_student.wait(same_student.submit(problem, RIGHT).id)
        assert new_admin.get_execution(executed.id, with_request=True).results == executed.results
        assert new_admin.wait_for_execution(unfinished.id).results[0].stdout == "later\n"
        assert new_admin.get_execution_file("key").size == len("kept")
        assert new_admin.execute("pass", language="python").verdict == VERDICT_ACCEPTED
        finished = "SELECT score FROM judgings WHERE id = $1 AND finished_at IS NOT NULL"
        assert eventually(lambda: new.sql(finished, judging_id))[0]["score"] == 4
        assert (again.id > run, again.judging.score, again.judging.version) == (True, 4, 2)
        new_admin.create_user("newcomer", ROLE_STUDENT)
        assert new_admin.get_webhook(webhook.id).disabled_reason == "It was restored from a backup."
        assert [each.id for each in new_admin.list_deliveries()] == [delivery_id]
        assert new.sql("TABLE installation") != stack.sql("TABLE installation")
    admin.delete_webhook(webhook.id)


def test_an_execution_that_is_deleted_during_a_backup_is_no_lost_file(stack, admin, node):
    node()
    execution = admin.execute("#" * 200_000, language="python")
    save_blobs = backup.save_blobs

    async def delete_and_save(*arguments):
        admin.delete_execution(execution.id)
        missing = await save_blobs(*arguments)
        assert len(missing) == 1
        return missing

    with (
        mock.patch.dict(os.environ, read_settings(stack.data / "catalog.env")),
        mock.patch.object(backup, "save_blobs", delete_and_save),
    ):
        assert asyncio.run(backup.back_up(io.BytesIO(), lambda *_: None)).lost_files == 0


def test_a_stack_that_has_only_a_contest_is_not_restored_over(tmp_path):
    with RunningStack(tmp_path / "data", "--judges", "0") as new, new.client() as admin:
        new.run("backup", tmp_path / "empty.zip", "--data", new.data).check_returncode()
        admin.create_contest("trial", CONTEST_RULE_ICPC, 60)
        assert "would destroy" in new.run("restore", tmp_path / "empty.zip", "--data", new.data).stderr
