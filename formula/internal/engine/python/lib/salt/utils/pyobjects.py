"""What a #!pyobjects file may import by name."""

from sidecar.pyobjects import DuplicateState, InvalidFunction, Map, StateException

__all__ = ["DuplicateState", "InvalidFunction", "Map", "StateException"]
