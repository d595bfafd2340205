"""The job that every contender does: 200 bytes in, 200 bytes out."""

from collections.abc import Awaitable, Callable

SIZE = 200

# Submits one request and returns the worker's result. The number says which of the concurrent requesters calls.
Lifecycle = Callable[[int, str], Awaitable[str]]


def numbered_request(number: int) -> str:
    """No two requests are alike, so a result that reaches the wrong requester is caught."""
    return str(number).ljust(SIZE, "q")


def answer(request: str) -> str:
    return request[::-1]
