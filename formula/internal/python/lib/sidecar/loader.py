"""Loads _modules, _states, _grains and _utils as Salt's loader does, and gives them their dunder names."""

import importlib
import sys
import threading
from types import FunctionType, ModuleType
from typing import Any, Callable, Dict, Iterator, Mapping, NamedTuple, Optional

from sidecar import builtin, data, link, sources

Function = Callable[..., Any]


class Declined(Exception):
    """A module's __virtual__ said no."""


class Loaded(NamedTuple):
    name: str
    module: ModuleType
    functions: Dict[str, Function]


class Table(Mapping[str, Function]):
    """__salt__, __states__ or __utils__. One Python function calls another directly, so objects and exceptions pass."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._added: Dict[str, Function] = {}

    def __getitem__(self, name: str) -> Function:
        if name in self._added:
            return self._added[name]
        found = link.ask("find", kind=self._kind, name=name)
        if isinstance(found, str):
            return load(found).functions[name.partition(".")[2]]
        function = builtin.proxy(self._kind, name) if found else self._from_salt_utils(name)
        if function is None:
            raise KeyError(name)
        return function

    def _from_salt_utils(self, name: str) -> Optional[Function]:
        if self._kind != "utils":
            return None
        module, _, function = name.partition(".")
        return getattr(getattr(importlib.import_module("salt.utils"), module, None), function, None)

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


context: Dict[Any, Any] = {}
salt, states, utils = Table("modules"), Table("states"), Table("utils")
shared = {
    "__salt__": salt, "__utils__": utils, "__context__": context, "__proxy__": {},
    "__grains__": data.grains, "__pillar__": data.pillar, "__opts__": data.opts,
}  # fmt: skip


def dunders(file: str) -> Dict[str, Any]:
    if file.startswith("_states/"):
        return dict(shared, __states__=states, __low__=data.low, __env__=link.current().saltenv, __instance_id__="formula")
    return shared


finder = sources.Finder(dunders)
loaded: Dict[str, Loaded] = {}
loading = threading.RLock()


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
    importlib.invalidate_caches()
    spec = finder.spec(f"salt.loaded.ext.{folder[1:]}.{stem}", link.ask("source", name=file))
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
    return Loaded(virtual_name(names, stem), module, public_functions(names))


def virtual_name(names: Dict[str, Any], stem: str) -> str:
    if "__virtual__" not in names:
        return stem
    verdict, reason = names["__virtual__"](), None
    if isinstance(verdict, tuple):
        verdict, reason = (*verdict, None)[:2]
    if not verdict:
        raise Declined(f"its __virtual__ returned {verdict}" + (f": {reason}" if reason else ""))
    return str(names.get("__virtualname__", stem) if verdict is True else verdict)


def public_functions(names: Dict[str, Any]) -> Dict[str, Function]:
    aliases = names.get("__func_alias__", {})
    return {
        aliases.get(name, name): names[name]
        for name in sorted(names.get("__load__", names))
        if not name.startswith("_") and is_function(names[name]) and getattr(names[name], "__available__", True)
    }


def is_function(candidate: object) -> bool:
    return isinstance(candidate, FunctionType) or type(candidate).__name__ in ("partial", "_lru_cache_wrapper")
