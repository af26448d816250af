"""standin.py FUNCTION ARG...: call a function as a minion would, with no Salt installed.

It loads _modules and _states from /srv/salt, and stands in for what they import from Salt.
/etc/salt/standin.json may give opts, grains, pillars (by pillarenv), master (its state settings), tops, mine and jobs.
"""

from __future__ import annotations

import collections
import datetime
import functools
import hashlib
import json
import logging
import os
import shutil
import sys
import types
from pathlib import Path
from typing import Any

ROOT, CACHE, CONFIG = Path("/srv/salt"), Path("/var/cache/salt/minion"), Path("/etc/salt/standin.json")
SITE: Any = json.loads(CONFIG.read_text(), object_pairs_hook=collections.OrderedDict) if CONFIG.exists() else {}
KINDS = ("modules", "states", "grains", "returners")


class CommandExecutionError(Exception):
    pass


class FileClient:
    """A master that serves ROOT as base."""

    def __enter__(self) -> FileClient:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def envs(self) -> list[str]:
        return ["base"]

    def master_opts(self) -> Any:
        return {"file_roots": {"base": []}, "state_top": "salt://top.sls", **SITE.get("master", {})}

    def master_tops(self) -> Any:
        return SITE.get("tops")

    def hash_file(self, path: str, _: str) -> str:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()

    def hash_and_stat_file(self, url: str, saltenv: str) -> Any:
        path = ROOT / url.removeprefix("salt://")
        return (self.hash_file(str(path), saltenv), list(path.stat())) if path.is_file() else ("", None)

    def is_cached(self, url: str, _: str) -> str:
        path = CACHE / "files" / url.removeprefix("salt://")
        return str(path) if path.exists() else ""

    def cache_file(self, url: str, _: str) -> Any:
        name = url.removeprefix("salt://")
        (CACHE / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        return (ROOT / name).is_file() and str(shutil.copyfile(ROOT / name, CACHE / "files" / name))

    def below(self, prefix: str) -> dict[str, Path]:
        paths = {str(path.relative_to(ROOT)): path for path in ROOT.rglob("*")}
        return {name: path for name, path in paths.items() if name.startswith(prefix)}

    def file_list(self, _: str, prefix: str) -> list[str]:
        return [name for name, path in self.below(prefix).items() if path.is_file()]

    def dir_list(self, _: str, prefix: str) -> list[str]:
        return [".", *(name for name, path in self.below(prefix).items() if path.is_dir())]

    def symlink_list(self, _: str, prefix: str) -> dict[str, str]:
        return {name: os.readlink(path) for name, path in self.below(prefix).items() if path.is_symlink()}


class Loader(dict[str, Any]):
    def missing_fun_string(self, name: str) -> str:
        return f"'{name}' is not available."

    def load(self, folder: Path, dunders: dict[str, Any]) -> None:
        for path in sorted(folder.glob("*.py")):
            scope = {"__name__": path.stem, **dunders}
            exec(compile(path.read_text(), path, "exec"), scope)
            if scope.get("__virtual__", lambda: True)():
                for name, function in scope.items():
                    if isinstance(function, types.FunctionType) and not name.startswith("_"):
                        self[f"{path.stem}.{name}"] = function


class State:
    """Salt's state engine, over the modules that have been synced."""

    def __init__(self, opts: Any, jid: Any = None, context: Any = None, initial_pillar: Any = None) -> None:
        self.functions, self.states = Loader(minion_functions(opts)), Loader()
        dunders = {"__opts__": opts, "__grains__": opts["grains"], "__pillar__": initial_pillar, "__context__": context}
        dunders.update(__salt__=self.functions, __env__="base")
        self.functions.load(CACHE / "extmods/modules", dunders)
        self.states.load(Path("/opt/states"), dunders)  # stand for Salt's own
        self.states.load(CACHE / "extmods/states", dunders)

    def _mod_init(self, low: Any) -> None:
        pass

    def call(self, low: Any) -> Any:
        args = {key: item for key, item in low.items() if key not in ("state", "fun") and not key.startswith("__")}
        return self.states["{state}.{fun}".format(**low)](**args)

    def event(self, result: Any, count: int, fire_event: Any = False) -> None:
        note(f"event {fire_event} {result['name']} of {count}")


def note(text: str) -> None:
    with open("/root/notes", "a") as notes:
        print(text, file=notes)


def sync(kind: str, saltenvs: Any = None, refresh: bool = True) -> list[str]:
    shutil.rmtree(CACHE / "extmods" / kind, ignore_errors=True)
    if (ROOT / f"_{kind}").exists():
        shutil.copytree(ROOT / f"_{kind}", CACHE / "extmods" / kind)
    return ["grains.custom"] if kind == "grains" and "synced_grains" in SITE else []


def sync_all(saltenvs: Any = None, refresh: bool = True) -> Any:
    return {kind: sync(kind) for kind in KINDS}


def minion_functions(opts: Any) -> dict[str, Any]:
    return {
        "config.get": lambda key: opts.get(key, ""),
        "mine.get": lambda target, function, kind: SITE["mine"][f"{kind} {target} {function}"],
        "saltutil.running": lambda: SITE.get("jobs", []),
        "saltutil.refresh_grains": lambda: note("grains refreshed"),
        "saltutil.sync_all": sync_all,
        **{f"saltutil.sync_{kind}": functools.partial(sync, kind) for kind in KINDS},
        "state.single": lambda fun, name, test=False, **args: single({**opts, "test": test}, fun, {"name": name, **args}),
    }


def single(opts: Any, fun: str, args: Any) -> Any:
    module, function = fun.split(".")
    result = State(opts, None, {}, opts["pillar"]).call({"state": module, "fun": function, **args})
    return {f"{module}_|-{args['name']}_|-{args['name']}_|-{function}": {**result, "__run_num__": 0}}


def get_pillar(opts: Any, grains: Any, minion: str, saltenv: Any, pillar_override: Any, pillarenv: Any) -> Any:
    pillar = {**SITE.get("pillars", {}).get(pillarenv or "base", {}), "role": grains.get("role"), **(pillar_override or {})}
    return types.SimpleNamespace(compile_pillar=lambda: pillar)


def install_salt(grains: Any) -> None:
    members: dict[str, dict[str, Any]] = {
        "salt": {},
        "salt.exceptions": {"CommandExecutionError": CommandExecutionError},
        "salt.fileclient": {"get_file_client": lambda opts: FileClient()},
        "salt.loader": {"grains": lambda opts, force_refresh: {**grains, **SITE.get("synced_grains", {})}},
        "salt.pillar": {"get_pillar": get_pillar},
        "salt.state": {"State": State},
        "salt.utils": {},
        "salt.utils.url": {"create": lambda name: f"salt://{name}"},
    }
    for name, attributes in members.items():
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(attributes)
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, sys.modules[name])


def typed(word: str) -> Any:
    try:
        return json.loads({"True": "true", "False": "false"}.get(word, word))
    except ValueError:
        return word


def main(function: str, *words: str) -> int:
    logging.basicConfig(format="[%(levelname)s] %(message)s")
    grains = {"id": "minion", "os": "Debian", **SITE.get("grains", {})}
    install_salt(grains)
    opts = {"id": "minion", "file_client": "remote", "fileserver_backend": ["roots"], "test": False, "grains": grains}
    opts.update(extension_modules=str(CACHE / "extmods"), pillar={"stale": True}, file_roots={"base": [str(ROOT)]})
    opts.update(utils_dirs=[str(CACHE / "extmods/utils")])
    opts.update(SITE.get("opts", {}), not_for_msgpack=[datetime.date.min, {1}, object(), 1 << 70])
    if not CACHE.exists():
        sync_all()
    context = {"retcode": 0}
    args = [typed(word) for word in words if "=" not in word]
    kwargs = {key: typed(word) for key, _, word in (word.partition("=") for word in words if "=" in word)}
    if function.startswith("formula.") and function != "formula.serve":
        kwargs["__pub_jid"] = "20"
    try:
        returned = State(opts, None, context, opts["pillar"]).functions[function](*args, **kwargs)
    except CommandExecutionError as error:
        returned, context["retcode"] = f"ERROR: {error}", 1
    print(json.dumps({"local": returned}))
    return context["retcode"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
