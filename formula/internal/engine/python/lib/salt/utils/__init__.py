"""Helpers. Those named here moved to submodules in 2018, and older formulas still use these spellings."""

from importlib import import_module
from typing import Any, Callable


def _moved(module: str, name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(import_module("salt.utils." + module), name)(*args, **kwargs)


for _module, _names in {
    "args": "clean_kwargs shlex_split",
    "data": "is_true traverse_dict_and_list compare_dicts repack_dictlist is_dictlist",
    "decorators": "memoize",
    "files": "copyfile fopen flopen mkstemp safe_rm rm_rf",
    "functools": "namespaced_function alias_function",
    "hashutils": "get_hash",
    "network": "gen_mac",
    "path": "which which_bin check_or_die",
    "platform": "is_windows is_linux is_darwin is_sunos is_freebsd is_proxy",
    "stringutils": "to_str to_bytes to_unicode",
    "user": "get_user get_uid get_gid get_group_list",
    "versions": "version_cmp warn_until",
}.items():
    globals().update({_name: _moved(_module, _name) for _name in _names.split()})
compare_versions = _moved("versions", "compare")
