"""The host's addresses, from the network module."""

import os
import socket
from typing import Any, List, Optional

from salt.utils.validate import net
from sidecar import builtin

for _name in ("interfaces", "interface", "interface_ip", "hw_addr", "ip_addrs", "ip_addrs6", "subnets", "subnets6", "calc_net"):
    globals()[_name] = builtin.proxy("modules", "network." + _name, True)
get_fqhostname = builtin.proxy("modules", "network.get_fqdn", True)


def is_ipv4(ip: str) -> bool:
    return net.ipv4_addr(ip) and "/" not in ip


def is_ipv6(ip: str) -> bool:
    return net.ipv6_addr(ip) and "/" not in ip


def is_ip(ip: str) -> bool:
    return is_ipv4(ip) or is_ipv6(ip)


def host_to_ips(host: str) -> Optional[List[str]]:
    try:
        return [str(address[0]) for *_, address in socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)]
    except OSError:
        return None


def gen_mac(prefix: str = "AC:DE:48") -> str:
    return prefix + "".join(f":{byte:02X}" for byte in os.urandom(3))


def in_subnet(cidr: str, addr: Any = None) -> Any:
    if addr is None:
        return builtin.proxy("modules", "network.in_subnet", True)(cidr)
    within = builtin.proxy("modules", "network.ip_in_subnet", True)
    return any(within(each, cidr) for each in ([addr] if isinstance(addr, str) else addr))


def mac2eui64(mac: str, prefix: Optional[str] = None) -> Optional[str]:
    """The interface identifier of a MAC address, or with a prefix its whole IPv6 address."""
    import ipaddress

    digits = "".join(character for character in mac if character not in ".:-").lower()
    identifier = f"{int(digits[:2], 16) ^ 2:02x}{digits[2:6]}fffe{digits[6:]}"
    if prefix is None:
        return ":".join(identifier[start : start + 4] for start in range(0, len(identifier), 4))
    try:
        network = ipaddress.ip_network(prefix, strict=False)
        return f"{network[int(identifier, 16)]}/{network.prefixlen}"
    except (ValueError, IndexError):
        return None
