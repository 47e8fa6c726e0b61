"""The two ways a request can fail. Each message is one line that names the cause."""


class InputError(ValueError):
    """The input was refused, and nothing has changed."""


class NotFoundError(InputError):
    """The request names something that is not there."""


class UnknownCustomerError(NotFoundError):
    def __init__(self, customer: str) -> None:
        super().__init__(f"there is no customer {customer}")


class ConflictError(InputError):
    """The request would overwrite something."""


class FaultError(Exception):
    """The service is at fault. Nobody was accepted."""
