# Written by `formula salt-module`, which replaces any change made here.
"""Run states in formula, with this minion's pillar, grains, options and files.

This file starts `formula rpc` and answers its questions.
The setting formula:binary names the program: a path, or a salt:// URL.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import fnmatch
import glob
import importlib
import io
import logging
import os
import platform
import re
import selectors
import shutil
import struct
import subprocess
import sys
import tempfile
import time
import types
from collections.abc import Iterator, Mapping, Sequence, ValuesView
from collections.abc import Set as AbstractSet
from typing import IO, Any, cast

import msgpack
import salt.fileclient
import salt.loader
import salt.pillar
import salt.state
import salt.utils.url
from salt.exceptions import CommandExecutionError

__salt__: Any
__opts__: Any
__grains__: Any
__pillar__: Any
__context__: Any

__outputter__ = {"highstate": "highstate", "apply": "highstate"}

log = logging.getLogger(__name__)

_PROTOCOL = 1
_REQUEST, _RESPONSE, _NOTIFICATION = range(3)
_ORDERED, _TUPLE, _BIG_INTEGER = range(1, 4)
_LARGEST_MESSAGE = 64 << 20
_HELLO_SECONDS = 30
_MARKER = "Written by `formula salt-module`"
_SERVED_BINARY = "salt://_formula/formula-linux-{arch}"
_STATE_JOBS = ("state.*", "formula.highstate", "formula.apply", "formula.call")
_KEPT_SETTINGS = (
    "file_client", "fileserver_backend", "pillar_roots", "ext_pillar", "extension_modules", "user",
)
# `formula salt-module` fills these in from its table of settings.
_MASTER_SETTINGS: list[str] = []


def highstate(test: bool | None = None, **kwargs: Any) -> Any:
    """Do as state.highstate, in formula.

    CLI Example: salt '*' formula.highstate test=True
    """
    return call("state.highstate", test=test, **kwargs)


def apply(mods: Any = None, **kwargs: Any) -> Any:
    """Do as state.apply, in formula.

    CLI Example: salt '*' formula.apply nginx,users pillar='{port: 80}'
    """
    return call("state.apply", mods, **kwargs)


def show_sls(mods: Any, **kwargs: Any) -> Any:
    """Do as state.show_sls, in formula.

    CLI Example: salt '*' formula.show_sls nginx
    """
    return call("state.show_sls", mods, **kwargs)


def call(function: str, *args: Any, **kwargs: Any) -> Any:
    """Call any execution function in formula.

    CLI Example: salt '*' formula.call state.sls_id nginx-config nginx
    """
    compiles = function.startswith("state.")
    if compiles and not function.startswith("state.show_"):
        conflicts = _conflicts(kwargs)
        if conflicts:
            __context__["retcode"] = 1
            return conflicts
    # A minion's pillar may be old, so Salt compiles it anew for a job's states.
    stale = compiles and "__pub_jid" in kwargs and __opts__.get("__cli") != "salt-call"
    # With either of these formula asks for a pillar anyway.
    fresh = stale and not (kwargs.get("pillar") or kwargs.get("pillarenv"))
    minion = _Minion(kwargs.get("__pub_jid"), kwargs.get("state_events"))
    kwargs = {k: v for k, v in kwargs.items() if not k.startswith("__pub_")}
    answer = minion.run(function, list(args), kwargs, None if fresh else __pillar__)
    if answer["handed_back"]:
        level = logging.INFO if compiles else logging.WARNING
        log.log(level, "Handed back to Salt: %s", ", ".join(answer["handed_back"]))
    __context__["retcode"] = answer["retcode"]
    return answer["return"]


def run_state(low: dict[str, Any], test: bool | None = None) -> dict[str, Any]:
    """Run one state in formula, for the state modules that come with this one."""
    minion = _Minion()
    # Compiling pillar again would lose the pillar= of the run that is under way.
    minion.serves_pillar = not low.get("pillar") or bool(low.get("pillarenv"))
    try:
        answer = minion.run("state.low", [low], {"test": bool(test)}, __pillar__)
        result = answer["return"]
        if not isinstance(result, dict):
            raise CommandExecutionError("\n".join(result))
    except CommandExecutionError as error:
        comment = str(error)
        return {"name": low["name"], "result": False, "changes": {}, "comment": comment}
    if answer["handed_back"]:
        result["comment"] += "\nHanded back to Salt: " + ", ".join(answer["handed_back"])
    return {key: result[key] for key in ("name", "result", "changes", "comment")}


def serve() -> bool:
    """Run what formula lacks, for a `formula --with-salt` that has started this Salt."""
    if not __opts__.get("formula_caller"):
        raise CommandExecutionError("Only formula calls this function")
    os.environ.pop("FORMULA_STARTED_SALT", None)
    with open(3, "rb") as requests, open(4, "wb") as replies:
        for stream in (requests, replies):
            os.set_inheritable(stream.fileno(), False)
        minion = _Minion()
        minion.connection = _Connection(requests, replies, minion)
        caller = sys.modules["formula_caller"] = types.ModuleType("formula_caller")
        vars(caller)["call"] = minion.connection.call  # for the file server
        with contextlib.suppress(EOFError):
            minion.connection.wait(0)  # no request has that number
    return True


def _conflicts(kwargs: dict[str, Any]) -> list[str]:
    """Describe the state jobs that began before this one, or wait if it is queued."""
    jid, queue = kwargs.get("__pub_jid"), kwargs.get("queue")
    while jid and not kwargs.get("concurrent"):
        earlier = [
            'The function "{fun}" is running as PID {pid} with jid {jid}'.format(**job)
            for job in __salt__["saltutil.running"]()
            if any(fnmatch.fnmatch(job.get("fun", ""), name) for name in _STATE_JOBS)
            and str(job["jid"]) < str(jid)
        ]
        if not earlier or not (__opts__.get("state_queue") if queue is None else queue):
            return earlier
        time.sleep(1)
    return []


def _pack(data: Any) -> Any:
    return msgpack.packb(
        data,
        use_bin_type=True,
        strict_types=True,
        default=_simplify,
        unicode_errors="surrogateescape",
    )


def _simplify(data: Any) -> Any:
    """Stand in for a value that msgpack has no form for."""
    if isinstance(data, collections.OrderedDict):
        return msgpack.ExtType(_ORDERED, _pack(dict(data)))
    if isinstance(data, tuple):
        return msgpack.ExtType(_TUPLE, _pack(list(data)))
    if isinstance(data, int):
        return msgpack.ExtType(_BIG_INTEGER, _pack(str(int(data))))
    if isinstance(data, Mapping):
        return dict(data.items())
    if isinstance(data, (bytes, float)):
        return bytes(data) if isinstance(data, bytes) else float(data)
    if isinstance(data, str):
        return "".join(data)  # a subclass may print itself in quotes
    if isinstance(data, (Sequence, AbstractSet, ValuesView, Iterator)):
        return list(data)
    return "".join(str(data))  # str() alone may keep a subclass


def _unpack(data: bytes) -> Any:
    kinds: dict[int, Any] = {_ORDERED: dict, _TUPLE: tuple, _BIG_INTEGER: int}
    return msgpack.unpackb(
        data,
        raw=False,
        strict_map_key=False,
        ext_hook=lambda kind, inner: kinds[kind](_unpack(inner)),
        unicode_errors="surrogateescape",
    )


class _Connection:
    """One end of the protocol. The other's requests go to the methods of a handler."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], handler: object) -> None:
        self.reader, self.writer, self.handler = reader, writer, handler
        self.last_id = 0
        self.answers: dict[int, list[Any]] = {}

    def call(self, method: str, **params: Any) -> Any:
        return self.wait(self.request(method, params))

    def request(self, method: str, params: dict[str, Any]) -> int:
        self.last_id += 1
        self.send([_REQUEST, self.last_id, method, params])
        return self.last_id

    def wait(self, request: int) -> Any:
        while request not in self.answers:
            kind, *fields = self.receive()
            if kind == _RESPONSE:
                self.answers[fields[0]] = fields[1:]
            elif kind == _REQUEST:
                self.answer(*fields)
            else:
                with contextlib.suppress(NotImplementedError):
                    self.handle(*fields)
        error, result = self.answers.pop(request)
        if error:
            raise CommandExecutionError(error["message"])
        return result

    def handle(self, method: str, params: dict[str, Any]) -> Any:
        handler = getattr(self.handler, "on_" + method.replace(".", "_"), None)
        if handler is None:
            raise NotImplementedError(f"unknown method '{method}'")
        return handler(params)

    def answer(self, request: int, method: str, params: dict[str, Any]) -> None:
        try:
            self.send([_RESPONSE, request, None, self.handle(method, params)])
        except Exception as error:
            log.debug("formula's request %s failed", method, exc_info=True)
            fault = {"code": "failed", "message": f"{type(error).__name__}: {error}"}
            self.send([_RESPONSE, request, fault, None])

    def send(self, message: list[Any]) -> None:
        data = _pack(message)
        if len(data) > _LARGEST_MESSAGE:
            raise CommandExecutionError("A message to formula is over 64 MB")
        with contextlib.suppress(BrokenPipeError):  # the next read says why
            self.writer.write(struct.pack(">I", len(data)) + data)
            self.writer.flush()

    def receive(self) -> Any:
        (size,) = struct.unpack(">I", self.read(4))
        if size > _LARGEST_MESSAGE:
            raise CommandExecutionError("its output is not formula's protocol")
        return _unpack(self.read(size))

    def read(self, size: int) -> bytes:
        data = self.reader.read(size)
        if len(data) < size:
            raise EOFError
        return data


class _Formula(_Connection):
    """A running `formula rpc`."""

    def __init__(self, binary: str, handler: object) -> None:
        self.binary = binary
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                [binary, "rpc"], stdin=pipe, stdout=pipe, stderr=self.errors
            )
        except OSError as error:
            self.errors.close()
            raise CommandExecutionError(f"Cannot start formula: {error}") from error
        reader = cast("IO[bytes]", self.process.stdout)
        super().__init__(reader, cast("IO[bytes]", self.process.stdin), handler)

    def close(self) -> None:
        """Hang up, which stops a run after the state in hand."""
        for stream in (self.writer, self.reader, self.errors):
            with contextlib.suppress(OSError):
                stream.close()
        self.process.wait()

    def greet(self) -> None:
        try:
            request = self.request("hello", {"protocol": _PROTOCOL})
            with selectors.DefaultSelector() as selector:
                selector.register(self.reader, selectors.EVENT_READ)
                if not selector.select(_HELLO_SECONDS):
                    raise CommandExecutionError("it does not answer")
            self.wait(request)
        except CommandExecutionError as error:
            self.process.kill()
            raise CommandExecutionError(
                f"{self.binary} does not match this module: {error}. Install the"
                " formula that wrote the module, or run `formula salt-module` again."
            ) from error

    def read(self, size: int) -> bytes:
        try:
            return super().read(size)
        except EOFError:
            status = self.process.wait()
            self.errors.seek(0)
            said = self.errors.read(2000).decode(errors="replace").strip()
            ending = f"formula ended early with status {status}"
            raise CommandExecutionError(f"{ending}: {said}" if said else ending) from None


class _Minion:
    """What formula may ask of this minion during one call. Each on_* is a callback."""

    connection: _Connection

    def __init__(self, jid: str | None = None, state_events: Any = None) -> None:
        self.jid = jid
        self.opts: dict[str, Any] = {**__opts__, "grains": dict(__grains__), "pillar": {}}
        if state_events is not None:
            self.opts["state_events"] = state_events
        self.serves_pillar = True
        self.engines: dict[tuple[Any, ...], Any] = {}
        self.context: dict[str, Any] = {}
        self.state_count = 0
        self.own_grains: dict[str, Any] = {}

    def run(self, function: str, args: Any, kwargs: Any, pillar: Any) -> Any:
        with salt.fileclient.get_file_client(self.opts) as self.files:
            self.take_master_settings()
            self.connection = formula = _Formula(self.find_binary(), self)
            with contextlib.closing(formula):
                formula.greet()
                self.open(pillar)
                return self.connection.call(
                    "call", function=function, args=args, kwargs=kwargs
                )

    def take_master_settings(self) -> None:
        if self.opts["file_client"] == "local" or self.opts.get("local_state"):
            return
        master = self.files.master_opts()
        if not isinstance(master, dict):
            raise CommandExecutionError("The master did not give its state settings")
        self.opts.update({key: master[key] for key in _MASTER_SETTINGS if key in master})
        if master.get("state_events"):
            self.opts["state_events"] = True

    def find_binary(self) -> str:
        setting = __salt__["config.get"]("formula:binary")
        machine = platform.machine()
        arch = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
        name = str(setting or shutil.which("formula") or _SERVED_BINARY)
        name = name.replace("{arch}", arch)
        if name.startswith("salt://"):
            found = self.files.cache_file(name, self.opts.get("saltenv") or "base")
            if found:
                os.chmod(found, 0o700)
        else:
            found = shutil.which(name)
        if found:
            return str(found)
        if setting:
            raise CommandExecutionError(f"formula:binary is {name}, which is missing")
        raise CommandExecutionError(
            f"formula is neither on PATH nor at {name}. Install it, set formula:binary,"
            " or serve it with `formula salt-module --binary`."
        )

    def open(self, pillar: Any) -> None:
        local = self.opts["file_client"] == "local"
        serves = ["grains", "tops", "mine", "modules"]
        if self.serves_pillar:
            serves.append("pillar")
        if not local or list(self.opts["fileserver_backend"]) != ["roots"]:
            serves.append("files")
        self.connection.call(
            "open",
            protocol=_PROTOCOL,
            exact=True,
            opts={key: item for key, item in self.opts.items() if key != "grains"},
            grains=self.opts["grains"],
            pillar=pillar,
            serves=serves,
            progress=not local,
            lock_owner=os.getpid(),
            log_level="debug" if log.isEnabledFor(logging.DEBUG) else "info",
        )

    def on_settings(self, params: Any) -> Any:
        """Take those of a run that has started this Salt, but keep formula as the source of files and pillar."""
        given = {key: item for key, item in params["opts"].items() if key not in _KEPT_SETTINGS}
        given["module_dirs"] = [*self.opts["module_dirs"], *given["module_dirs"]]
        given["utils_dirs"] = [*self.opts["utils_dirs"], *given["utils_dirs"]]
        extensions = params["opts"]["extension_modules"]
        if extensions != os.path.join(given["cachedir"], "extmods"):  # there it holds only stale copies
            given["module_dirs"].append(extensions)
        self.opts.update(given)
        self.own_grains = dict(__grains__)
        self.files = salt.fileclient.get_file_client(self.opts)
        saltenv = self.opts.get("saltenv")
        return self.on_modules_sync({"saltenvs": [saltenv] if saltenv else self.files.envs()})

    def on_log(self, params: Any) -> None:
        level = getattr(logging, params["level"].upper(), logging.DEBUG)
        log.log(level, "%s", params["message"])

    def on_states_compiled(self, params: Any) -> None:
        self.state_count = params["count"]

    def on_state_finished(self, params: Any) -> None:
        if self.opts.get("state_events"):
            self.engine({}).event(params["result"], self.state_count)

    def on_state_event(self, params: Any) -> None:
        self.engine({}).event(params["result"], self.state_count, params["name"])

    def on_grains_changed(self, _: Any) -> None:
        __salt__["saltutil.refresh_grains"]()

    def on_grains(self, _: Any) -> Any:
        return salt.loader.grains(dict(self.opts), force_refresh=True)

    def on_pillar(self, params: Any) -> Any:
        ask = self.connection.call
        return salt.pillar.get_pillar(
            copy.deepcopy(self.opts),
            {name: ask("grain", name=name) for name in params["grains"]},
            self.opts["id"],
            params["saltenv"] or self.opts.get("saltenv"),
            pillar_override=params["override"],
            pillarenv=params["pillarenv"] or self.opts.get("pillarenv"),
        ).compile_pillar()

    def on_tops(self, _: Any) -> Any:
        return self.files.master_tops() or {}

    def on_mine(self, params: Any) -> Any:
        get = __salt__["mine.get"]
        return get(params["target"], params["function"], params["target_type"])

    def on_files_environments(self, _: Any) -> Any:
        return self.files.envs()

    def on_files_find(self, params: Any) -> Any:
        name, saltenv = params["name"], params["saltenv"]
        url = salt.utils.url.create(name)
        digest, stat = self.files.hash_and_stat_file(url, saltenv)
        if not digest:
            return None
        path = self.files.is_cached(url, saltenv)
        if not os.path.isfile(path) or self.files.hash_file(path, saltenv) != digest:
            path = self.files.cache_file(url, saltenv)
        if not path:
            return None
        mode = stat[0] & 0o777 if stat else 0o644
        size = os.path.getsize(path)
        return {"name": name, "path": path, "local": path, "size": size, "mode": mode}

    def on_files_list(self, params: Any) -> Any:
        saltenv, folder = params["saltenv"], params["dir"].strip("/")
        links = self.files.symlink_list(saltenv, folder)
        return [
            {"name": name, "dir": bool(is_dir), "link": links.get(name, "")}
            for is_dir, names in enumerate((self.files.file_list, self.files.dir_list))
            for name in names(saltenv, folder)
            if name != "." and (not folder or name.startswith(folder + "/"))
        ]

    def engine(self, run: dict[str, Any]) -> Any:
        """Return Salt's own state engine, with the data of formula's run."""
        if "pillar" in run or "grains" in run:
            self.engines.clear()
        self.opts.update({key: run[key] for key in ("pillar", "grains") if key in run})
        if "grains" in run:  # formula's stand, but for those that describe this Salt and its Python
            own = self.own_grains
            about_salt = {key: own[key] for key in own if key.startswith(("salt", "python"))}
            self.opts["grains"] = {**own, **run["grains"], **about_salt}
        mode = {key: run[key] for key in ("test", "saltenv", "pillarenv") if key in run}
        key = tuple(mode.values())
        if key not in self.engines:
            opts = copy.deepcopy({**self.opts, **mode})
            self.engines[key] = salt.state.State(
                opts, jid=self.jid, context=self.context, initial_pillar=opts["pillar"]
            )
        self.context.pop("pkg.list_pkgs", None)  # formula may have changed them
        return self.engines[key]

    def loader(self, params: Any) -> Any:
        engine = self.engine(params["run"])
        return engine.states if params["kind"] == "state" else engine.functions

    def on_modules_custom(self, _: Any) -> Any:
        return {
            "function": list(self.custom_modules("modules", "module_dirs")),
            "state": list(self.custom_modules("states", "states_dirs")),
        }

    def custom_modules(self, kind: str, setting: str) -> Iterator[str]:
        synced = os.path.join(self.opts["extension_modules"], kind)
        for folder in [synced, *self.opts.get(setting, [])]:
            for path in glob.glob(os.path.join(glob.escape(folder), "*.py")):
                with open(path, encoding="utf-8", errors="replace") as file:
                    source = file.read()
                if _MARKER not in source:
                    yield os.path.basename(path)[: -len(".py")]
                    yield from re.findall(r"(?m)^__virtualname__ *= *.(\w+)", source)

    def on_modules_sync(self, params: Any) -> Any:
        """Skip sync_all if we can: it starts a file client for each of Salt's 18 kinds."""
        self.engines.clear()
        saltenvs, synced = params["saltenvs"], self.opts["extension_modules"]
        served = (name for saltenv in saltenvs for name in self.files.file_list(saltenv, ""))
        kinds = {name[1:].partition("/")[0] for name in served if name.startswith("_")}
        kept = glob.glob(os.path.join(glob.escape(synced), "*", "*"))
        kinds.update(os.path.basename(os.path.dirname(path)) for path in kept)
        kinds.discard("formula")
        if not kinds <= {"grains", "modules", "states", "utils"}:
            return __salt__["saltutil.sync_all"](saltenvs, refresh=False)
        return {kind: __salt__[f"saltutil.sync_{kind}"](saltenvs, refresh=False) for kind in sorted(kinds)}

    def on_modules_list(self, params: Any) -> Any:
        return {"names": list(self.loader(params))}

    def on_modules_find(self, params: Any) -> Any:
        if params["reload"]:
            self.engines.clear()
            importlib.invalidate_caches()
        loader, name = self.loader(params), params["name"]
        if name not in loader:
            reason = loader.missing_fun_string(name)
            plain = reason == f"'{name}' is not available."
            return {"found": False, "reason": "" if plain else reason}
        watch = name.split(".")[0] + ".mod_watch"
        return {
            "found": True,
            "doc": loader[name].__doc__ or "",
            "outputter": getattr(loader[name], "__outputter__", ""),
            "watch": params["kind"] == "state" and watch in loader,
        }

    def on_modules_call(self, params: Any) -> Any:
        function = self.engine(params["run"]).functions[params["name"]]
        self.context["retcode"] = 0
        returned = function(*params["args"], **params["kwargs"])
        if params["name"].startswith("saltutil.sync_"):
            self.engines.clear()
        return {"return": returned, "retcode": self.context["retcode"]}

    def on_modules_plugin(self, params: Any) -> Any:
        engine, kind, args = self.engine(params["run"]), params["kind"], params["args"]
        if kind == "renderers":
            loader = engine.rend
            params["kwargs"]["renderers"] = loader
            args[0] = io.StringIO(args[0]) if isinstance(args[0], str) else args[0]
        elif kind == "pillar":
            loader = salt.loader.pillars(engine.opts, engine.functions)
        else:
            loader = salt.loader.sdb(engine.opts, engine.functions, utils=engine.utils)
        try:
            function = loader[params["name"]]
        except KeyError:
            raise CommandExecutionError("neither formula nor the Salt on this host has it") from None
        returned = function(*args, **params["kwargs"])
        return {"return": returned.getvalue() if isinstance(returned, io.StringIO) else returned}

    def on_modules_state(self, params: Any) -> Any:
        engine = self.engine(params["run"])
        engine._mod_init(params["low"])
        return engine.call(params["low"])
