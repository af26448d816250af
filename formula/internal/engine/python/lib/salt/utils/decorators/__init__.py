import functools
from importlib import import_module
from typing import Any, Callable

from salt.utils.path import which

memoize = functools.lru_cache(maxsize=None)


def depends(*needs: Any, fallback_function: Any = None) -> Callable[[Any], Any]:
    """Leaves a function out of its module unless each need is true, or names a library or a program that is there."""

    def decorate(function: Any) -> Any:
        if all(_is_met(need) for need in needs):
            return function
        function.__available__ = False
        return fallback_function or function

    return decorate


def _is_met(need: Any) -> bool:
    try:
        return bool(which(need) or import_module(need)) if isinstance(need, str) else bool(need)
    except ImportError:
        return False
