"""The digests and encodings of the hashutil module, and those of files."""

import hashlib
import sys
from typing import Any

from salt.utils.stringutils import to_bytes
from sidecar import builtin

builtin.fill(sys.modules[__name__], "modules", "hashutil")


def sha1_digest(instr: Any) -> str:
    return hashlib.sha1(to_bytes(instr)).hexdigest()


def get_hash(path: str, form: str = "sha256", chunk_size: int = 65536) -> str:
    digest = hashlib.new(form)
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(chunk_size), b""):
            digest.update(chunk)
    return digest.hexdigest()
