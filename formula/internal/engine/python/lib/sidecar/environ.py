"""Keeps os.environ and the run's environment the same, as they are one in Salt."""

import os

from sidecar import TYPE_CHECKING, link

if TYPE_CHECKING:
    from typing import Dict, Optional

shared = dict(os.environ)


def take(changes: Dict[str, Optional[str]]) -> None:
    for key, text in changes.items():
        if text is None:
            os.environ.pop(key, None)
            shared.pop(key, None)
        else:
            os.environ[key] = shared[key] = text


def publish() -> None:
    now, before = dict(os.environ), dict(shared)
    if now != before:
        link.tell("environ", changes={key: now.get(key) for key in {*now, *before} if now.get(key) != before.get(key)})
        shared.clear()
        shared.update(now)
