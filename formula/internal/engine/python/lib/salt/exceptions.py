"""The exceptions that modules raise and catch."""

from typing import Any


class SaltException(Exception):
    def __init__(self, message: Any = "", *_: Any, **details: Any) -> None:
        super().__init__(str(message))
        self.message = self.strerror = str(message)
        vars(self).update(details)

    def pack(self) -> Any:
        return {"message": str(self), "args": self.args}


class CommandExecutionError(SaltException):
    def __init__(self, message: Any = "", info: Any = None) -> None:
        super().__init__(f"{message}\n{info}" if info else message)
        self.error, self.info = str(message), info
        self.strerror_without_changes = self.strerror


class SaltInvocationError(SaltException, TypeError): ...


class CommandNotFoundError(SaltException): ...


class SaltRenderError(SaltException): ...


class SaltSystemExit(SystemExit):
    def __init__(self, code: int = 0, msg: Any = None) -> None:
        super().__init__(msg or code)


class MasterExit(SystemExit): ...


class LoggingRuntimeError(RuntimeError): ...


def get_error_message(error: BaseException) -> Any:
    return error.args[0] if error.args else ""


# The others add nothing but a name to their parent, which comes before them here.
_CHILDREN = {
    "SaltException": """AuthenticationError AuthorizationError EauthAuthenticationError
        FileLockError FileserverConfigError GitLockError GitRemoteError InvalidKeyError LoaderError MinionError
        MissingSmb NotImplemented NxosError PkgParseError PublishError SaltCacheError SaltClientError
        SaltClientTimeout SaltCloudException SaltConfigurationError SaltDaemonNotRunning SaltDeserializationError
        SaltMasterError SaltMasterUnresolvableError SaltNoMinionsFound SaltReqTimeoutError
        SaltRunnerError SaltSyndicMasterError SaltTimeoutError SaltValidationError SaltWheelError TemplateError
        TimedProcTimeoutError TimeoutError TokenAuthenticationError UnsupportedAlgorithm""",
    "CommandExecutionError": """ArgumentValueError CheckError CodePageError InvalidConfigError InvalidEntityError
        VMwareSaltError""",
    "SaltCloudException": """SaltCloudConfigError SaltCloudExecutionFailure SaltCloudExecutionTimeout
        SaltCloudNotFound SaltCloudPasswordError SaltCloudSystemExit""",
    "NxosError": "NxosCliError NxosClientError NxosRequestNotSupported",
    "VMwareSaltError": """VMwareApiError VMwareConnectionError VMwareNotFoundError VMwareObjectExistsError
        VMwareObjectNotFoundError VMwareObjectRetrievalError VMwarePowerOnError VMwareRuntimeError VMwareSystemError
        VMwareVmCreationError VMwareVmRegisterError""",
    "VMwareObjectRetrievalError": "VMwareMultipleObjectsError",
    "VMwareApiError": "VMwareFileNotFoundError",
}
for _parent, _names in _CHILDREN.items():
    for _name in _names.split():
        globals()[_name] = type(_name, (globals()[_parent],), {"__module__": __name__})
