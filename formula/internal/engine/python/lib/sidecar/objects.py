"""Keeps the values that a template was given and that are not plain data, and works on them for it."""

import operator
import os
from collections import deque
from collections.abc import Iterator, MappingView
from itertools import islice
from typing import Any, Callable, Dict, List

MARKER = "__python__"
MOST_ITEMS = 10_000_000
PLAIN = (str, int, float, bytes, type(None))

kept: List[Any] = []


def export(value: Any) -> Any:
    """Returns plain data for a value that has no form in msgpack."""
    if isinstance(value, tuple):
        return {MARKER: "namedtuple", "items": list(value), "names": list(value._fields)}  # type: ignore[attr-defined]
    if isinstance(value, (set, frozenset)) and all(isinstance(item, PLAIN) for item in value):
        return {MARKER: "set", "items": list(value)}
    if isinstance(value, (set, frozenset, deque, range, Iterator, MappingView)):
        return items_of(value)
    kept.append(value)
    return {
        MARKER: "object", "process": os.getpid(), "number": len(kept) - 1, "callable": callable(value),
        "type": type(value).__name__, "str": str(value), "repr": repr(value),
    }  # fmt: skip


def items_of(iterable: Any) -> List[Any]:
    items = list(islice(iterable, MOST_ITEMS + 1))
    if len(items) > MOST_ITEMS:
        raise ValueError(f"it has more than the limit of {MOST_ITEMS} items")
    return items


def restore(data: Any) -> Any:
    """Puts the objects back in what formula sent."""
    if isinstance(data, (list, tuple)):
        return type(data)(map(restore, data))
    if not isinstance(data, dict):
        return data
    if data.get(MARKER) != "object":
        return type(data)((key, restore(item)) for key, item in data.items())
    if data["process"] != os.getpid():
        raise LookupError(f"the Python that made this {data['type']} has ended")
    return kept[data["number"]]


def attribute(owner: Any, name: str) -> List[Any]:
    try:
        return [getattr(owner, name)]
    except AttributeError:
        return []


OPERATORS: Dict[str, Callable[..., Any]] = {
    ".": attribute, "()": lambda function, args, kwargs: function(*args, **kwargs),
    "iter": items_of, "truth": bool, "len": len, "[]": operator.getitem, "in": operator.contains,
    "==": operator.eq, "<": operator.lt, "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": operator.truediv, "//": operator.floordiv, "%": operator.mod, "**": operator.pow,
}  # fmt: skip
