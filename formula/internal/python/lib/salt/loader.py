"""The tables that a module gets as dunder names, for code that asks for them itself."""

from typing import Any

from sidecar import data, loader


def minion_mods(*_: Any, **__: Any) -> loader.Table:
    return loader.salt


def utils(*_: Any, **__: Any) -> loader.Table:
    return loader.utils


def grains(*_: Any, **__: Any) -> data.View:
    return data.grains
