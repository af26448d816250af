"""Tells the text that a renderer is given from data."""

import io
from typing import Any


def is_stringio(obj: Any) -> bool:
    return isinstance(obj, io.StringIO)


def is_readable(obj: Any) -> bool:
    return is_stringio(obj) and not obj.closed


is_writable = is_readable
