"""Calls on this minion. There is no master to publish through."""

from typing import Any

from sidecar import loader


class Caller:
    def __init__(self, *_: Any, **__: Any) -> None:
        self.functions = loader.salt
        self.sminion = self

    def cmd(self, fun: str, *args: Any, **kwargs: Any) -> Any:
        return self.functions[fun](*args, **kwargs)

    function = cmd
