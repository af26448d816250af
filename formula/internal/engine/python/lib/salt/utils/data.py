from collections.abc import Mapping
from typing import Any, Callable, Dict, List

from sidecar import builtin


def is_true(value: Any = None) -> bool:
    try:
        return float(value) > 0
    except (TypeError, ValueError):
        return value.lower() == "true" if isinstance(value, str) else bool(value)


def traverse_dict_and_list(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    """Each step is a key, an index, or a key of a dict inside a list."""
    for step in key.split(delimiter) if isinstance(key, str) else key if isinstance(key, (list, tuple)) else [key]:
        spellings: List[Any] = [step, int(step)] if str(step).lstrip("-").isdigit() else [step]
        holders = data if isinstance(data, list) else [data]
        found = [holder[name] for holder in holders if isinstance(holder, Mapping) for name in spellings if name in holder]
        if not found and isinstance(data, list) and len(spellings) == 2 and -len(data) <= spellings[1] < len(data):
            found = [data[spellings[1]]]
        if not found:
            return default
        data = found[0]
    return data


traverse_dict = traverse_dict_and_list


def compare_dicts(old: Any = None, new: Any = None) -> Dict[Any, Any]:
    old, new = old or {}, new or {}
    differing = [key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key]]
    return {key: {"old": old.get(key, ""), "new": new.get(key, "")} for key in differing}


def compare_lists(old: Any = None, new: Any = None) -> Dict[str, List[Any]]:
    old, new = old or [], new or []
    sides = {"new": [item for item in new if item not in old], "old": [item for item in old if item not in new]}
    return {side: items for side, items in sides.items() if items}


def is_dictlist(data: Any) -> bool:
    return isinstance(data, list) and all(isinstance(item, dict) and len(item) == 1 for item in data)


def repack_dictlist(data: Any) -> Dict[Any, Any]:
    if isinstance(data, str):
        data = builtin.proxy("modules", "slsutil.deserialize", True)("yaml", data)
    packed: Dict[Any, Any] = {}
    for item in data if isinstance(data, list) else []:
        if isinstance(item, list) or (isinstance(item, dict) and len(item) != 1):
            return {}
        packed.update(item if isinstance(item, dict) else {item: None})
    return packed


def _convert(data: Any, leaf: Callable[[Any], Any]) -> Any:
    if isinstance(data, Mapping):
        return {_convert(key, leaf): _convert(item, leaf) for key, item in data.items()}
    return [_convert(item, leaf) for item in data] if isinstance(data, (list, tuple)) else leaf(data)


def decode(data: Any, encoding: Any = None, errors: str = "strict") -> Any:
    return _convert(data, lambda item: item.decode(encoding or "utf-8", errors) if isinstance(item, bytes) else item)


def encode(data: Any, encoding: Any = None, errors: str = "strict") -> Any:
    return _convert(data, lambda item: item.encode(encoding or "utf-8", errors) if isinstance(item, str) else item)
