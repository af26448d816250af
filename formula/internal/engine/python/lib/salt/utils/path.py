import os
from os import readlink
from os.path import islink
from typing import Iterable, Optional

from salt.exceptions import CommandNotFoundError

__all__ = ["check_or_die", "islink", "join", "os_walk", "readlink", "which", "which_bin"]

os_walk = os.walk


def which(exe: Optional[str] = None) -> Optional[str]:
    """Looks in the system's usual folders too, whatever PATH says."""
    if not exe:
        return None
    folders = [*os.get_exec_path(), "/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"]
    paths = [exe] if os.sep in exe else [os.path.join(folder, exe) for folder in folders]
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def which_bin(exes: Iterable[str]) -> Optional[str]:
    return next(filter(None, map(which, exes)), None)


def check_or_die(command: Optional[str]) -> None:
    if not which(command):
        raise CommandNotFoundError(f"'{command}' is not in the path")


def join(first: str, *rest: str) -> str:
    """Unlike os.path.join, a later part that begins with a slash does not start again."""
    return os.path.normpath(os.path.join(first, *(part.lstrip(os.sep) for part in rest)))
