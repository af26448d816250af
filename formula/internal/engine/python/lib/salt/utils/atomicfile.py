import contextlib
import os
from typing import IO, Any, Iterator

from salt.utils.files import fopen, safe_rm

atomic_rename = os.rename


@contextlib.contextmanager
def atomic_open(filename: str, mode: str = "w") -> Iterator[IO[Any]]:
    """Writes beside the file, and puts the result in its place, with its owner and mode, if the block ends well."""
    if not mode.startswith("w"):
        raise TypeError(f"atomic_open cannot open a file in mode {mode}")
    draft = os.path.join(os.path.dirname(filename), ".formula-" + os.urandom(8).hex())
    old = os.stat(filename) if os.path.isfile(filename) else None
    try:
        with fopen(os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666), mode) as file:
            if old:
                os.chown(draft, old.st_uid, old.st_gid)
                os.chmod(draft, old.st_mode)
            yield file
        os.rename(draft, filename)
    finally:
        safe_rm(draft)
