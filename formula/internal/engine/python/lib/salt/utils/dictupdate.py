from collections.abc import Mapping
from typing import Any

from sidecar import builtin


def update(dest: Any, upd: Any, recursive_update: bool = True, merge_lists: bool = False) -> Any:
    for key, new in upd.items():
        old = dest.get(key) if recursive_update else None
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            new = update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            new = old + [item for item in new if item not in old]
        dest[key] = new
    return dest


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    return builtin.proxy("modules", "slsutil.merge", True)(obj_a, obj_b, strategy, renderer, merge_lists)


def merge_recurse(obj_a: Any, obj_b: Any, merge_lists: bool = False) -> Any:
    return merge(obj_a, obj_b, "recurse", merge_lists=merge_lists)
