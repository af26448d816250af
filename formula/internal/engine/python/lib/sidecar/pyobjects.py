"""The #!pyobjects renderer, in which an SLS declares a state by calling it: File.managed("/etc/motd", contents="hi")."""

import os
import re
from collections import OrderedDict
from types import ModuleType
from typing import Any, Callable, Dict, List, NamedTuple

from sidecar import data, link, loader, sources

KINDS = ("require", "watch", "listen", "onchanges", "onfail", "use")
REQUISITES = {*KINDS, *(kind + "_in" for kind in KINDS)}
IMPORT = re.compile(r"\s*(?:import\s+(?P<whole>salt://.*)|from\s+(?P<url>salt://.*)\s+import (?P<names>.*))$")


class StateException(Exception): ...


class DuplicateState(StateException): ...


class InvalidFunction(StateException): ...


class Extension(NamedTuple):
    """What extend(ID) gives, to be passed in the place of an ID."""

    id: Any


class Document:
    """The high data of one SLS. The files that it imports declare nothing while they are being imported."""

    def __init__(self) -> None:
        self.states: Dict[Any, Any] = OrderedDict()
        self.extended: Dict[Any, Any] = OrderedDict()
        self.includes: List[Any] = []
        self.enclosing: List[Requisite] = []  # of the with statements that are open
        self.importing = 0

    def include(self, *names: Any) -> None:
        if not self.importing:
            self.includes.extend(names)

    def declare(self, id_: Any, module: str, function: str, arguments: Dict[str, Any]) -> "Requisite":
        table = self.states
        if isinstance(id_, Extension):
            table, id_ = self.extended, id_.id
        if not self.importing:
            body, name = table.setdefault(id_, OrderedDict()), f"{module}.{function}"
            if name in body:
                raise DuplicateState(f"the ID '{id_}' has {name} already")
            body[name] = self.as_list(arguments)
        return Requisite(self, "require", module, id_)

    def as_list(self, arguments: Dict[str, Any]) -> List[Dict[str, Any]]:
        for kind in REQUISITES.intersection(arguments):
            given = arguments[kind]
            targets = [given] if isinstance(given, (Requisite, str, dict)) else given
            arguments[kind] = [target() if isinstance(target, Requisite) else target for target in targets]
        for requisite in self.enclosing:
            arguments.setdefault(requisite.kind, []).append(requisite())
        return [{key: arguments[key]} for key in sorted(arguments)]

    def high_data(self) -> Dict[Any, Any]:
        extras = {"include": self.includes, "extend": self.extended}
        return OrderedDict(self.states, **{key: extra for key, extra in extras.items() if extra})


class Requisite:
    """Names a state. As the subject of a with statement, it is added to each state that is declared inside."""

    def __init__(self, document: Document, kind: str, module: str, id_: Any) -> None:
        self.document, self.kind, self.module, self.id = document, kind, module, id_
        self.requisite = self

    def __call__(self) -> Dict[str, Any]:
        return {self.module: self.id}

    def __enter__(self) -> None:
        self.document.enclosing.append(self)

    def __exit__(self, *_: object) -> None:
        self.document.enclosing.pop()


class StateModule:
    """File, Pkg and their kin."""

    def __init__(self, document: Document, module: str) -> None:
        self._document, self._module = document, module

    def __call__(self, id_: Any, requisite: str = "require") -> Requisite:
        return Requisite(self._document, requisite, self._module, id_)

    def __getattr__(self, function: str) -> Callable[..., Requisite]:
        if f"{self._module}.{function}" not in loader.states:
            raise InvalidFunction(f"there is no state {self._module}.{function}")
        return lambda id_, **arguments: self._document.declare(id_, self._module, function, arguments)


class Map:
    """A subclass takes the attributes of each inner class that matches a grain, and then those of the pillar at merge."""

    def __init_subclass__(cls) -> None:
        choices = [(name, inner) for name, inner in vars(cls).items() if isinstance(inner, type) and name[0] != "_"]
        priority = list(getattr(cls, "priority", ()))

        def grain_of(inner: type) -> str:
            return str(getattr(inner, "__grain__", "os_family"))

        choices.sort(key=lambda choice: [*priority, grain_of(choice[1])].index(grain_of(choice[1])))
        chosen: Dict[str, Any] = {}
        for name, inner in choices:
            if loader.salt["grains.get"](grain_of(inner)) == getattr(inner, "__match__", name):
                chosen.update({key: item for key, item in vars(inner).items() if key[0] != "_"})
        if hasattr(cls, "merge"):
            chosen.update(loader.salt["pillar.get"](cls.merge) or {})
        for key, item in chosen.items():
            setattr(cls, key, item)


def render(params: Dict[str, Any]) -> Dict[Any, Any]:
    document = Document()
    given = {
        "".join(part.capitalize() for part in module.split("_")): StateModule(document, module)
        for module in params["state_modules"]
    }
    names: Dict[str, Any] = {
        **given, "include": document.include, "extend": Extension, "Map": Map, "salt": loader.salt,
        "__salt__": loader.salt, "__pillar__": data.pillar, "__grains__": data.grains, "__opts__": data.opts,
    }  # fmt: skip
    for module in ("pillar", "grains", "mine", "config"):
        names[module] = getter(module)
    names.update(params["variables"])
    run(document, names, params["path"], params["source"])
    return document.high_data()


def getter(module: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: loader.salt[module + ".get"](*args, **kwargs)


def run(document: Document, names: Dict[str, Any], path: str, source: bytes) -> ModuleType:
    """Lines that import from salt:// are no Python. They are followed first, and left blank so that numbers hold."""
    module = ModuleType(os.path.basename(path).partition(".")[0])
    vars(module).update(names)
    lines = source.decode("utf-8-sig").split("\n")
    for number, line in enumerate(lines):
        match = IMPORT.match(line.rstrip())
        if match:
            vars(module).update(imported(document, names, (match["whole"] or match["url"]).strip(), match["names"]))
            lines[number] = ""
    sources.execute(module, path, "\n".join(lines).encode())
    return module


def imported(document: Document, names: Dict[str, Any], url: str, wanted: str) -> Dict[str, Any]:
    try:
        found = link.ask("read", url=url)
    except link.Refused as refusal:
        raise ImportError(f"cannot import {url}: {refusal}") from None
    document.importing += 1
    module = run(document, names, found["path"], found["source"])
    document.importing -= 1
    if not wanted:
        return {module.__name__: module}
    taken = {}
    for words in map(str.split, wanted.split(",")):  # NAME, or NAME as OTHER
        if words[0] not in vars(module):
            raise ImportError(f"'{words[0]}' was not found in '{url}'")
        taken[words[-1]] = vars(module)[words[0]]
    return taken
