from typing import Any, Optional


def to_bytes(text: Any, encoding: Optional[str] = None, errors: str = "strict") -> bytes:
    return text.encode(encoding or "utf-8", errors) if isinstance(text, str) else bytes(memoryview(text))


def to_unicode(text: Any, encoding: Optional[str] = None, errors: str = "strict") -> str:
    return text if isinstance(text, str) else str(text, encoding or "utf-8", errors)


to_str = to_unicode


def to_num(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def is_quoted(text: Any) -> str:
    return text[0] if isinstance(text, str) and text[:1] in ("'", '"') and text[0] == text[-1] else ""


def dequote(text: Any) -> Any:
    return text[1:-1] if is_quoted(text) else text
