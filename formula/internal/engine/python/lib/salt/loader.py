"""The tables that a module gets as dunder names, for code that asks for them itself."""

from typing import Any, Dict

from sidecar import data, link, loader


def minion_mods(*_: Any, **__: Any) -> loader.Table:
    return loader.salt


def utils(*_: Any, **__: Any) -> loader.Table:
    return loader.utils


def grains(*_: Any, **__: Any) -> data.View:
    return data.grains


def raw_mod(_opts: Any, name: str, *_: Any, **__: Any) -> Dict[str, Any]:
    """The functions of one of the formula's own modules, under the name of its file."""
    if not link.ask("source", name="_modules/" + name):
        return {}
    return {f"{name}.{key}": function for key, function in loader.load("_modules/" + name).functions.items()}


def render(*_: Any, **__: Any) -> loader.Renderers:
    return loader.Renderers()


def states(*_: Any, **__: Any) -> loader.Table:
    return loader.states


class Matchers:
    """Gives match.compound as "compound_match.match", and so on, for the ID in the opts."""

    def __init__(self, opts: Any) -> None:
        self.opts = opts

    def __getitem__(self, name: str) -> Any:
        kind = name.partition("_match.")[0]
        function = loader.salt["match." + kind]

        def match(tgt: Any, opts: Any = None, minion_id: Any = None, **options: Any) -> Any:
            if kind in ("compound", "glob", "list", "pcre"):
                options["minion_id"] = minion_id or (opts or self.opts)["id"]
            return function(tgt, **options)

        return match


matchers = Matchers
