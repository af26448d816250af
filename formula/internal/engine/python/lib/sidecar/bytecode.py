"""Spares Python the compiling of a file that it has compiled before, which is most of what its start costs."""

import marshal
import os
import sys

from sidecar import TYPE_CHECKING

if TYPE_CHECKING:
    from types import CodeType
    from typing import Optional, Union

    Source = Union[str, bytes]


folder = sys.argv[1]  # "" for no cache


def compiled(source: "Source", path: str) -> "CodeType":
    """An entry holds the source that it was made from, and is used only if that is the same, byte for byte."""
    entry = os.path.join(folder, path.replace("/", "%")[-200:] + "." + str(sys.implementation.cache_tag))
    key = (sys.version, sys.flags.optimize, path, source)
    code = read(entry, key) if folder else None
    if code is None:
        code = compile(source, path, "exec", flags_for(path), True)
        if folder:
            write(entry, marshal.dumps((key, code)))
    return code


def flags_for(path: str) -> int:
    """formula's own files leave their annotations unevaluated where Python can: see the package's docstring."""
    if TYPE_CHECKING or not path.startswith("<formula>/sidecar/"):
        return 0
    import __future__

    return __future__.annotations.compiler_flag


def read(entry: str, key: object) -> "Optional[CodeType]":
    try:
        with open(entry, "rb") as file:
            status = os.fstat(file.fileno())
            if status.st_uid != os.geteuid() or status.st_mode & 0o077:
                return None  # another user could have written it
            stored_key, code = marshal.loads(file.read())
    except (OSError, ValueError, EOFError, TypeError):
        return None
    return code if stored_key == key else None


def write(entry: str, content: bytes) -> None:
    draft = f"{entry}.{os.urandom(4).hex()}"
    try:
        os.makedirs(folder, 0o700, exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
        os.rename(draft, entry)
    except OSError:  # the disk is full or read-only, which only costs time
        if os.path.exists(draft):
            os.remove(draft)
