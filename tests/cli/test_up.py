import contextlib
import re
import socket
from pathlib import Path

from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from tests.running import RunningStack, descendants, dicast, eventually, python


def alive(pids):
    found = []
    for pid in pids:
        with contextlib.suppress(OSError):
            found += [pid] * (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z")
    return found


def groups_of(pid):
    return list(Path("/sys/fs/cgroup").rglob(f"dicast-{pid}-*"))


def test_it_judges_the_example_leaves_nothing_behind_and_finds_its_data_again(tmp_path):
    mounts = Path("/proc/self/mountinfo").read_text()
    with RunningStack(tmp_path / "my data", "--example") as first:
        verdicts = re.findall(r"^(\w+)\.py +(\w+)", first.log.read_text(), re.MULTILINE)
        assert verdicts == [("right", "Accepted"), ("wrong", "Wrong"), ("slow", "Time")]
        with first.client() as client:
            next(each for each in client.watch(client.submit("sum", python("while 1: 0")).id) if each.judging.tests)
        processes, node = descendants(first.process.pid), first.pid_of("judge-1")
        assert first.stop() == 0
    assert (alive(processes), groups_of(node), Path("/proc/self/mountinfo").read_text()) == ([], [], mounts)
    assert not [log.name for log in (first.data / "logs").iterdir() if "Traceback" in log.read_text()]

    with RunningStack(first.data, "--judges", "2") as second, second.client() as client:
        assert second.settings == first.settings
        assert client.get_submission(1).judging.verdict == VERDICT_ACCEPTED
        assert len(client.wait(4).judging.tests) == 6
        processes = descendants(second.process.pid)
        second.process.kill()
        eventually(lambda: not alive(processes))


def test_secrets_are_private_and_every_port_is_on_loopback(stack):
    secrets = ["client.env", "stack.json", "nats/nats.conf", "s3/garage.toml"]
    assert {(stack.data / name).stat().st_mode & 0o777 for name in secrets} == {0o600}
    assert {path.stat().st_mode & 0o777 for path in stack.data.iterdir() if path.is_dir()} == {0o700}
    sockets = set()
    for descriptor in (path for pid in descendants(stack.process.pid) for path in Path(f"/proc/{pid}").glob("fd/*")):
        with contextlib.suppress(OSError):
            sockets.add(str(descriptor.readlink()))
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6") if Path("/proc/net", name).exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    listening = [row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
    assert len(listening) >= 6
    assert all(address.endswith("0100007F") for address in listening)


def test_a_judge_node_has_no_database_or_s3_credentials(stack):
    assert not [name for name in stack.environment_of("judge-1") if re.search("DATABASE|S3|CATALOG|TOKEN", name)]


def test_a_port_in_use_gets_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = dicast("up", "--data", tmp_path / "data", "--port", taken.getsockname()[1])
    assert (done.returncode, done.stderr.count("\n"), "is in use" in done.stderr) == (2, 1, True), done


def test_a_second_start_on_the_same_folder_disturbs_nothing(stack):
    done = dicast("up", "--data", stack.data, "--port", "0")
    assert (done.returncode, "already running" in done.stderr, (stack.data / "client.env").exists()) == (2, True, True)
