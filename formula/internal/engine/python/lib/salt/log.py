"""Imported for its effect: Salt's own log levels."""

import sidecar.logs  # noqa: F401
