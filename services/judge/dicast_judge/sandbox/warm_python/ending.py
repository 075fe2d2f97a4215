"""How a child ends: at once if a shutdown would do nothing that shows but flush, and else by Python's own shutdown.

That shutdown frees every object, and so copies every page that the child shares. It takes longer than most tests do.
"""

import _io
import _thread
import _weakref
import atexit
import ctypes
import gc
import posix
import sys
from types import BuiltinFunctionType, FunctionType, GeneratorType

from .usual_builtins import USUAL_BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = USUAL_BUILTINS  # type: ignore[assignment]
MAX_BLOCKS_TO_INSPECT = 50_000
"""A program with more objects gets Python's own shutdown, since a list of them all would add to its memory."""
PLAIN_KINDS = {dict, list, set, tuple, BuiltinFunctionType, FunctionType}
UNBUFFERED_FOR_WRITING = (_io.BufferedReader, _io.BytesIO, _io.StringIO)
FILES = (_io.TextIOWrapper, _io.BufferedWriter, _io.BufferedRandom)
PROXIES = (_weakref.ProxyType, _weakref.CallableProxyType)
flush_c_streams = ctypes.CDLL(None).fflush


class Marker:
    """Its instance is missing from the collector's list if the program has frozen objects too."""


class Ending:
    """The context manager around the command's script."""

    def __init__(self, new_modules: "list[str]") -> None:
        self.new_modules = new_modules
        self.stdout = sys.stdout
        self.stderr = sys.stderr
        self.max_blocks = sys.getallocatedblocks() + MAX_BLOCKS_TO_INSPECT

    def __enter__(self) -> None:
        self.marker = Marker()

    def __exit__(self, _kind: object, error: "BaseException | None", _traceback: object) -> None:
        try:
            code = plain_exit_code(error)
            if code is not None and self.only_flushing_is_left():
                self.stdout.flush()
                self.stderr.flush()
                if "ctypes" in sys.modules:
                    flush_c_streams(None)
                posix._exit(code)
        except Exception:  # noqa: BLE001 (a program can break anything, and Python's own shutdown then decides)
            pass
        gc.unfreeze()  # or the program's globals, whose dictionary is frozen, would never be finalised

    def only_flushing_is_left(self) -> bool:
        if _thread._count() or atexit._ncallbacks() or gc.callbacks:
            return False
        if sys.gettrace() or sys.getprofile():
            return False
        if sys.stdout is not self.stdout or sys.stderr is not self.stderr:
            return False
        if "flush" in vars(self.stdout) or "flush" in vars(self.stderr):  # the program's own
            return False
        # The collector does not list all the objects of a module that is written in C.
        for name in self.new_modules:
            if name in sys.modules and not is_python_source(sys.modules[name]):
                return False
        if sys.getallocatedblocks() > self.max_blocks:
            return False
        objects = gc.get_objects()  # only those made since the fork
        kinds = set(map(type, objects)) - PLAIN_KINDS
        return Marker in kinds and not any_finaliser_among(objects, kinds)


def plain_exit_code(error: "BaseException | None") -> "int | None":
    """Returns None for an ending that Python has something to print about, or to work out."""
    if error is None:
        return 0
    if type(error) is not SystemExit:
        return None
    if error.code is None:
        return 0
    return error.code if type(error.code) is int and 0 <= error.code < 256 else None


def is_python_source(module: object) -> bool:
    return getattr(module, "__file__", "").endswith(".py")


def any_finaliser_among(objects: "list[Any]", kinds: "set[type]") -> bool:
    suspects = set(filter(may_have_finaliser, kinds))
    return bool(suspects) and any(has_finaliser(each) for each in objects if type(each) in suspects)


def may_have_finaliser(kind: type) -> bool:
    return hasattr(kind, "__del__") or issubclass(kind, (type, _weakref.ref)) or kind in PROXIES


def has_finaliser(found: "Any") -> bool:
    """Tells whether freeing this object may do something that shows."""
    kind = type(found)
    if issubclass(kind, type):  # the collector may not list its instances
        return hasattr(found, "__del__")
    if kind is _weakref.ref:  # `abc` clears its caches with this callback
        return found.__callback__ is not None and found.__callback__.__name__ != "_destroy"
    if kind is GeneratorType:
        return bool(found.gi_code.co_name != "<genexpr>")
    if kind is _io.FileIO:  # which may cause a ResourceWarning
        return not found.closed and "warnings" in sys.modules
    if kind in FILES:
        return not found.closed and found.writable()
    return kind not in UNBUFFERED_FOR_WRITING
