from typing import Any, Dict, Iterable

from salt.exceptions import SaltInvocationError


def clean_kwargs(**kwargs: Any) -> Dict[str, Any]:
    return {key: item for key, item in kwargs.items() if not key.startswith("__")}


def invalid_kwargs(names: Iterable[str], raise_exc: bool = True) -> str:
    message = "The following keyword arguments are not valid: " + ", ".join(names)
    if raise_exc:
        raise SaltInvocationError(message)
    return message


def shlex_split(line: Any, **options: Any) -> Any:
    import shlex

    return shlex.split(line, **options) if isinstance(line, str) else line


def split_input(given: Any) -> Any:
    return given if isinstance(given, list) else [part.strip() for part in str(given).split(",")]
