"""salt:// addresses."""

from typing import Iterable, Optional, Tuple
from urllib.parse import urlparse


def create(path: str, saltenv: Optional[str] = None) -> str:
    return "salt://" + path.lstrip("/") + (f"?saltenv={saltenv}" if saltenv else "")


def parse(url: str) -> Tuple[str, Optional[str]]:
    if not url.startswith("salt://"):
        return url, None
    path, _, saltenv = url[len("salt://") :].partition("?saltenv=")
    return path, saltenv or None


def validate(url: str, protos: Iterable[str]) -> bool:
    return urlparse(url).scheme in protos
