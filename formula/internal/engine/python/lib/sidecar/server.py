"""What formula can ask of the side process."""

import builtins
import io
import os
import sys
from types import FunctionType, ModuleType

from sidecar import TYPE_CHECKING, builtin, data, environ, link, loader, msgpack, sources

if TYPE_CHECKING:
    from typing import Any, BinaryIO, Callable, Dict, Set

    Params = Dict[str, Any]

TAKES_REST, TAKES_EXTRA = 0x04, 0x08  # flags of a code object
initialised: Set[str] = set()


def describe(function: Any) -> Params:
    """Reads the code object, since inspect takes longer to import than all else here."""
    doc = (function.__doc__ or "").strip()
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    if not isinstance(function, FunctionType):
        return {"doc": doc, "parameters": [], "defaults": {}, "rest": True, "extra": True}
    code = function.__code__
    defaults = dict(zip(reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ())))
    defaults.update(function.__kwdefaults__ or {})
    return {
        "doc": doc,
        "parameters": code.co_varnames[: code.co_argcount + code.co_kwonlyargcount],
        "defaults": {name: "" if default is None else str(default) for name, default in defaults.items()},
        "rest": bool(code.co_flags & TAKES_REST),
        "extra": bool(code.co_flags & TAKES_EXTRA),
    }


def load(params: Params) -> Params:
    if params["again"]:
        loader.loaded.pop(params["file"], None)
    try:
        module = loader.load(params["file"])
    except loader.Declined as reason:
        return {"declined": str(reason)}
    return {
        "names": module.names,
        "functions": {name: describe(function) for name, function in module.functions.items()},
        "outputters": vars(module.module).get("__outputter__"),
    }


def call(params: Params) -> Params:
    """A template may rely on a function to change a dict or list in place, so changed arguments go back."""
    args, kwargs = params["args"], params["kwargs"] or {}
    given = [*args, *kwargs.values()]
    before = [msgpack.pack(argument) for argument in given]
    returned = loader.load(params["file"]).functions[params["function"]](*args, **kwargs)
    changed = [None if msgpack.pack(argument) == old else argument for argument, old in zip(given, before)]
    return {"return": returned, "changed": changed, "retcode": loader.context.pop("retcode", None)}


def state(params: Params) -> Any:
    functions = loader.load(params["file"]).functions
    if "mod_init" in functions and params["file"] not in initialised and functions["mod_init"](data.low.copy()):
        initialised.add(params["file"])
    return functions[params["function"]](**params["kwargs"])


def grain(params: Params) -> Any:
    function = loader.load(params["file"]).functions[params["function"]]
    offered = {"grains": data.grains, "proxy": None}
    return function(**{name: offered[name] for name in describe(function)["parameters"] if name in offered})


def render(params: Params) -> Any:
    module = ModuleType(os.path.basename(params["path"]).partition(".")[0])
    names = vars(module)
    given = {"salt": loader.salt, "grains": data.grains, "pillar": data.pillar, "opts": data.opts, **params["variables"]}
    names.update(loader.shared)
    names.update(given)
    sources.execute(module, params["path"], params["source"])
    names.update({key: item for key, item in given.items() if not isinstance(names.get(key), ModuleType)})
    if not callable(names.get("run")):
        raise NameError("the file defines no run()")
    return names["run"]()


def pipe(params: Params) -> Any:
    """Runs a renderer of the site's own. Text travels between Salt's renderers as a file."""
    given, *rest = params["args"]
    function = loader.load(params["file"]).functions["render"]
    source = io.StringIO(given) if isinstance(given, str) else given
    made = function(source, *rest, renderers=loader.Renderers(), **params["kwargs"])
    if isinstance(made, io.IOBase):
        made.seek(0)
        return made.read()
    return made


def pyobjects(params: Params) -> Any:
    from sidecar import pyobjects

    return pyobjects.render(params)


def operate(params: Params) -> Any:
    from sidecar import objects

    return objects.OPERATORS[params["operator"]](*params["args"])


METHODS: Dict[str, Callable[[Params], Any]] = {
    each.__name__: each for each in (load, call, state, grain, render, pipe, pyobjects, operate)
}


def run(method: str, params: Params) -> bytes:
    """With "objects", what is not plain data stays here, and the reply has markers for it."""
    marked = False

    def export(value: Any) -> Any:
        nonlocal marked
        from sidecar import objects

        marked = True
        return objects.export(value)

    if params.get("handles"):
        from sidecar import objects

        params = objects.restore(params)
    packed = msgpack.pack(METHODS[method](params), export if params.get("objects") else msgpack.simplify)
    return msgpack.counted(0xDF, [msgpack.pack("value") + packed, msgpack.pack("marked") + msgpack.pack(marked)])


def answer(method: str, params: Params) -> bytes:
    """Never raises: whatever goes wrong, sys.exit included, fails this one call."""
    umask = None if params["umask"] is None else os.umask(params["umask"])
    try:
        environ.take(params["environ"])
        reply = run(method, params)
        if len(reply) > link.MOST_BYTES - 64:
            raise ValueError(f"the result is over the limit of {link.MOST_BYTES >> 20} MB")
    except BaseException as error:
        fault = sources.describe(error)
        fault["message"] = fault["message"][: 1 << 20].encode("utf-8", "backslashreplace").decode()
        reply = msgpack.pack({"fault": fault})
    if umask is not None:
        os.umask(umask)
    environ.publish()
    return reply


def serve(requests: BinaryIO, replies: BinaryIO) -> None:
    for stream in (requests, replies):
        os.set_inheritable(stream.fileno(), False)
    sys.stdout = sys.stderr = io.TextIOWrapper(io.FileIO(2, "w", closefd=False), "utf-8", "backslashreplace", write_through=True)
    vars(builtins)["__salt_system_encoding__"] = "utf-8"
    sys.meta_path.insert(1, builtin.Finder())  # after the library
    sys.meta_path.insert(len(sys.meta_path) - 1, loader.finder)  # before the stand-ins
    link.serve(requests, replies, answer)
