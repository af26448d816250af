import re
from functools import total_ordering
from typing import Any


@total_ordering
class LooseVersion:
    """Compares runs of digits as numbers, and all else as text that sorts below a number."""

    def __init__(self, vstring: Any) -> None:
        self.vstring = str(vstring)
        self.version = [int(part) if part.isdigit() else part for part in re.findall(r"\d+|[a-z]+|[^\da-z.]+", self.vstring)]
        self._key = [(isinstance(part, int), part) for part in self.version]

    def __eq__(self, other: object) -> bool:
        return self._key == LooseVersion(other)._key

    def __lt__(self, other: object) -> bool:
        return self._key < LooseVersion(other)._key

    def __hash__(self) -> int:
        return hash(tuple(self._key))

    def __str__(self) -> str:
        return self.vstring


def version_cmp(pkg1: Any, pkg2: Any, ignore_epoch: bool = False) -> int:
    first, second = (LooseVersion(str(each).split(":", 1)[-1] if ignore_epoch else each) for each in (pkg1, pkg2))
    return (second < first) - (first < second)


def compare(ver1: Any = "", oper: str = "==", ver2: Any = "", cmp_func: Any = None, ignore_epoch: bool = False) -> bool:
    order = (cmp_func or version_cmp)(ver1, ver2, ignore_epoch=ignore_epoch)
    return order in {"<": [-1], "<=": [-1, 0], "==": [0], "!=": [-1, 1], ">=": [0, 1], ">": [1]}.get(oper, [])


def warn_until(version: Any, message: str, *_: Any, **__: Any) -> None:
    import warnings

    warnings.warn(message.replace("{version}", str(version)), DeprecationWarning, stacklevel=2)
