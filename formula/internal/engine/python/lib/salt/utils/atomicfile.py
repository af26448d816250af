import contextlib
import os
from typing import IO, Any, Iterator

atomic_rename = os.rename


@contextlib.contextmanager
def atomic_open(filename: str, mode: str = "w") -> Iterator[IO[Any]]:
    """Writes beside the file, and puts the result in its place, with its owner and mode, if the block ends well."""
    if not mode.startswith("w"):
        raise TypeError(f"atomic_open cannot open a file in mode {mode}")
    draft = os.path.join(os.path.dirname(filename), ".formula-" + os.urandom(8).hex())
    old = os.stat(filename) if os.path.isfile(filename) else None
    encoding, newline = (None, None) if "b" in mode else ("utf-8", "")
    descriptor = os.open(draft, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666)
    try:
        with open(descriptor, mode, encoding=encoding, newline=newline) as file:
            if old:
                os.chown(draft, old.st_uid, old.st_gid)
                os.chmod(draft, old.st_mode)
            yield file
        os.rename(draft, filename)
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)
