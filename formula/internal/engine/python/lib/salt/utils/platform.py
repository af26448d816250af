"""formula runs on Linux, and never as a proxy minion."""

import os


def is_linux() -> bool:
    return True


def is_windows() -> bool:
    return False


def is_aarch64() -> bool:
    return os.uname().machine == "aarch64"


is_darwin = is_sunos = is_smartos = is_freebsd = is_netbsd = is_openbsd = is_aix = is_junos = is_proxy = is_windows
