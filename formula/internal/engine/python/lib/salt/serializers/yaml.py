from collections.abc import Mapping
from typing import Any

from salt.serializers import DeserializationError
from salt.utils import yaml

available = True


def deserialize(source: Any, **_: Any) -> Any:
    try:
        return yaml.load(source, plain=True)
    except yaml.YAMLError as error:
        raise DeserializationError(error) from None


def _plain(data: Any) -> Any:
    """Pillar and SLS files give ordered mappings, whose keys this serializer sorts too."""
    if isinstance(data, Mapping):
        return {key: _plain(item) for key, item in data.items()}
    return [_plain(item) for item in data] if isinstance(data, list) else data


def serialize(data: Any, **options: Any) -> str:
    text = str(yaml.safe_dump(_plain(data), **{"allow_unicode": False, **options}))
    return text[: -len("\n...\n")] if text.endswith("\n...\n") else text[:-1]
