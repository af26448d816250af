"""Stands in for six on a host without it: the Python 3 meaning of its commonest names."""

import builtins
import functools
import io
import itertools
import shlex
import sys
from importlib import import_module
from typing import Any, Iterator, List, Optional

from salt.utils.stringutils import to_bytes, to_str

__path__: List[str] = []
PY2, PY3 = False, True
string_types, integer_types, class_types = (str,), (int,), (type,)
text_type, binary_type = str, bytes
StringIO, BytesIO = io.StringIO, io.BytesIO
ensure_str = ensure_text = to_str
ensure_binary, u, wraps, MAXSIZE = to_bytes, str, functools.wraps, sys.maxsize


def b(text: str) -> bytes:
    return text.encode("latin-1")


def iteritems(mapping: Any) -> Iterator[Any]:
    return iter(mapping.items())


def itervalues(mapping: Any) -> Iterator[Any]:
    return iter(mapping.values())


iterkeys = iter


def with_metaclass(metaclass: type, *bases: type) -> Any:
    return metaclass("Base", bases, {})


def add_metaclass(metaclass: type) -> Any:
    return lambda cls: metaclass(cls.__name__, (cls,), {"__module__": cls.__module__})


def raise_from(error: BaseException, cause: Optional[BaseException]) -> None:
    raise error from cause


def reraise(kind: type, error: Optional[BaseException], trace: Any = None) -> None:
    raise (error or kind()).with_traceback(trace)


class _Moves(type(sys)):  # type: ignore[misc]
    modules = (
        ("configparser", "configparser"), ("http_client", "http.client"), ("queue", "queue"), ("cPickle", "pickle"),
        ("urllib_parse", "urllib.parse"), ("urllib_error", "urllib.error"),
    )  # fmt: skip

    def __getattr__(self, name: str) -> Any:
        if name == "urllib":
            import_module("urllib.request")
            return import_module("urllib")
        if name in dict(self.modules):
            return import_module(dict(self.modules)[name])
        raise AttributeError(f"formula does not provide six.moves.{name}")


moves: Any = _Moves("six.moves")
moves.__path__ = []
vars(moves).update({name: getattr(builtins, name) for name in ("range", "map", "filter", "zip", "input")})
vars(moves).update(xrange=range, reduce=functools.reduce, zip_longest=itertools.zip_longest, shlex_quote=shlex.quote)
vars(moves).update(StringIO=io.StringIO, cStringIO=io.StringIO, builtins=builtins)
