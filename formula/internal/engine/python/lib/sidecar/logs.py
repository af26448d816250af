"""Importing this sends what modules log to formula's log, and adds Salt's own levels."""

import logging
from typing import Any, Callable

from sidecar import link


class Forward(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            link.tell("log", level=record.levelno, text=self.format(record))
        except Exception:
            self.handleError(record)


def logs_at(level: int) -> Callable[..., None]:
    def log(self: logging.Logger, message: object, *args: Any, **kwargs: Any) -> None:
        self.log(level, message, *args, **kwargs)

    return log


for name, number in {"garbage": 1, "trace": 5, "profile": 15}.items():
    logging.addLevelName(number, name.upper())
    setattr(logging.Logger, name, logs_at(number))
logging.root.addHandler(Forward())
logging.root.setLevel(link.ask("log_level"))
