from typing import Any

from salt.serializers import DeserializationError
from salt.utils import yaml

available = True


def deserialize(source: Any, **_: Any) -> Any:
    try:
        return yaml.load(source, plain=True)
    except yaml.YAMLError as error:
        raise DeserializationError(error) from None


def serialize(data: Any, **options: Any) -> str:
    text = str(yaml.safe_dump(data, **{"allow_unicode": False, **options}))
    return text[: -len("\n...\n")] if text.endswith("\n...\n") else text[:-1]
