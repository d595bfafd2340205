"""What the client raises."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from qhorus_client.models import Commitment, Outcome


class QhorusError(Exception):
    """`code` is stable, and `detail` says how to fix the call."""

    code = "error"
    # The HTTP status, if the server answered.
    status: int | None = None
    retry_after: float = 0
    # The commitments that an ambiguous reference may mean, and those that were not found.
    candidates: Sequence[int] = ()
    missing: Sequence[int] = ()
    # When `fan_out` raises, the requests that it did store.
    stored: Sequence[int] = ()

    @property
    def detail(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        return self.detail


class Invalid(QhorusError):
    code = "invalid"


class UnknownTarget(Invalid):
    code = "unknown_target"


class NotAuthenticated(QhorusError):
    code = "not_authenticated"


class Forbidden(QhorusError):
    code = "forbidden"


class NotFound(QhorusError):
    code = "not_found"


class Conflict(QhorusError):
    """The call is well formed, but does not fit how things stand. `code` says why."""


class TooLarge(QhorusError):
    code = "too_large"


class ServerError(QhorusError):
    """The server failed, or what answered is not Qhorus."""

    code = "internal"


class TryLater(QhorusError):
    """The client retries these, and raises one only once `retry_for` has passed."""


class RateLimited(TryLater):
    code = "rate_limited"


class Unavailable(TryLater):
    """A send that ends in this may have been stored. Its own `idempotency_key` makes it safe to repeat."""

    code = "unavailable"


class ClientClosed(QhorusError):
    code = "client_closed"

    def __init__(self, detail: str = "This client has been closed.") -> None:
        super().__init__(detail)


class NotFulfilled(QhorusError):
    code = "not_fulfilled"

    def __init__(self, detail: str, outcome: "Outcome") -> None:
        super().__init__(detail, outcome)
        self.outcome = outcome


class JobClosed(QhorusError):
    """The job is no longer this worker's. Let it leave the function: the loop then sends nothing."""

    code = "job_closed"

    def __init__(self, detail: str, commitment: "Commitment") -> None:
        super().__init__(detail, commitment)
        self.commitment = commitment


BY_STATUS: dict[int, type[QhorusError]] = {
    400: Invalid,
    401: NotAuthenticated,
    403: Forbidden,
    404: NotFound,
    405: Invalid,
    409: Conflict,
    413: TooLarge,
    429: RateLimited,
    # A proxy answers 502 or 504 while the server behind it restarts.
    502: Unavailable,
    503: Unavailable,
    504: Unavailable,
}


class Problem(Struct):
    """A refusal, as the server states it."""

    status: int
    detail: str
    code: str | None = None
    retry_after: float = 0
    candidates: list[int] = []
    missing: list[int] = []

    def error(self) -> QhorusError:
        kind = UnknownTarget if self.code == UnknownTarget.code else BY_STATUS.get(self.status, ServerError)
        error = kind(self.detail)
        error.code, error.status, error.retry_after = self.code or kind.code, self.status, self.retry_after
        error.candidates, error.missing = self.candidates, self.missing
        return error
