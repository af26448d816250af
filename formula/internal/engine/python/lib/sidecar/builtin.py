"""Calls formula's own functions and states, and offers them as salt.modules.* and salt.states.*."""

from importlib.machinery import ModuleSpec
from types import ModuleType

from sidecar import TYPE_CHECKING, environ, link
from sidecar.importer import LOADED, Loader, Partial

if TYPE_CHECKING:
    from typing import Any, Callable, Dict, Optional

# The run's one context. A state may reach it here, through the module of any built-in function.
__context__: Dict[Any, Any] = {}

# Salt's files whose module has another name.
VIRTUAL_NAMES = {
    "cmdmod": "cmd", "aptpkg": "pkg", "yumpkg": "pkg", "useradd": "user", "groupadd": "group", "systemd_service": "service",
    "linux_sysctl": "sysctl", "linux_shadow": "shadow", "ini_manage": "ini", "mod_random": "random", "sysmod": "sys",
    "debconfmod": "debconf", "localemod": "locale", "logmod": "log", "pip_state": "pip",
}  # fmt: skip


def proxy(kind: str, name: str, built_in: bool = False) -> Callable[..., Any]:
    """With built_in, a formula's module of that name is passed over, so that it can call what it overrides."""

    def call(*args: Any, **kwargs: Any) -> Any:
        environ.publish()
        kwargs = {key: item for key, item in kwargs.items() if not key.startswith("__pub_")}
        try:
            reply = link.ask("call", kind=kind, name=name, built_in=built_in, args=list(args), kwargs=kwargs)
        except link.Refused as refusal:
            from salt.exceptions import CommandExecutionError

            raise (TypeError if refusal.code == "arguments" else CommandExecutionError)(str(refusal)) from None
        finally:
            link.current().read.clear()
        environ.take(reply["environ"])
        if "retcode" in reply:
            __context__["retcode"] = reply["retcode"]
        for given, changed in zip([*args, *kwargs.values()], reply["changed"]):
            if changed is not None and isinstance(given, list):
                given[:] = changed
            elif changed is not None and isinstance(given, dict):
                given.clear()
                given.update(changed)
        return reply["return"]

    call.__name__ = call.__qualname__ = name.partition(".")[2]
    return call


def fill(module: ModuleType, kind: str, name: str) -> None:
    for function in link.ask("built_in", kind=kind, module=name):
        setattr(module, function, proxy(kind, f"{name}.{function}", True))
        setattr(module, function + "_", getattr(module, function))  # as in list_ and set_


class Finder:
    """Answers for every part of salt that the library lacks, so that none comes from an installed Salt."""

    def find_spec(self, full: str, *_: object) -> Optional[ModuleSpec]:
        if not full.startswith("salt.") or full.startswith(LOADED):
            return None
        package, _dot, file = full.rpartition(".")
        kind, name = package[len("salt.") :], VIRTUAL_NAMES.get(file, file)
        if kind not in ("modules", "states") or not link.ask("built_in", kind=kind, module=name):
            raise ModuleNotFoundError(f"formula does not provide {full}", name=full)
        return Loader(lambda module: fill(module, kind, name), Partial).spec(full)
