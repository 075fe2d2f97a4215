"""What a warm interpreter runs. ../warm.py has the theory of operation.

This package is copied into the box and imported by the language's own CPython, which may be any from 3.9 on. So it
uses that version's syntax, relative imports, and nothing else of dicast's.
"""

import sys

from .preloading import Preloaded


def fork_for_each_run(requests_fd: int, reports_fd: int) -> object:
    """Returns only in a child, with a context manager to run the command's script in."""
    if sys.implementation.name != "cpython":
        raise SystemExit("Only CPython can be kept warm.")
    preloaded = Preloaded(own_package=__name__)
    with preloaded:
        from .ending import Ending
        from .forking import Server

        server = Server(requests_fd, reports_fd)
        server.confine()
        for name in server.preload:
            try:  # noqa: SIM105 (importing `contextlib` would make every fork slower)
                __import__(name)
            except ImportError:
                pass  # A program that imports it gets the same error.
    ending = Ending(preloaded.names)
    server.serve()
    ending.begin()
    return ending
