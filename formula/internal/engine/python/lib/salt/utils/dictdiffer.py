"""How two dicts differ."""

from collections.abc import Mapping
from typing import Any, Dict, Set


class DictDiffer:
    """Each method returns keys of the top level."""

    def __init__(self, current_dict: Any, past_dict: Any) -> None:
        self.current_dict, self.past_dict = current_dict, past_dict

    def added(self) -> Set[Any]:
        return {key for key in self.current_dict if key not in self.past_dict}

    def removed(self) -> Set[Any]:
        return {key for key in self.past_dict if key not in self.current_dict}

    def unchanged(self) -> Set[Any]:
        return {key for key, item in self.past_dict.items() if key in self.current_dict and self.current_dict[key] == item}

    def changed(self) -> Set[Any]:
        return set(self.past_dict) - self.removed() - self.unchanged()


diff = DictDiffer


def deep_diff(old: Any, new: Any, ignore: Any = None) -> Dict[str, Any]:
    """Under old and new, what only that side has, at any depth."""
    sides = {"old": _only_in(old, new, ignore or ()), "new": _only_in(new, old, ignore or ())}
    return {side: own for side, own in sides.items() if own}


def _only_in(one: Any, other: Any, ignore: Any) -> Dict[Any, Any]:
    own = {}
    for key in (key for key in one if key not in ignore):
        mine, theirs = one[key], other.get(key)
        if isinstance(mine, Mapping) and isinstance(theirs, Mapping):
            mine, theirs = _only_in(mine, theirs, ignore), _only_in(theirs, mine, ignore)
        if key not in other or mine != theirs:
            own[key] = mine
    return own
