"""Modules that are loaded before any program, and that stay out of `sys.modules` until a program imports them.

It imports only what every interpreter has from its start, so that it sees all else being loaded.
"""

import builtins
import sys

from .usual_builtins import USUAL_BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

__builtins__ = USUAL_BUILTINS  # type: ignore[assignment]
PROGRAMS_FOLDERS = ("", "/box", "/tmp")
# For modules that hold something of one process's own: how a child gets its own.
RENEWALS: "dict[str, Callable[[Any], None]]" = {
    "random": lambda module: module.seed(),
    "numpy.random": lambda module: module.seed(),
    "threading": lambda module: module.main_thread()._set_native_id(),
}
bootstrap = sys.modules["_frozen_importlib"]
PathFinder = sys.modules["_frozen_importlib_external"].PathFinder
usual_import = builtins.__import__


class Recording:
    """Notes what the imports within its `with` block load, and keeps them from the program's folders."""

    def __init__(self) -> None:
        self.usual_path = [folder for folder in sys.path if folder not in PROGRAMS_FOLDERS]
        self.needs: dict[str, set[str]] = {}
        """For each module, all that importing it puts in `sys.modules`."""
        self._reached: list[set[str]] = [set()]
        """The same, so far, for each import that is under way."""

    def __enter__(self) -> "Recording":
        self._path = sys.path[:]
        sys.path[:] = self.usual_path
        builtins.__import__ = self._import  # type: ignore[assignment]
        return self

    def __exit__(self, *_: object) -> None:
        builtins.__import__ = usual_import
        sys.path[:] = self._path

    def _import(
        self,
        name: str,
        globals: "Any" = None,  # noqa: A002 (callers may name these)
        locals: "Any" = None,  # noqa: A002
        fromlist: "Sequence[str]" = (),
        level: int = 0,
    ) -> "ModuleType":
        # A package is imported by itself first, so that it is not taken to need the submodules that were asked for.
        if not level and "." in name and name not in sys.modules:
            self._import(name.rpartition(".")[0])
        if not level and fromlist:
            self._import(name)
        before = set(sys.modules)
        self._reached.append(set())
        try:
            module = usual_import(name, globals, locals, fromlist, level)
        finally:
            reached = self._reached.pop()
            loaded = sys.modules.keys() - before
            reached.update(loaded)
            for each in loaded:
                self.needs.setdefault(each, reached)
            self._reached[-1].update(reached)
        full_name = module.__name__ if level else name
        for each in (full_name, *(f"{full_name}.{item}" for item in fromlist or ())):
            self._reached[-1].update(self.needs.get(each, ()))
        return module


class Preloaded:
    """Takes the recorded modules out of `sys.modules`. It is their finder and loader from then on."""

    def __init__(self, recording: Recording) -> None:
        self.usual_path = recording.usual_path
        self.modules = {name: sys.modules.pop(name) for name in recording.needs if name in sys.modules}
        self.hidden = set(self.modules)
        self.needs = {name: recording.needs[name] & self.hidden for name in self.modules}
        self.new_names: list[str] = []
        """The modules that the program has had to look for elsewhere."""
        for name in self.modules:
            package, _, child = name.rpartition(".")
            if package in self.modules and name not in self.needs[package]:
                vars(self.modules[package]).pop(child, None)
                self.needs[name] |= self.needs[package]
        # Python keeps its first list until it exits. From there these modules would keep the program's objects alive.
        sys.meta_path = [self, *sys.meta_path]
        self.usual_finders = sys.meta_path[:]

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name in self.hidden and is_for_an_import() and self._is_what_an_import_would_load(name):
            original = getattr(self.modules[name], "__spec__", None)
            if original is not None:
                spec: ModuleSpec = bootstrap.ModuleSpec(name, self, loader_state=original)
                return spec
        self.new_names.append(name)
        return None

    def create_module(self, spec: "ModuleSpec") -> "ModuleType":
        return self.modules[spec.name]

    def exec_module(self, module: "Any") -> None:
        """Puts back the module, and all that it imported."""
        spec = module.__spec__
        module.__spec__ = spec.loader_state
        revealed = self.needs[spec.name] & self.hidden
        self.hidden -= revealed
        for name in revealed:
            sys.modules[name] = self.modules[name]
            package, _, child = name.rpartition(".")
            if package in self.modules:
                vars(self.modules[package]).setdefault(child, self.modules[name])
        for name, renew in RENEWALS.items():
            if name in revealed:
                renew(self.modules[name])

    def _is_what_an_import_would_load(self, name: str) -> bool:
        """Returns False if the program has its own way to import, or its own version of a module that this needs."""
        if sys.meta_path != self.usual_finders or builtins.__import__ is not usual_import:
            return False
        for each in self.needs[name]:
            if each in self.hidden:
                if each in sys.modules:
                    return False
            elif sys.modules.get(each) is not self.modules[each]:
                return False
        if sys.path[: len(self.usual_path)] == self.usual_path:
            return True
        return all(self._is_found_where_it_was(each) for each in self.needs[name] & self.hidden if "." not in each)

    def _is_found_where_it_was(self, name: str) -> bool:
        original = getattr(self.modules[name], "__spec__", None)
        if original is None or not original.has_location:  # built in or frozen, which no folder overrides
            return True
        found = PathFinder.find_spec(name)
        return found is not None and found.origin == original.origin


def is_for_an_import() -> bool:
    """Returns False if the finder was asked by `importlib.util.find_spec`, whose caller may want a second copy."""
    asker = sys._getframe(1).f_back
    importer = asker and asker.f_back
    return importer is not None and importer.f_code is bootstrap._find_and_load_unlocked.__code__
