# Written by `formula salt-module`, which replaces any change made here.
"""The Kubernetes label states that Salt once had, run by formula."""

from __future__ import annotations

from typing import Any

__salt__: Any
__opts__: Any


def _run(fun: str, **args: Any) -> Any:
    args = {key: item for key, item in args.items() if not key.startswith("__")}
    low = {**args, "state": "k8s", "fun": fun}
    return __salt__["formula.run_state"](low, __opts__["test"])


def label_present(name: str, value: Any, **kwargs: Any) -> Any:
    """Give a node a label. Takes node, and apiserver or kubeconfig."""
    return _run("label_present", name=name, value=value, **kwargs)


def label_absent(name: str, **kwargs: Any) -> Any:
    """Remove a label from a node."""
    return _run("label_absent", name=name, **kwargs)


def label_folder_absent(name: str, **kwargs: Any) -> Any:
    """Remove every label with the prefix name from a node."""
    return _run("label_folder_absent", name=name, **kwargs)
