"""The three servers and the four services, under one data folder."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dicast_cli.stack.children import Child, Children
from dicast_cli.stack.folder import DataFolder, locked_folder, write_private
from dicast_cli.stack.servers import Garage, Nats, Postgres, Server
from dicast_judge.cores import physical_cores


class Stack(NamedTuple):
    folder: DataFolder
    children: Children
    client_settings: dict[str, str]


@contextlib.contextmanager
def running_stack(path: Path, port: int, judges: int, slots: int | None) -> Iterator[Stack]:
    with locked_folder(path) as folder, contextlib.closing(Children(folder.subfolder("logs"))) as children:
        folder.client_file.unlink(missing_ok=True)  # it appears once everything answers
        if port:
            folder.claim_port("gateway", port)
        postgres, nats, garage = Postgres(folder), Nats(folder), Garage(folder)
        servers: list[Server] = [postgres, nats, garage]
        children.start(*(server.child for server in servers))
        for server in servers:
            server.wait(children)

        def service(name: str, *settings: dict[str, str], label: str = "") -> Child:
            environment = {key: value for each in settings for key, value in each.items()}
            command = [sys.executable, "-m", "dicast_cli", "serve", name]
            return Child(label or name, command, environment | {"NOTIFY_SOCKET": children.notify_socket})

        def listening(name: str) -> dict[str, str]:
            return {"DICAST_LISTEN": folder.address(name)}

        testfiles = {"DICAST_TESTFILES": folder.address("testfiles")}
        as_catalog = {"DICAST_CATALOG_SECRET": folder.secret("catalog")}
        as_judge = {"DICAST_JUDGE_SECRET": folder.secret("judge")}
        as_gateway = {"DICAST_GATEWAY_SECRET": folder.secret("gateway")}
        admin = {"DICAST_ADMIN_TOKEN": folder.secret("admin")}
        services = [
            service("testfiles", listening("testfiles"), garage.settings, as_catalog, as_judge),
            service(
                "catalog",
                listening("catalog"),
                postgres.settings,
                nats.settings,
                testfiles,
                as_catalog,
                as_gateway,
                admin,
            ),
            service("gateway", listening("gateway"), {"DICAST_CATALOG": folder.address("catalog")}, as_gateway),
        ]
        for number in range(1, judges + 1):
            node = {
                "DICAST_SLOTS": str(slots or max(1, physical_cores() // judges)),
                "DICAST_BLOB_CACHE": str(path / f"judge-{number}"),
            }
            services.append(service("judge", node, nats.settings, testfiles, as_judge, label=f"judge-{number}"))
        children.start(*services)
        for child in services:
            children.wait_until(child)

        client_settings = {
            "DICAST_URL": f"http://{folder.address('gateway')}",
            "DICAST_GRPC": folder.address("catalog"),
            "DICAST_TOKEN": folder.secret("admin"),
        }
        write_private(folder.client_file, "".join(f"{name}={value}\n" for name, value in client_settings.items()))
        yield Stack(folder, children, client_settings)
