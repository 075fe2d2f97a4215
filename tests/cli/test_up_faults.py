"""`dicast up` after it was killed, and on a full disk."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

from dicast import Client
from dicast.addresses import read_settings
from dicast.errors import NotReady
from dicast.limits import MB
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_cli.stack import leftovers
from dicast_cli.stack.children import Child, Children
from dicast_cli.stack.folder import locked_folder
from dicast_cli.stack.servers import Postgres, without_root
from tests.cli.test_up import alive
from tests.cluster.apart import unshared
from tests.running import (
    DICAST,
    RIGHT,
    SUM_TESTS,
    RunningStack,
    clean_environment,
    descendants,
    eventually,
    published,
)


def test_it_starts_straight_after_being_killed_while_every_server_is_still_there(tmp_path):
    with contextlib.ExitStack() as stacks:
        stack = stacks.enter_context(RunningStack(tmp_path / "data", "--slots", "1"))
        with stack.client() as client:
            published(client, "sum", SUM_TESTS)
        for frozen in (["postgres", "s3", "nats", "gateway"], []):
            killed = stack
            processes = descendants(killed.process.pid)
            for name in frozen:  # so that it has not stopped by the time of the next start
                os.kill(killed.pid_of(name), signal.SIGSTOP)
            killed.process.kill()
            stack = stacks.enter_context(RunningStack(killed.data, "--slots", "1"))
            assert (stack.settings, alive(processes)) == (killed.settings, [])
        with stack.client() as client:
            assert client.wait(client.submit("sum", RIGHT).id).judging.verdict == VERDICT_ACCEPTED


def test_postgres_starts_when_another_program_has_the_id_in_its_lock_file(tmp_path):
    with locked_folder(tmp_path / "data") as folder, contextlib.closing(Children(folder)) as children:
        Postgres(folder)
        with subprocess.Popen(["setpriv", *without_root(), "--", "cat"], stdin=subprocess.PIPE) as other:
            lock = folder.path / "postgres/data/postmaster.pid"
            lock.write_text(f"{other.pid}\n")
            lock.chmod(0o644)
            postgres = Postgres(folder)
            children.start(postgres.child)
            postgres.wait(children)
        assert int(lock.read_text().split()[0]) == postgres.child.process.pid


def test_a_leftover_that_does_not_stop_is_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(leftovers, "WAIT_SECONDS", 1)
    with leftovers.lock_for_children(tmp_path) as lock:
        leftover = subprocess.Popen(["sleep", "60"], stdin=lock)
    with leftovers.lock_for_children(tmp_path):
        assert leftover.wait() == -signal.SIGKILL


def test_a_slow_start_is_explained_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("dicast_cli.stack.children.SLOW_START_SECONDS", 0)
    child = Child("judge-1", ["sleep", "60"], slow_start_reason="It is building.")
    readiness = iter([False, False, True])
    with locked_folder(tmp_path / "data") as folder, contextlib.closing(Children(folder)) as children:
        children.start(child)
        children.wait_until(child, lambda: next(readiness))
    assert capsys.readouterr().err == "Still waiting for judge-1 to start. It is building.\n"


def test_a_childs_time_to_start_counts_from_when_it_is_waited_for(tmp_path):
    child = Child("gateway", ["sleep", "60"], start_seconds=30)
    readiness = iter([False, True])
    with locked_folder(tmp_path / "data") as folder, contextlib.closing(Children(folder)) as children:
        children.start(child)
        child.started -= 3600  # as after a long migration
        children.wait_until(child, lambda: next(readiness))
        child.start_seconds = 0
        with pytest.raises(NotReady, match="gateway did not start in 0 s"):
            children.wait_until(child)


def up_on_a_disk_of(megabytes, folder):
    folder.mkdir()
    return [*unshared("disk", folder, megabytes), DICAST, "up", "--json", "--data", folder / "data", "--port", "0"]


@pytest.mark.parametrize("megabytes", [1, 34])  # the second fills while PostgreSQL is being set up
def test_a_full_disk_is_named_at_the_start(tmp_path, megabytes):
    command = up_on_a_disk_of(megabytes, tmp_path / "disk")
    done = subprocess.run(command, env=clean_environment(), capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert f"Error: The disk that holds {tmp_path}/disk/data is full" in done.stderr
    assert "Free some space there" in done.stderr


def test_a_disk_that_fills_is_named_and_the_stack_comes_back_when_there_is_room(tmp_path):
    log = tmp_path / "up.log"
    with contextlib.ExitStack() as running:
        command = up_on_a_disk_of(200, tmp_path / "disk")
        errors = running.enter_context(open(log, "w"))
        up = subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, stderr=errors)
        running.enter_context(up)
        running.callback(up.terminate)
        assert up.stdout.readline(), log.read_text()
        disk = Path(f"/proc/{up.pid}/root{tmp_path}/disk")
        settings = read_settings(disk / "data/client.env")
        client = running.enter_context(Client(settings["DICAST_URL"], settings["DICAST_TOKEN"]))
        published(client, "sum", SUM_TESTS)

        with open(disk / "filler", "wb", buffering=0) as filler, contextlib.suppress(OSError):
            while True:
                filler.write(bytes(MB))
        eventually(lambda: f"The disk that holds {tmp_path}/disk/data is full" in log.read_text())
        postgres = int((disk / "data/postgres/data/postmaster.pid").read_text().split()[0])
        os.kill(postgres, signal.SIGQUIT)  # as it ends when it cannot write its log
        eventually(lambda: "postgres has stopped for lack of room" in log.read_text())

        (disk / "filler").unlink()
        eventually(lambda: "has room again" in log.read_text())
        assert client.wait(client.submit("sum", RIGHT).id).judging.verdict == VERDICT_ACCEPTED
