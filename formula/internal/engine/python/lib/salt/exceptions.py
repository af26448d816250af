"""The exceptions that modules raise and catch."""

from typing import Any


class SaltException(Exception):
    def __init__(self, message: Any = "") -> None:
        super().__init__(str(message))
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message: Any = "", info: Any = None) -> None:
        super().__init__(f"{message}\n{info}" if info else message)
        self.error, self.info = str(message), info
        self.strerror_without_changes = self.strerror


class SaltInvocationError(SaltException, TypeError): ...


class CommandNotFoundError(SaltException): ...


class ArgumentValueError(CommandExecutionError): ...


class CheckError(CommandExecutionError): ...


class MinionError(SaltException): ...


class LoaderError(SaltException): ...


class PkgParseError(SaltException): ...


class SaltClientError(SaltException): ...


class SaltConfigurationError(SaltException): ...


class SaltRenderError(SaltException): ...


class SaltTimeoutError(SaltException): ...


class TimedProcTimeoutError(SaltException): ...


class InvalidConfigError(CommandExecutionError): ...


class AuthenticationError(SaltException): ...


class AuthorizationError(SaltException): ...


class SaltCacheError(SaltException): ...


class SaltReqTimeoutError(SaltException): ...


class SaltRunnerError(SaltException): ...


class SaltSystemExit(SystemExit): ...


class TemplateError(SaltException): ...
