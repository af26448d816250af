import os
from typing import Any

from salt.utils.path import which


def booted(context: Any = None) -> bool:
    return os.path.exists("/run/systemd/system")


def offline(context: Any = None) -> bool:
    return not booted() and which("systemctl") is not None
