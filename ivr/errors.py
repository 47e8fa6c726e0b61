"""The two ways a request can fail. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input was refused, and nothing has changed."""


class NotFoundError(InputError):
    """The request names something that is not there."""


class UnknownCustomerError(NotFoundError):
    def __init__(self, customer: str) -> None:
        super().__init__(f"there is no customer {customer}")


class ConflictError(InputError):
    """The request would overwrite something."""


class ExemptError(ConflictError):
    def __init__(self, customer: str) -> None:
        super().__init__(
            f"customer {customer} has declined consent or cannot use their voice:"
            " end their exemption first"
        )


class LockedError(InputError):
    def __init__(self, customer: str, seconds: int) -> None:
        super().__init__(
            f"customer {customer} is locked out for another {seconds} s,"
            " after too many failures or unanswered challenges"
        )


class FaultError(Exception):
    """The service is at fault. Nobody was accepted."""


@contextmanager
def as_fault() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise FaultError(str(error) or repr(error)) from error
