"""The three servers and the four services, under one data folder."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dicast_cli.stack.children import START_SECONDS, Child, Children
from dicast_cli.stack.folder import CATALOG_FILE, JUDGE_FILE, DataFolder, locked_folder, write_settings
from dicast_cli.stack.servers import Garage, Nats, Postgres, Server
from dicast_judge.cores import physical_cores
from dicast_server.lifecycle import LONG_WORK_SECONDS

SLOW_START_REASONS = {
    "catalog": "After an upgrade, it first migrates the database.",
    "judge": "It tests every language, and the first time it also builds files for some, which can take minutes.",
}
SLOW_START_SECONDS = {"catalog": LONG_WORK_SECONDS}
"""Giving up on a migration would undo it, and a large data folder would never open."""


class Stack(NamedTuple):
    folder: DataFolder
    children: Children
    client_settings: dict[str, str]


@contextlib.contextmanager
def running_stack(path: Path, port: int, judges: int, slots: int | None) -> Iterator[Stack]:
    with locked_folder(path) as folder, contextlib.closing(Children(folder)) as children:
        folder.client_file.unlink(missing_ok=True)  # it appears once everything answers
        if port:
            folder.claim_port("gateway", port)
        postgres = Postgres(folder)
        nats = Nats(folder)
        garage = Garage(folder)
        servers: list[Server] = [postgres, nats, garage]
        children.start(*(server.child for server in servers))
        for server in servers:
            server.wait(children)

        services = services_of(
            folder, postgres, nats, garage, judges, slots or max(1, physical_cores() // (judges or 1))
        )
        for child in services:
            child.environment = {**child.environment, "NOTIFY_SOCKET": children.notify_socket}
        children.start(*services)
        for child in services:
            children.wait_until(child)

        client_settings = {
            "DICAST_URL": f"http://{folder.address('gateway')}",
            "DICAST_GRPC": folder.address("catalog"),
            "DICAST_TOKEN": folder.secret("admin"),
        }
        write_settings(folder.client_file, client_settings)
        yield Stack(folder, children, client_settings)


def services_of(
    folder: DataFolder, postgres: Postgres, nats: Nats, garage: Garage, judges: int, slots: int
) -> list[Child]:
    def service(name: str, settings: dict[str, str], label: str = "") -> Child:
        addresses = {"DICAST_MONITOR": folder.address(f"{label or name} monitor")}
        addresses |= {"DICAST_NODE_NAME": label} if label else {"DICAST_LISTEN": folder.address(name)}
        if name != "judge":  # packages of up to 2 GB wait there, and on many systems /tmp is memory
            settings = settings | {"TMPDIR": str(folder.subfolder("tmp"))}
        command = [sys.executable, "-m", "dicast_cli", "serve", name]
        return Child(
            label or name,
            command,
            settings | addresses,
            slow_start_reason=SLOW_START_REASONS.get(name, ""),
            start_seconds=SLOW_START_SECONDS.get(name, START_SECONDS),
        )

    testfiles = {"DICAST_TESTFILES": folder.address("testfiles")}
    as_catalog = {"DICAST_CATALOG_SECRET": folder.secret("catalog")}
    as_judge = {"DICAST_JUDGE_SECRET": folder.secret("judge")}
    as_gateway = {"DICAST_GATEWAY_SECRET": folder.secret("gateway")}
    catalog = postgres.settings | nats.settings | testfiles | as_catalog | as_gateway
    write_settings(folder.path / CATALOG_FILE, catalog)
    node = nats.judge_settings | testfiles | as_judge
    write_settings(folder.path / JUDGE_FILE, node)
    node |= {"DICAST_SLOTS": str(slots)}
    return [
        service("testfiles", garage.settings | as_catalog | as_judge),
        service("catalog", catalog | {"DICAST_ADMIN_TOKEN": folder.secret("admin"), "DICAST_DISK": str(folder.path)}),
        service("gateway", as_gateway | {"DICAST_CATALOG": folder.address("catalog")}),
        *(
            service("judge", node | {"DICAST_BLOB_CACHE": str(folder.path / name)}, name)
            for name in map("judge-{}".format, range(1, judges + 1))
        ),
    ]
