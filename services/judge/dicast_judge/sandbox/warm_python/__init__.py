"""What a warm interpreter runs. ../warm.py has the theory of operation.

This package is copied into the box and imported by the language's own CPython, which may be any from 3.9 on. So it
uses that version's syntax, relative imports, and nothing else of dicast's.
"""

import sys

from .preloading import Preloaded, Recording

kept: "list[object]" = []
"""What a child is done with, since to free it would copy its pages."""


def fork_for_each_run(requests_fd: int, reports_fd: int) -> object:
    """Returns only in a child, with a context manager to run the rest of the command's script in."""
    if sys.implementation.name != "cpython":
        raise SystemExit("Only CPython can be kept warm.")
    own_folder = sys.path.pop(0)
    with Recording() as recording:
        from .ending import Ending
        from .forking import Server

        server = Server(requests_fd, reports_fd)
        server.confine()
        for name in server.preload:
            try:  # noqa: SIM105 (importing `contextlib` would make every fork slower)
                __import__(name)
            except ImportError:
                pass  # A program that imports it gets the same error.
    compile("", "", "exec")  # The first call is slow.
    forget_this_package(own_folder)
    ending = Ending(Preloaded(recording).new_names)
    kept.extend((server, recording))
    server.serve()
    return ending


def forget_this_package(own_folder: str) -> None:
    for name in list(sys.modules):
        if name.partition(".")[0] == __name__:
            kept.append(sys.modules.pop(name))
    for folder in list(sys.path_importer_cache):
        if folder.startswith(own_folder):
            del sys.path_importer_cache[folder]
