"""The cmd module, with the quiet functions that grains use because they have no __salt__."""

import sys
from functools import partial

from sidecar import builtin

builtin.fill(sys.modules[__name__], "modules", "cmd")

_run_quiet, _run_all_quiet, _retcode_quiet = (
    partial(builtin.proxy("modules", name, True), output_loglevel="quiet", python_shell=False, ignore_retcode=True)
    for name in ("cmd.run", "cmd.run_all", "cmd.retcode")
)
