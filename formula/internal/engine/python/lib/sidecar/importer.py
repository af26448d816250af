"""Imports formula's own Python, which arrives in memory: this package, salt.* and a few stand-ins."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

from sidecar import TYPE_CHECKING
from sidecar.bytecode import compiled

if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Optional

LOADED = "salt.loaded."  # how the names of a formula's own modules begin


class Partial(ModuleType):
    """A module of which formula has only a part. Its submodules need no import, since Salt has them loaded."""

    def __getattr__(self, name: str) -> Any:
        full = f"{self.__name__}.{name}"
        if "__path__" in vars(self) and not name.startswith("__"):
            try:
                return import_module(full)
            except ImportError:
                pass
        raise AttributeError(f"formula does not provide {full}")


class Loader:
    """Fills a module by calling a function."""

    def __init__(self, fill: Callable[[ModuleType], None], kind: type = ModuleType) -> None:
        self.exec_module, self.kind = fill, kind

    def create_module(self, spec: ModuleSpec) -> Any:
        return self.kind(spec.name)

    def spec(self, name: str, is_package: bool = False) -> ModuleSpec:
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]


class Library:
    """Finds the modules below one folder of the library."""

    def __init__(self, sources: Dict[str, str], folder: str) -> None:
        self.sources, self.folder = sources, folder

    def find_spec(self, name: str, *_: object) -> Optional[ModuleSpec]:
        stem = self.folder + name.replace(".", "/")
        if name.startswith(("standins", LOADED)):
            return None
        if name.startswith("salt.ext.six.") or (name.startswith("six.") and isinstance(sys.modules["six"], Partial)):
            return self.attribute(name)
        for path in (stem + ".py", stem + "/__init__.py"):
            if path in self.sources:
                return self.spec(name, path)
        return None

    def attribute(self, name: str) -> ModuleSpec:
        """Imports a module that its parent has as an attribute, as the parts of six.moves are."""
        parent, _, last = name.rpartition(".")
        found = getattr(sys.modules[parent], last, None)
        if not isinstance(found, ModuleType):
            raise ModuleNotFoundError(f"formula does not provide {name}", name=name)
        return Loader(lambda _: sys.modules.update({name: found})).spec(name)

    def spec(self, name: str, path: str) -> ModuleSpec:
        def fill(module: ModuleType) -> None:
            exec(compiled(self.sources[path], "<formula>/" + path), vars(module))

        return Loader(fill, ModuleType if name.startswith("sidecar") else Partial).spec(name, path.endswith("/__init__.py"))


def install(sources: Dict[str, str]) -> None:
    """Our salt hides an installed one, which would not call back. An installed library hides its stand-in."""
    sys.meta_path.insert(0, Library(sources, ""))
    sys.meta_path.append(Library(sources, "standins/"))
