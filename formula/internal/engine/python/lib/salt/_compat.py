"""Where Salt keeps its ipaddress."""

import ipaddress

__all__ = ["ipaddress"]
