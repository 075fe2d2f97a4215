"""`apart.py disk FOLDER MEGABYTES COMMAND...` or `apart.py network SOCKETS 0 COMMAND...`, under `unshared()`.

The command gets a disk of that size at that folder. Or it gets a network of its own, where each port leads to the Unix
socket named after it, and which goes down or up at every line on standard input.
"""

import asyncio
import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import sys
import threading
from pathlib import Path

SIOCSIFFLAGS = 0x8914


def unshared(kind, place, megabytes=1):
    as_user = ["--map-current-user", "--keep-caps"] * bool(os.geteuid())
    namespace = "--mount" if kind == "disk" else "--net"
    return ["unshare", *as_user, namespace, sys.executable, __file__, kind, str(place), str(megabytes)]


def relay_to(connect):
    async def copy(reader, writer):
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while data := await reader.read(1 << 16):
                writer.write(data)
                await writer.drain()

    async def relay(reader, writer):
        far_reader, far_writer = await connect()
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    return relay


@contextlib.contextmanager
def doors(folder, ports):
    """On the outside: a Unix socket for each of these ports on loopback."""

    async def serve():
        for port in ports:
            relay = relay_to(lambda port=port: asyncio.open_connection("127.0.0.1", port))
            await asyncio.start_unix_server(relay, folder / str(port))
        opened.set()
        await asyncio.to_thread(closed.wait)

    opened, closed = threading.Event(), threading.Event()
    threading.Thread(target=lambda: asyncio.run(serve())).start()
    try:
        assert opened.wait(10)
        yield
    finally:
        closed.set()


def set_link(up):
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", up))


async def keep_network(sockets):
    for door in sockets:
        await asyncio.start_server(
            relay_to(lambda door=door: asyncio.open_unix_connection(door)), "127.0.0.1", door.name
        )
    while line := await asyncio.to_thread(sys.stdin.readline):
        set_link(line == "up\n")


if __name__ == "__main__":
    kind, place, megabytes, *command = sys.argv[1:]
    if kind == "disk":
        assert ctypes.CDLL(None).mount(b"disk", os.fsencode(place), b"tmpfs", 0, f"size={megabytes}m".encode()) == 0
    else:
        set_link(True)
        if not os.fork():
            asyncio.run(keep_network(list(Path(place).iterdir())))
            sys.exit()
    os.execvp("setpriv", ["setpriv", "--ambient-caps=-all", "--inh-caps=-all", *command])
