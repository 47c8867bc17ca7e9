"""The daemon's status codes as exceptions."""

from grpc import StatusCode


class FettleError(Exception):
    """A call failed. The text is the daemon's own, and names the cause."""

    code: StatusCode = StatusCode.UNKNOWN


class InvalidArgumentError(FettleError, ValueError):
    """The input was refused."""

    code = StatusCode.INVALID_ARGUMENT


class NotFoundError(FettleError, LookupError):
    """Nothing has that name."""

    code = StatusCode.NOT_FOUND


class AlreadyExistsError(FettleError):
    """The id was used before, with other content."""

    code = StatusCode.ALREADY_EXISTS


class FailedPreconditionError(FettleError):
    """Something else must change first, such as a policy that is still in use."""

    code = StatusCode.FAILED_PRECONDITION


class ResourceExhaustedError(FettleError):
    """The daemon is overloaded, or out of memory or disk."""

    code = StatusCode.RESOURCE_EXHAUSTED


class CancelledError(FettleError):
    """The job was cancelled before it had a result."""

    code = StatusCode.CANCELLED


class UnauthenticatedError(FettleError):
    """The token or the certificate is missing or unknown."""

    code = StatusCode.UNAUTHENTICATED


class PermissionDeniedError(FettleError):
    """The caller's role does not allow the call."""

    code = StatusCode.PERMISSION_DENIED


class UnavailableError(FettleError, ConnectionError):
    """No attempt reached the daemon. A write may have been made, and is safe to repeat."""

    code = StatusCode.UNAVAILABLE


class DeadlineExceededError(FettleError, TimeoutError):
    """No reply came in time. A write may have been made, and is safe to repeat."""

    code = StatusCode.DEADLINE_EXCEEDED


_BY_CODE = {kind.code: kind for kind in FettleError.__subclasses__()}
_BY_NUMBER = {code.value[0]: code for code in StatusCode}


def error_for(code: StatusCode | int, message: str) -> FettleError:
    if isinstance(code, int):
        code = _BY_NUMBER.get(code, StatusCode.UNKNOWN)
    error = _BY_CODE.get(code, FettleError)(message)
    error.code = code
    return error
