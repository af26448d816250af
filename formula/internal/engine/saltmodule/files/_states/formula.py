# Written by `formula salt-module`, which replaces any change made here.
"""Run SLS files in formula from inside a Salt run."""

from __future__ import annotations

from typing import Any

__salt__: Any
__opts__: Any
__env__: Any


def applied(
    name: str,
    mods: str | list[str] | None = None,
    pillar: dict[str, Any] | None = None,
    pillarenv: str | None = None,
    exclude: Any = None,
) -> Any:
    """Apply the SLS files in mods, or else the one called name, as one state."""
    low = {"state": "formula", "fun": "applied", "name": name, "__env__": str(__env__)}
    args = {"mods": mods, "pillar": pillar, "pillarenv": pillarenv, "exclude": exclude}
    return __salt__["formula.run_state"]({**low, **args}, __opts__["test"])
