"""Jinja, as a module asks for it."""

from typing import Any, Dict

from sidecar import builtin

SLS_ENCODING = "utf-8"
_GIVEN_ANYWAY = ("salt", "grains", "pillar", "opts")


def render_jinja_tmpl(tmplstr: str, context: Dict[str, Any], tmplpath: Any = None) -> Any:
    variables = {key: item for key, item in context.items() if key not in _GIVEN_ANYWAY}
    apply = builtin.proxy("modules", "file.apply_template_on_contents", True)
    return apply(tmplstr, "jinja", variables, {}, context.get("saltenv") or "base")
