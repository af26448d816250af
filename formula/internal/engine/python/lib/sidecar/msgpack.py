"""msgpack, with the three extension types of docs/protocol.md."""

import struct
from collections import OrderedDict
from collections.abc import Iterable, Mapping

from sidecar import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any, Callable, Dict, List

ORDERED, TUPLE, BIG_INTEGER = 1, 2, 3
MOST_DEPTH = 200

HEADER = struct.Struct(">BI").pack
CONSTANTS = {0xC0: None, 0xC2: False, 0xC3: True}
NUMBERS = dict(zip(range(0xCA, 0xD4), "fdBHIQbhiq"))
SIZES = {0xC4: "B", 0xC5: "H", 0xC6: "I", 0xC7: "B", 0xC8: "H", 0xC9: "I", 0xD9: "B", 0xDA: "H", 0xDB: "I"}
SIZES.update({0xDC: "H", 0xDD: "I", 0xDE: "H", 0xDF: "I"})


def simplify(value: Any) -> Any:
    """A collection becomes a list. Any other object becomes its text, as does a network, which has both forms."""
    if isinstance(value, tuple):
        return tuple(value)
    return list(value) if isinstance(value, Iterable) and type(value).__str__ is object.__str__ else str(value)


def pack(value: Any, other: Callable[[Any], Any] = simplify, depth: int = 0) -> bytes:
    """other gives plain data for a value that msgpack has no form for."""
    if isinstance(value, str):
        data = value.encode("utf-8", "surrogateescape")
        return HEADER(0xDB, len(data)) + data
    if value is None:
        return b"\xc0"
    if isinstance(value, bool):
        return b"\xc3" if value else b"\xc2"
    if isinstance(value, int):
        return struct.pack(">Bq", 0xD3, value) if value.bit_length() < 64 else extension(BIG_INTEGER, pack(str(value)))
    if isinstance(value, float):
        return struct.pack(">Bd", 0xCB, value)
    if isinstance(value, (bytes, bytearray)):
        return HEADER(0xC6, len(value)) + bytes(value)
    if depth > MOST_DEPTH:
        raise ValueError(f"data is nested more than {MOST_DEPTH} levels deep, or contains itself")
    if isinstance(value, (list, tuple)) and not hasattr(value, "_fields"):
        data = counted(0xDD, [pack(item, other, depth + 1) for item in value])
        return extension(TUPLE, data) if isinstance(value, tuple) else data
    if isinstance(value, (dict, Mapping)):
        data = counted(0xDF, [pack(key, simplify, depth + 1) + pack(item, other, depth + 1) for key, item in value.items()])
        return extension(ORDERED, data) if isinstance(value, OrderedDict) else data
    return pack(other(value), other, depth + 1)


def counted(code: int, items: List[bytes]) -> bytes:
    return HEADER(code, len(items)) + b"".join(items)


def extension(kind: int, data: bytes) -> bytes:
    return struct.pack(">BIb", 0xC9, len(data), kind) + data


def unpack(data: bytes) -> Any:
    return Reader(data).value()


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count : self.at]

    def number(self, form: str) -> Any:
        return struct.unpack(">" + form, self.take(struct.calcsize(">" + form)))[0]

    def value(self) -> Any:
        code = self.data[self.at]
        self.at += 1
        if 0xA0 <= code < 0xC0:  # short text, which most values are
            return self.take(code & 0x1F).decode("utf-8", "surrogateescape")
        if code < 0x80 or code >= 0xE0:
            return code if code < 0x80 else code - 0x100
        if code in CONSTANTS:
            return CONSTANTS[code]
        if code in NUMBERS:
            return self.number(NUMBERS[code])
        size = self.number(SIZES[code]) if code in SIZES else code & (0x0F if code < 0xA0 else 0x1F)
        if code < 0x90 or code >= 0xDE:
            return self.mapping(size)
        if code < 0xA0 or code >= 0xDC:
            return [self.value() for _ in range(size)]
        if code >= 0xD9:
            return self.take(size).decode("utf-8", "surrogateescape")
        if code <= 0xC6:
            return self.take(size)
        kinds: Dict[int, type] = {ORDERED: OrderedDict, TUPLE: tuple, BIG_INTEGER: int}
        return kinds[self.number("b")](self.value())

    def mapping(self, size: int) -> Dict[Any, Any]:
        return dict((self.value(), self.value()) for _ in range(size))  # noqa: C402 - before 3.8, {k: v} reads v first
