"""Loads _modules, _states, _grains and _utils as Salt's loader does, and gives them their dunder names."""

import importlib
import io
import sys
from _thread import RLock
from collections.abc import Mapping
from types import FunctionType, ModuleType

from sidecar import TYPE_CHECKING, builtin, data, link, sources
from sidecar.importer import LOADED

if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Iterator, List, Optional

    Function = Callable[..., Any]


class Declined(Exception):
    """A module's __virtual__ said no."""


class Loaded:
    def __init__(self, names: List[str], module: ModuleType, functions: Dict[str, Function]) -> None:
        self.names, self.module, self.functions = names, module, functions


class Table(Mapping):  # type: ignore[type-arg]
    """__salt__, __states__ and their kin. One Python function calls another directly, so objects and exceptions pass."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._added: Dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        if name in self._added:
            return self._added[name]
        found = link.ask("find", kind=self._kind, name=name)
        if isinstance(found, str):
            return load(found).functions[name.partition(".")[2]]
        function = builtin.proxy(self._kind, name) if found else self._from_library(name)
        if function is None:
            raise sources.NotAvailable(name)
        return function

    def __contains__(self, name: object) -> bool:
        if name in self._added or link.ask("find", kind=self._kind, name=name, asking=True):
            return True
        return self._from_library(str(name)) is not None

    def _from_library(self, name: str) -> Optional[Function]:
        if self._kind not in ("utils", "serializers"):
            return None
        module, _, function = name.partition(".")
        return getattr(getattr(importlib.import_module("salt." + self._kind), module, None), function, None)

    def __setitem__(self, name: str, function: Function) -> None:
        self._added[name] = function

    def __iter__(self) -> Iterator[str]:
        return iter(link.ask("names", kind=self._kind))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getattr__(self, module: str) -> "Namespace":
        if module.startswith("_"):
            raise AttributeError(module)
        return Namespace(self, module)


class Namespace:
    """The cmd of __salt__.cmd.run."""

    def __init__(self, table: Table, module: str) -> None:
        self._table, self._module = table, module

    def __getattr__(self, function: str) -> Function:
        try:
            return self._table[f"{self._module}.{function}"]
        except KeyError as missing:
            raise AttributeError(f"{missing} is not available") from None


class Renderers:
    """The renderers that a renderer is given, to pass its text on to: renderers["yaml"](text)."""

    def __getitem__(self, name: str) -> Function:
        def render(source: Any, saltenv: str = "base", sls: str = "", context: Any = None, **_: Any) -> Any:
            text = source if isinstance(source, str) else source.read()
            made = link.ask("render", renderer=name, text=text, saltenv=saltenv, sls=sls, context=context)
            return io.StringIO(made) if isinstance(made, str) else made

        return render

    get = __getitem__


class Runners:
    """The __salt__ of a runner, which holds the other runners. salt.cmd is its way to an execution function."""

    def __getitem__(self, name: str) -> Function:
        if name == "salt.cmd":
            return lambda fun, *args, with_pillar=False, **kwargs: salt[fun](*args, **kwargs)
        return lambda *args, **kwargs: salt["saltutil.runner"](name, arg=list(args), kwarg=kwargs)


context = builtin.__context__
salt, states, utils = Table("modules"), Table("states"), Table("utils")
shared = {
    "__salt__": salt, "__utils__": utils, "__context__": context, "__proxy__": {},
    "__grains__": data.grains, "__pillar__": data.pillar, "__opts__": data.opts,
}  # fmt: skip
for_states = {"__states__": states, "__serializers__": Table("serializers"), "__low__": data.low, "__instance_id__": "formula"}


def dunders(file: str) -> Dict[str, Any]:
    if file.startswith("_states/"):
        return dict(shared, **for_states, __env__=link.current().saltenv)
    if file.startswith("_renderers/"):
        return dict(shared, __renderers__=Renderers())
    if file.startswith("_runners/"):
        return dict(shared, __salt__=Runners())
    return shared


finder = sources.Finder(dunders)
loaded: Dict[str, Loaded] = {}
loading = RLock()


def load(file: str) -> Loaded:
    """Takes a name such as _modules/greet. A failure is not remembered, since a state may install what is missing."""
    if file not in loaded:
        with loading:
            if file in finder.loading:
                raise Declined("it is still loading")
            finder.loading.append(file)
            try:
                loaded[file] = loaded.get(file) or load_afresh(file)
            finally:
                finder.loading.pop()
    if file.startswith("_states/"):
        vars(loaded[file].module)["__env__"] = link.current().saltenv
    return loaded[file]


def load_afresh(file: str) -> Loaded:
    folder, stem = file.split("/")
    # A state may have installed a library since the last load. importlib.invalidate_caches would do, but in
    # newer Pythons it imports importlib.metadata, which takes longer than their whole start.
    if sources.texts:
        sys.path_importer_cache.clear()
    package = "module" if folder == "_modules" else folder[1:]  # Salt's names, which show in logs
    spec = finder.spec(f"{LOADED}ext.{package}.{stem}", link.ask("source", name=file))
    module = sys.modules[spec.name] = ModuleType(spec.name)
    module.__spec__, module.__package__ = spec, spec.parent
    if spec.submodule_search_locations is not None:
        module.__path__ = []
    assert spec.loader
    spec.loader.exec_module(module)
    names = vars(module)
    own = {key: names[key] for key in ("__opts__", "__salt__") if isinstance(names.get(key), dict)}
    names.update(dunders(file))
    if "__opts__" in own:
        names["__opts__"] = data.View("opts", own["__opts__"])
    if "__salt__" in own and folder == "_grains":
        names["__salt__"] = own["__salt__"]
    if isinstance(names.get("__init__"), FunctionType):
        names["__init__"](names["__opts__"])
    return Loaded([virtual_name(names, stem), *names.get("__virtual_aliases__", ())], module, public_functions(names, folder))


def virtual_name(names: Dict[str, Any], stem: str) -> str:
    if "__virtual__" not in names:
        return stem
    verdict, reason = names["__virtual__"](), None
    if isinstance(verdict, tuple):
        verdict, reason = (*verdict, None)[:2]
    if not verdict:
        raise Declined(f"its __virtual__ returned {verdict}" + (f": {reason}" if reason else ""))
    return str(names.get("__virtualname__", stem) if verdict is True else verdict)


def public_functions(names: Dict[str, Any], folder: str) -> Dict[str, Function]:
    aliases = names.get("__func_alias__", {})
    return {
        aliases.get(name, name): names[name]
        for name in sorted(names.get("__load__", names))
        if not name.startswith("_") and is_offered(names[name], folder)
    }


def is_offered(candidate: Any, folder: str) -> bool:
    """What a file imports from a library is not its own. What it imports from the formula is, unless it would run as a grain."""
    if not isinstance(candidate, FunctionType) and type(candidate).__name__ not in ("partial", "_lru_cache_wrapper"):
        return False
    home = candidate.__module__ or ""
    is_own = home.startswith(LOADED) or (folder != "_grains" and hasattr(sys.modules.get(home), "__served__"))
    return (is_own or folder == "_utils") and getattr(candidate, "__available__", True)
