import contextlib
import fcntl
import os
from typing import IO, Any, Iterator

from salt.utils.atomicfile import atomic_open


def fopen(name: Any, mode: str = "r", *args: Any, **options: Any) -> IO[Any]:
    if "b" not in mode:
        options.setdefault("encoding", "utf-8")
        options.setdefault("newline", "")
    return open(name, mode, *args, **options)


@contextlib.contextmanager
def flopen(*args: Any, **options: Any) -> Iterator[IO[Any]]:
    with fopen(*args, **options) as file:
        fcntl.flock(file, fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH)
        yield file


@contextlib.contextmanager
def set_umask(mask: Any) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if mask is not None:
            stack.callback(os.umask, os.umask(mask))
        yield


def mkstemp(*args: Any, close_fd: bool = True, **options: Any) -> Any:
    import tempfile

    descriptor, path = tempfile.mkstemp(*args, **options)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


def safe_rm(path: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(path)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def rm_rf(path: str) -> None:
    import shutil

    (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.remove)(path)


def copyfile(source: str, dest: str, backup_mode: str = "", cachedir: str = "") -> None:
    """Replaces dest whole. One that exists keeps its owner and mode."""
    import shutil

    if backup_mode:
        raise NotImplementedError("formula does not provide the backup_mode of salt.utils.files.copyfile")
    with open(source, "rb") as old, atomic_open(dest, "wb") as new:
        shutil.copyfileobj(old, new)


def is_empty(filename: str) -> bool:
    return os.path.exists(filename) and os.path.getsize(filename) == 0


def normalize_mode(mode: Any) -> Any:
    return None if mode is None else str(mode).strip("\"'").lstrip("0").lstrip("o").zfill(4)
