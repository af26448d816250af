"""The standard library's JSON, which here writes accents as they are."""

import json
from functools import partial
from json import load, loads

__all__ = ["dump", "dumps", "load", "loads"]

dump, dumps = partial(json.dump, ensure_ascii=False), partial(json.dumps, ensure_ascii=False)
