from typing import Any, Dict, Iterable, List, NamedTuple, Optional, Tuple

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


class ArgSpec(NamedTuple):
    args: List[str]
    varargs: Optional[str]
    keywords: Optional[str]
    defaults: Optional[Tuple[Any, ...]]


def get_function_argspec(func: Any) -> ArgSpec:
    import inspect

    parameters = inspect.signature(func).parameters.values()
    named = [each for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]
    rest = {each.kind.name: each.name for each in parameters}
    defaults = tuple(each.default for each in named if each.default is not each.empty)
    return ArgSpec([each.name for each in named], rest.get("VAR_POSITIONAL"), rest.get("VAR_KEYWORD"), defaults or None)
