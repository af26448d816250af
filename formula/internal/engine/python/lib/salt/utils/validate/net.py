"""An address may have a prefix length, which may not be 0."""

import ipaddress
import re
from typing import Any


def _version(text: Any) -> int:
    if not isinstance(text, str) or not re.fullmatch(r"[^/%]+(/0*[1-9]\d*)?", text):
        return 0
    try:
        return ipaddress.ip_interface(text).version
    except ValueError:
        return 0


def ipv4_addr(addr: Any) -> bool:
    return _version(addr) == 4


def ipv6_addr(addr: Any) -> bool:
    return _version(addr) == 6


def ip_addr(addr: Any) -> bool:
    return _version(addr) != 0


def mac(addr: str) -> bool:
    return re.fullmatch(r"(?i)[0-9a-f]{1,2}([-:.])[0-9a-f]{1,2}(\1[0-9a-f]{1,2}){4}", addr) is not None
