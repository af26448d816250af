"""__grains__, __pillar__, __opts__ and __low__: views of formula's data, read a key at a time."""

from collections.abc import MutableMapping

from sidecar import TYPE_CHECKING, link

if TYPE_CHECKING:
    from typing import Any, Dict, Iterator, Optional


class View(MutableMapping):  # type: ignore[type-arg]
    """Some grains cost a process or a DNS query, so nothing is fetched until it is read."""

    def __init__(self, name: str, defaults: Optional[Dict[Any, Any]] = None) -> None:
        self.name, self.defaults = name, defaults or {}

    def __getitem__(self, key: Any) -> Any:
        call, slot = link.current(), (self.name, key)
        if slot == ("opts", "test"):
            return call.test
        if slot not in call.read:
            call.read[slot] = link.ask("get", data=self.name, key=key)
        return call.read[slot][0] if call.read[slot] else self.defaults[key]

    def __setitem__(self, key: Any, item: Any) -> None:
        call = link.current()
        if (self.name, key) == ("opts", "test"):
            call.test = bool(item)
        else:
            link.ask("set", data=self.name, key=key, value=item)
            call.read[self.name, key] = [item]

    def __delitem__(self, key: Any) -> None:
        link.ask("set", data=self.name, key=key)
        link.current().read[self.name, key] = []

    def __iter__(self) -> Iterator[Any]:
        return iter({**self.defaults, **dict.fromkeys(link.ask("keys", data=self.name))})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(self.copy())

    def __deepcopy__(self, memo: Dict[int, Any]) -> Dict[Any, Any]:
        from copy import deepcopy

        return deepcopy(self.copy(), memo)

    def copy(self) -> Dict[Any, Any]:
        return dict(self)

    __copy__ = value = copy


grains, pillar, opts, low = View("grains"), View("pillar"), View("opts"), View("low")
