"""Modules that are loaded before any program, and that stay out of `sys.modules` until a program imports them.

It imports only what every interpreter has from its start, so that it sees all else being loaded.
"""

import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

PROGRAMS_FOLDERS = ("", "/box", "/tmp")
bootstrap = sys.modules["_frozen_importlib"]
PathFinder = sys.modules["_frozen_importlib_external"].PathFinder


class Preloaded:
    """Takes the modules that are imported within its `with` block, and from then on is a finder of them."""

    def __init__(self, own_package: str) -> None:
        self.own_package = own_package
        self.own_folder = sys.path.pop(0)
        self.usual_path = [folder for folder in sys.path if folder not in PROGRAMS_FOLDERS]
        self.modules: dict[str, ModuleType] = {}
        self.needs: dict[str, set[str]] = {}
        """For each module, all that importing it puts in `sys.modules`."""
        self.hidden: set[str] = set()
        self.names: set[str] = set()
        """These modules, and those that an interpreter starts with."""

    def __enter__(self) -> None:
        self._path = sys.path[:]
        sys.path[:] = self.usual_path
        self._import = builtins.__import__
        self._reached: list[set[str]] = [set()]
        builtins.__import__ = self._import_and_note

    def __exit__(self, *_: object) -> None:
        builtins.__import__ = self._import
        sys.path[:] = self._path
        for name in list(sys.modules):
            if name.partition(".")[0] == self.own_package:
                del sys.modules[name]
                self.needs.pop(name, None)
        for folder in list(sys.path_importer_cache):
            if folder.startswith(self.own_folder):
                del sys.path_importer_cache[folder]
        self.names = set(sys.modules)
        self._hide()
        sys.meta_path.insert(0, self)

    def _import_and_note(self, name: str, *arguments: "Any", **keywords: "Any") -> "ModuleType":
        before = set(sys.modules)
        self._reached.append(set())
        try:
            module = self._import(name, *arguments, **keywords)
        finally:
            reached = self._reached.pop()
        loaded = sys.modules.keys() - before
        reached.update(loaded, self.needs.get(name, ()), self.needs.get(module.__name__, ()))
        for each in loaded:
            self.needs.setdefault(each, reached)
        self._reached[-1].update(reached)
        return module

    def _hide(self) -> None:
        self.modules = {name: sys.modules.pop(name) for name in self.needs if name in sys.modules}
        self.hidden = set(self.modules)
        self.needs = {name: self.needs[name] & self.hidden for name in self.modules}
        for name in self.modules:
            package, _, child = name.rpartition(".")
            if package in self.modules and name not in self.needs[package]:
                vars(self.modules[package]).pop(child, None)
                self.needs[name] |= self.needs[package]

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name not in self.hidden or not self._is_what_an_import_would_load(name):
            return None
        original = getattr(self.modules[name], "__spec__", None)
        if original is None:
            return None
        spec: ModuleSpec = bootstrap.ModuleSpec(name, None)
        vars(spec).update(vars(original), name=name, loader=Loader(self, original))
        return spec

    def _is_what_an_import_would_load(self, name: str) -> bool:
        """Returns False if the program has its own version of the module, or of one that the module imports."""
        needs = self.needs[name]
        if not sys.modules.keys().isdisjoint(needs & self.hidden):
            return False
        if any(sys.modules.get(each) is not self.modules[each] for each in needs - self.hidden):
            return False
        if sys.path[: len(self.usual_path)] == self.usual_path:
            return True
        return all(self._is_found_where_it_was(each) for each in needs & self.hidden if "." not in each)

    def _is_found_where_it_was(self, name: str) -> bool:
        original = getattr(self.modules[name], "__spec__", None)
        if original is None or not original.has_location:  # built in or frozen, which no folder overrides
            return True
        found = PathFinder.find_spec(name)
        return found is not None and found.origin == original.origin

    def reveal(self, name: str) -> None:
        revealed = self.needs[name] & self.hidden
        self.hidden -= revealed
        for each in revealed:
            sys.modules[each] = self.modules[each]
            package, _, child = each.rpartition(".")
            if package in self.modules:
                vars(self.modules[package]).setdefault(child, self.modules[each])
        if "numpy.random" in revealed:  # `random` seeds itself after a fork, and this does not
            self.modules["numpy.random"].seed()


class Loader:
    """Hands over a preloaded module. For all else it stands for the module's own loader."""

    def __init__(self, preloaded: Preloaded, original: "ModuleSpec") -> None:
        self._preloaded = preloaded
        self._original = original

    def create_module(self, spec: "ModuleSpec") -> "ModuleType":
        return self._preloaded.modules[spec.name]

    def exec_module(self, module: "Any") -> None:
        name = module.__spec__.name
        module.__spec__ = self._original
        self._preloaded.reveal(name)

    def __getattr__(self, name: str) -> object:
        return getattr(self._original.loader, name)
