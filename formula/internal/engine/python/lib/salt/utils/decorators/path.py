"""Decorators that fail a call unless a program is installed."""

import functools
from typing import Any, Callable, Iterable

from salt.exceptions import CommandNotFoundError
from salt.utils import path


def _needs(programs: Iterable[str], message: str) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            if not path.which_bin(programs):
                raise CommandNotFoundError(message)
            return function(*args, **kwargs)

        return checked

    return decorate


def which(exe: str) -> Callable[[Any], Any]:
    return _needs([exe], f"{exe} is not installed")


def which_bin(exes: Iterable[str]) -> Callable[[Any], Any]:
    return _needs(exes, f"none of {', '.join(exes)} is installed")
