"""The minion's configuration."""

from typing import Any, Dict, Optional

from sidecar import data


def minion_config(path: Optional[str] = None, **_: Any) -> Dict[str, Any]:
    if path and path != data.opts.get("conf_file"):
        raise NotImplementedError(f"formula has only the configuration of this run, and cannot load {path}")
    return {key: data.opts[key] for key in data.opts if key not in ("grains", "pillar")}
