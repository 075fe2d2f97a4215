"""Runs what deploy/ names on this machine, changing only hosts, ports and paths."""

import re
import subprocess
import sys
from pathlib import Path

from dicast_cli.stack import installing
from dicast_cli.stack.children import Child
from dicast_cli.stack.folder import is_listening
from dicast_cli.stack.servers import Postgres
from tests.deploy.files import DEPLOY, compose_file
from tests.running import DICAST

ADDRESS = re.compile(r"\b([a-z][a-z0-9-]*|0\.0\.0\.0|127\.0\.0\.1):(\d{4})\b")


class Machine:
    def __init__(self, folder, children, secrets):
        self.folder, self.children, self.secrets = folder, children, secrets
        self.one_host = False
        """Otherwise each service has a host of its name, and only a port on 0.0.0.0 can be reached by that name."""
        self._compose = compose_file(secrets)["services"]

    def address(self, owner, text):
        """The text, as `owner` reads it, with a loopback address in place of each of its own."""

        def mapped(match):
            host, port = match.groups()
            if host == "0.0.0.0" or (host == "127.0.0.1" and not self.one_host):
                host = owner if host == "0.0.0.0" else f"inside {owner}"
            return self.folder.address(host if host == "postgres" and port == "5432" else f"{host}:{port}")

        return ADDRESS.sub(mapped, text)

    def path(self, owner, path):
        (mapped := self.folder.path / owner / path.lstrip("/")).mkdir(parents=True, exist_ok=True)
        return str(mapped)

    def start_nats(self):
        self._start_server("nats", [installing.nats_program()], 4222)

    def start_s3(self):
        assert self._compose["s3"]["command"].pop(0) == "/garage"
        self._start_server("s3", [installing.garage_program()], 3900)

    def set_up_s3(self):
        entry = self._compose["s3-set-up"]
        python, *arguments = self._arguments("s3-set-up", entry["entrypoint"] + entry["command"])
        assert python == "python3"
        subprocess.run([sys.executable, *arguments], env=entry["environment"], check=True)

    def start_postgres(self):
        """As its image does, from the same three variables."""
        settings = self._compose["postgres"]["environment"]
        self.children.start((postgres := Postgres(self.folder)).child)
        postgres.wait(self.children)
        user, password, database = (settings[f"POSTGRES_{name}"] for name in ("USER", "PASSWORD", "DB"))
        psql = [postgres.child.command[0].with_name("psql"), "-Xq", postgres.settings["DICAST_DATABASE_URL"]]
        statements = ["-c", f"CREATE DATABASE {database}", "-c", f"ALTER ROLE {user} PASSWORD '{password}'"]
        subprocess.run([*psql, *statements], check=True)

    def start_services(self, services):
        """Returns their processes, once each has said that it is ready as it would to systemd."""
        started = {name: self._child(name, service) for name, service in services.items()}
        for child in started.values():
            self.children.start(child)
        for child in started.values():
            self.children.wait_until(child)
        return {name: child.process for name, child in started.items()}

    def _child(self, name, service):
        program, *arguments = service.command
        assert program in ("dicast", "/opt/dicast/bin/dicast")
        # On loopback, the services would not miss this.
        hosts = {host for value in service.environment.values() for host, _ in ADDRESS.findall(value)}
        assert self.one_host or hosts == {"127.0.0.1"} or service.environment["DICAST_PLAINTEXT"] == "yes"
        environment = {
            key: self.path(name, value) if value.startswith("/") else self.address(name, value)
            for key, value in service.environment.items()
        }
        environment.setdefault("TMPDIR", self.path(name, "/tmp"))
        environment["NOTIFY_SOCKET"] = self.children.notify_socket
        writable = [self.path(name, each) for each in service.writable]
        confined = [sys.executable, Path(__file__).with_name("confined.py"), *writable, "--"]
        return Child(name, [*confined, DICAST, *arguments], environment)

    def _start_server(self, name, program, port):
        entry = self._compose[name]
        self.children.start(
            child := Child(name, program + self._arguments(name, entry["command"]), entry["environment"])
        )
        self.children.wait_until(child, lambda: is_listening(self.folder.port(f"{name}:{port}")))

    def _arguments(self, name, arguments):
        """A mounted file becomes a copy, in which the volumes are temporary folders."""
        mounts = dict(each.split(":")[:2] for each in self._compose[name]["volumes"])
        copies = {}
        for source in (each for each in mounts if each.startswith("./")):
            text = self.address(name, (DEPLOY / source).read_text())
            for volume in (inside for each, inside in mounts.items() if not each.startswith("./")):
                text = text.replace(f'"{volume}', f'"{self.path(name, volume)}')
            copies[mounts[source]] = copy = self.folder.path / source
            copy.write_text(text)
        return [copies.get(each) or self.address(name, each) for each in arguments]
