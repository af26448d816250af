"""Runs a file or a text through a renderer pipe."""

from typing import Any

from sidecar import builtin

_render = builtin.proxy("modules", "slsutil.renderer", True)


def compile_template(
    template: str, _renderers: Any, default: str, *_lists: Any, input_data: str = "", **variables: Any
) -> Any:
    for key in ("blacklist", "whitelist"):
        variables.pop(key, None)
    variables.update(variables.pop("context", None) or {})
    source = {"string": input_data} if template == ":string:" else {"path": template}
    return _render(default_renderer=default, **source, **variables)


def compile_template_str(template: str, renderers: Any, default: str, *lists: Any) -> Any:
    return compile_template(":string:", renderers, default, *lists, input_data=template)
