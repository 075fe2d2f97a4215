"""PostgreSQL, NATS and Garage (S3), each set up in the data folder on first use."""

import contextlib
import json
import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from dicast.errors import NotReady
from dicast_cli.stack import installing
from dicast_cli.stack.children import Child, Children
from dicast_cli.stack.folder import HOST, DataFolder, is_listening, write_private
from dicast_server import queue


class Server(Protocol):
    child: Child
    settings: dict[str, str]
    """What a service needs to use it."""

    def wait(self, children: Children) -> None: ...


class Postgres:
    def __init__(self, folder: DataFolder) -> None:
        self._data = folder.subfolder("postgres") / "data"
        made_by = int((self._data / "PG_VERSION").read_text()) if self._data.exists() else None
        programs = installing.postgres_folder(made_by)
        if not made_by:
            self._create(programs, folder)
        self._remove_stale_lock()
        options = ["-h", HOST, "-p", str(folder.port("postgres")), "-k", ""]
        command: list[str | Path] = [programs / "postgres", "-D", self._data, *options]
        self.child = Child("postgres", command, stop_signal=signal.SIGINT, privileges=without_root())
        url = f"postgresql://dicast:{folder.secret('postgres')}@{folder.address('postgres')}/postgres?sslmode=disable"
        self.settings = {"DICAST_DATABASE_URL": url}

    def _create(self, programs: Path, folder: DataFolder) -> None:
        scratch = self._data.with_name("new")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        write_private(scratch / "password", folder.secret("postgres"))
        if os.geteuid() == 0:
            shutil.chown(scratch, "nobody")
        options = ["-U", "dicast", "-E", "UTF8", "--locale=C.UTF-8", "-A", "scram-sha-256"]
        initdb: list[str | Path] = [
            programs / "initdb",
            "-D",
            scratch / "data",
            "--pwfile",
            scratch / "password",
            *options,
        ]
        run("initdb", ["setpriv", *without_root(), "--", *initdb], stdin=folder.children_lock)
        (scratch / "data").rename(self._data)
        shutil.rmtree(scratch)

    def _remove_stale_lock(self) -> None:
        """PostgreSQL takes any process with the id in that file for itself, even a zombie or another program."""
        file = self._data / "postmaster.pid"
        with contextlib.suppress(OSError, IndexError):
            status = Path("/proc", file.read_text().split()[0], "stat").read_text()
            if "(postgres)" not in status or ") Z " in status:
                file.unlink()

    def wait(self, children: Children) -> None:
        def is_ready() -> bool:
            file = self._data / "postmaster.pid"
            words = file.read_text().split() if file.exists() else []
            return words[:1] == [str(self.child.process.pid)] and words[-1] == "ready"

        children.wait_until(self.child, is_ready)


def without_root() -> list[str]:
    """PostgreSQL refuses to run as root. It keeps one capability, to find its way through root's closed folders."""
    if os.geteuid():
        return []
    nobody = pwd.getpwnam("nobody")
    identity = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
    return [
        *identity,
        "--securebits=+no_setuid_fixup",
        "--inh-caps=+dac_read_search",
        "--ambient-caps=+dac_read_search",
    ]


class Nats:
    def __init__(self, folder: DataFolder) -> None:
        home = folder.subfolder("nats")
        self._port = folder.port("nats")
        passwords = {user: folder.secret(f"nats {user}") for user in (queue.CATALOG, queue.JUDGE)}
        users = [
            {"user": queue.CATALOG, "password": passwords[queue.CATALOG]},
            {"user": queue.JUDGE, "password": passwords[queue.JUDGE], "permissions": queue.JUDGE_PERMISSIONS},
        ]
        configuration = {"listen": folder.address("nats"), "authorization": {"users": users}}
        configuration["jetstream"] = {"store_dir": str(home)}  # as an argument, it would not survive a reload
        write_private(home / "nats.conf", json.dumps(configuration, indent=2, ensure_ascii=False))
        # After a failed write it turns JetStream off, and it sets its storage limit by the free space at its start.
        self.child = Child("nats", [installing.nats_program(), "-c", home / "nats.conf"], restart_after_full_disk=True)
        self.settings, self.judge_settings = (
            {"DICAST_NATS_URL": f"nats://{user}:{password}@{folder.address('nats')}"}
            for user, password in passwords.items()
        )

    def wait(self, children: Children) -> None:
        children.wait_until(self.child, lambda: is_listening(self._port))


class Garage:
    def __init__(self, folder: DataFolder) -> None:
        self._home = folder.subfolder("s3")
        self._port = folder.port("s3")
        self._control_port = folder.port("s3 control")
        self._key = {"accessKeyId": f"GK{folder.secret('s3 key')[:24]}", "secretAccessKey": folder.secret("s3")}
        configuration = f"""
metadata_dir = {json.dumps(str(self._home / "meta"), ensure_ascii=False)}
data_dir = {json.dumps(str(self._home / "data"), ensure_ascii=False)}
db_engine = "sqlite"
metadata_fsync = true
data_fsync = true
replication_factor = 1
rpc_bind_addr = "{folder.address("s3 control")}"
rpc_public_addr = "{folder.address("s3 control")}"
rpc_secret = "{folder.secret("s3 control")}"

[s3_api]
s3_region = "garage"
api_bind_addr = "{folder.address("s3")}"
"""
        write_private(self._home / "garage.toml", configuration)
        self._command: list[str | Path] = [installing.garage_program(), "-c", self._home / "garage.toml"]
        self.child = Child("s3", [*self._command, "server"], {"RUST_LOG": "warn", "NO_COLOR": "1"})
        self.settings = {
            "DICAST_S3_URL": f"http://{folder.address('s3')}",
            "DICAST_S3_REGION": "garage",
            "DICAST_S3_BUCKET": "dicast",
            "DICAST_S3_ACCESS_KEY": self._key["accessKeyId"],
            "DICAST_S3_SECRET_KEY": self._key["secretAccessKey"],
        }

    def wait(self, children: Children) -> None:
        children.wait_until(self.child, lambda: is_listening(self._port))
        if not (self._home / "set-up").exists():
            children.wait_until(self.child, lambda: is_listening(self._control_port))
            self._set_up()
            (self._home / "set-up").touch()

    def _set_up(self) -> None:
        """Each step is skipped if it is done, since a first start can be interrupted anywhere."""
        status = self._ask("GetClusterStatus")
        if not status["layoutVersion"]:
            role = {"id": status["nodes"][0]["id"], "zone": "local", "capacity": 1 << 40, "tags": []}
            self._ask("UpdateClusterLayout", {"roles": [role]})
            self._ask("ApplyClusterLayout", {"version": 1})
        if not self._ask("ListKeys"):
            self._ask("ImportKey", self._key)
        bucket = next(iter(self._ask("ListBuckets")), None) or self._ask("CreateBucket", {"globalAlias": "dicast"})
        grant = {"bucketId": bucket["id"], "permissions": {"read": True, "write": True}}
        self._ask("AllowBucketKey", grant | {"accessKeyId": self._key["accessKeyId"]})

    def _ask(self, endpoint: str, request: object = None) -> Any:
        # On standard input, since other users can read a command's arguments.
        return json.loads(run("Garage", [*self._command, "json-api", endpoint, "-"], input=json.dumps(request)))


def run(name: str, command: Sequence[str | Path], **source: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, cwd="/", timeout=300, **source)
    if done.returncode:
        raise NotReady(f"{name} failed: {' '.join(done.stderr.split())[-400:]}")
    return str(done.stdout)
