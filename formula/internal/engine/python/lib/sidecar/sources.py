"""Runs a formula's files, which formula serves, and lets them import each other."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from sidecar import TYPE_CHECKING, link
from sidecar.bytecode import compiled
from sidecar.importer import Loader

if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List, Optional

texts: Dict[str, bytes] = {}  # by path, for the lines that errors quote


class NotAvailable(KeyError):
    """There is no such function or state."""


def execute(module: ModuleType, path: str, source: bytes, keep: bool = False) -> None:
    """keep is for a module, whose bytecode may be cached. A template's source may hold secrets by now."""
    texts[path], module.__file__ = source, path
    if b"logging" in source:
        import sidecar.logs  # noqa: F401 - logging is slow to import, so it is set up only for those who use it

    exec(compiled(source, path) if keep else compile(source, path, "exec", dont_inherit=True), vars(module))


class Finder:
    """As in Salt, _utils can always be imported from, and a module's own folder while it loads."""

    def __init__(self, names: Callable[[str], Dict[str, Any]]) -> None:
        self.names = names
        self.loading: List[str] = []

    def find_spec(self, name: str, *_: object) -> Optional[ModuleSpec]:
        parent, _dot, last = name.rpartition(".")
        if parent:
            folders = [vars(sys.modules[parent]).get("__served__", "")]
        else:
            folders = [file.partition("/")[0] for file in self.loading[-1:]] + ["_utils"]
        for folder in filter(None, folders):
            found = link.ask("source", name=f"{folder}/{last}")
            if found and (found["is_package"] or f"{folder}/{last}" not in self.loading):
                return self.spec(name, found)
        return None

    def spec(self, name: str, found: Dict[str, Any]) -> ModuleSpec:
        def fill(module: ModuleType) -> None:
            vars(module).update(self.names(found["name"]), __served__=found["name"])
            execute(module, found["path"], found["source"], keep=True)

        return Loader(fill).spec(name, found["is_package"])


def describe(error: BaseException) -> Dict[str, Any]:
    """An exception, with the lines of the formula's files that led to it, innermost first."""
    places, trace = [], error.__traceback__
    while trace:
        places.append((trace.tb_frame.f_code.co_filename, trace.tb_lineno))
        trace = trace.tb_next
    try:
        text = str(error)
    except Exception:
        text = ""
    if isinstance(error, SyntaxError) and error.filename in texts:
        places.append((error.filename, error.lineno or 0))
        text = error.msg
    kind = type(error).__name__
    if isinstance(error, NotAvailable):
        kind, text = "KeyError", text + " is not available"
    frames = [[path, number, line_of(path, number)] for path, number in reversed(places) if path in texts]
    return {"message": kind + (text and ": " + text), "frames": frames, "lacking": is_lacking(error)}


def is_lacking(error: BaseException) -> bool:
    """Says whether the fault is formula's, so that Salt would have run the file."""
    if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "salt":
        return True
    return isinstance(error, AttributeError) and str(error).startswith("formula does not provide")


def line_of(path: str, number: int) -> str:
    return b"".join(texts[path].splitlines()[number - 1 : number]).decode("utf-8", "replace")
