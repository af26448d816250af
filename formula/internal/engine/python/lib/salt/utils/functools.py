"""Copies of a function, for another module or under another name."""

from types import FunctionType
from typing import Any, Dict, Optional


def namespaced_function(function: Any, global_dict: Dict[str, Any], *_: Any, **__: Any) -> Any:
    """The copy belongs to the module of global_dict, and sees its names."""
    if function.__code__.co_filename.startswith("<formula>"):  # one of formula's, which needs only its own
        return _wrapped(function, function.__name__, global_dict["__name__"])
    for name, item in function.__globals__.items():
        if not name.startswith("__"):
            global_dict.setdefault(name, item)
    copy = FunctionType(function.__code__, global_dict, function.__name__, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def alias_function(fun: Any, name: str, doc: Optional[str] = None) -> Any:
    alias = _wrapped(fun, name, fun.__module__)
    alias.__doc__, alias.__wrapped__ = doc or fun.__doc__, fun
    return alias


def _wrapped(function: Any, name: str, module: str) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    call.__name__, call.__module__ = name, module
    return call
