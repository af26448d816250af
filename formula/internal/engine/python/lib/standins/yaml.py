"""Stands in for PyYAML, which Salt always has, on a host without it."""

from functools import partial

from salt.utils import yaml as _yaml

YAMLError = _yaml.YAMLError
SafeLoader = FullLoader = Loader = None
safe_load = full_load = load = partial(_yaml.load, plain=True)
safe_dump = dump = partial(_yaml.dump, default_flow_style=False, allow_unicode=False)
