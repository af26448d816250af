"""YAML through formula's own reader and writer."""

from typing import Any, Optional

from sidecar import link


class YAMLError(Exception):
    """The text is not YAML."""


def load(stream: Any, Loader: Any = None, plain: bool = False) -> Any:
    """Reads as an SLS file is read, or with plain as PyYAML's safe_load does."""
    text = stream.read() if hasattr(stream, "read") else stream
    try:
        return link.ask("yaml_load", text=text.decode() if isinstance(text, bytes) else text, plain=plain)
    except link.Refused as refusal:
        raise YAMLError(str(refusal)) from None


def dump(
    data: Any,
    stream: Any = None,
    *,
    default_flow_style: Optional[bool] = None,
    allow_unicode: bool = True,
    sort_keys: bool = True,
    explicit_start: bool = False,
    indent: Optional[int] = None,
    width: Optional[int] = None,
) -> Any:
    layout = {"flow": default_flow_style, "indent": indent, "width": width, "explicit_start": explicit_start}
    text = link.ask("yaml_dump", value=data, ascii=not allow_unicode, unsorted=not sort_keys, **layout)
    if stream is None:
        return text
    stream.write(text)
    return None


safe_load, safe_dump = load, dump
