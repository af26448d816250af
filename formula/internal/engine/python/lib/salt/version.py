"""The release of Salt that formula stands in for."""

from sidecar import data

__version__ = data.grains.get("saltversion", "3006")
__version_info__ = tuple(data.grains.get("saltversioninfo", [3006]))
