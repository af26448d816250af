"""Ends the process without losing what a module has written, and without the cost of tearing Python down."""

import _io
import _thread
import atexit
import gc
import os

from sidecar import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any, NoReturn

begun = _thread.allocate_lock()
BUILT_IN_LAYERS = (_io.TextIOWrapper, _io.BufferedWriter, _io.BufferedRandom, _io.BufferedReader, _io.FileIO)


def finish() -> NoReturn:
    begun.acquire()  # a second thread waits here for the exit
    try:
        atexit._run_exitfuncs()
        flush_files()
    finally:
        os._exit(0)


def flush_files() -> None:
    """Text goes to its buffer first. A format such as gzip is then closed, which writes its trailer."""
    files = [each for each in gc.get_objects() if issubclass(type(each), _io._IOBase)]
    writers = [file for file in files if not isinstance(file, _io.BufferedReader)]  # a reader may be blocked
    for file in writers:
        attempt(file, "flush")
    for file in writers:
        if not isinstance(file, BUILT_IN_LAYERS):
            attempt(file, "close")
    for file in writers:
        attempt(file, "flush")


def attempt(file: Any, method: str) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        getattr(file, method)()
    except Exception:
        pass  # it is closed already, or nobody is left to be told
