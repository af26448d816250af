"""A file server backend for the Salt that `formula --with-salt` starts: salt:// is whatever formula's run serves."""

from __future__ import annotations

import hashlib
import stat
import sys
from typing import Any

__opts__: Any

_PIECE = 1 << 20


def _ask(method: str, **params: Any) -> Any:
    """formula.serve publishes its connection. Before that, while Salt starts, nothing is served."""
    caller = sys.modules.get("formula_caller")
    return caller.call("files." + method, **params) if caller else None


def envs() -> Any:
    return _ask("environments") or []


def find_file(path: str, saltenv: str = "base", **_: Any) -> Any:
    record = _ask("find", saltenv=saltenv, name=path)
    if not record:
        return {"path": "", "rel": ""}
    status = [stat.S_IFREG | record["mode"], 0, 0, 1, 0, 0, record["size"], 0, 0, 0]
    return {"path": record["path"], "rel": path, "stat": status}


def _read(load: Any, found: Any, offset: int) -> Any:
    return _ask("read", saltenv=load["saltenv"], name=found["rel"], offset=offset, size=_PIECE)


def serve_file(load: Any, found: Any) -> Any:
    if not found["path"]:
        return {"data": "", "dest": ""}
    return {"data": _read(load, found, load["loc"]), "dest": found["rel"]}


def file_hash(load: Any, found: Any) -> Any:
    if not found["path"]:
        return {}
    digest = hashlib.new(__opts__["hash_type"])
    for offset in range(0, found["stat"][stat.ST_SIZE], _PIECE):
        digest.update(_read(load, found, offset))
    return {"hash_type": __opts__["hash_type"], "hsum": digest.hexdigest()}


def _records(load: Any) -> Any:
    """The prefix need not end at a folder's name. Salt filters by the rest."""
    folder = load.get("prefix", "").strip("/").rpartition("/")[0]
    return _ask("list", saltenv=load["saltenv"], dir=folder) or []


def file_list(load: Any) -> list[str]:
    return [record["name"] for record in _records(load) if not record["dir"]]


def dir_list(load: Any) -> list[str]:
    return [record["name"] for record in _records(load) if record["dir"]]


def file_list_emptydirs(load: Any) -> list[str]:
    records = _records(load)
    parents = {record["name"].rpartition("/")[0] for record in records}
    return [record["name"] for record in records if record["dir"] and record["name"] not in parents]


def symlink_list(load: Any) -> dict[str, str]:
    return {record["name"]: record["link"] for record in _records(load) if record["link"]}
