"""Servers that operators put between dicast and its storage, each on loopback."""

import contextlib
import subprocess

from dicast_cli.stack.folder import is_listening
from dicast_cli.stack.servers import without_root
from tests.running import eventually, free_address


def certificate(folder, name):
    key = folder / f"{name}.key"
    cert = folder / f"{name}.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-keyout", key, "-out", cert]
    subprocess.run([*command, *subject], check=True, capture_output=True)
    return str(cert), str(key)


@contextlib.contextmanager
def listening(command, address):
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: process.poll() is not None or is_listening(int(address.split(":")[1])))
            assert process.poll() is None
            yield address
        finally:
            process.kill()


def nginx(folder, directives, listen_options=""):
    """Gives the address of a server that has these directives."""
    address = free_address()
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{ access_log off; {folders} server {{ listen {address} {listen_options}; {directives} }} }}"""
    )
    return listening(["nginx", "-p", folder, "-c", folder / "nginx.conf"], address)


def pgbouncer(folder, url, mode):
    """Gives the address of a pooler for the server and the user of this split URL."""
    address = free_address()
    (folder / "users.txt").write_text(f'"{url.username}" "{url.password}"\n')
    settings = [
        "[databases]",
        f"* = host={url.hostname} port={url.port}",
        "[pgbouncer]",
        "listen_addr = 127.0.0.1",
        f"listen_port = {address.split(':')[1]}",
        "unix_socket_dir =",
        "auth_type = scram-sha-256",
        f"auth_file = {folder / 'users.txt'}",
        f"pool_mode = {mode}",
    ]
    (folder / "pgbouncer.ini").write_text("\n".join(settings) + "\n")
    return listening(["setpriv", *without_root(), "--", "pgbouncer", "-q", folder / "pgbouncer.ini"], address)
