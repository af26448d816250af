from typing import Any

from salt.serializers import DeserializationError, SerializationError
from salt.utils import json

available = True


def deserialize(source: Any, **options: Any) -> Any:
    try:
        return json.loads(source.read() if hasattr(source, "read") else source, **options)
    except ValueError as error:
        raise DeserializationError(error) from None


def serialize(data: Any, **options: Any) -> str:
    try:
        return json.dumps(data, **options)
    except (TypeError, ValueError) as error:
        raise SerializationError(error) from None
