"""Keeps a result small enough for a model's context."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import asdict

from qhorus_site.mcp.excerpts import Cut
from qhorus_site.wire import outputs

T = TypeVar("T")
# Still under the limit of 30,000 characters once a client has laid the JSON out with spaces.
ROOM = 27_000
# The least that a page shows of a message that is too long to show whole.
PREVIEW_CHARS = 1000


def noted(result: Struct, note: str | None, **more: Any) -> Any:
    """The result, led by what the model should do about it."""
    if not note and not more:
        return result
    fields = {"note": note or UNSET, **more, **asdict(result)}
    return {name: value for name, value in fields.items() if value is not UNSET}


def one(show: Callable[[Cut], Any]) -> str:
    """As much of its messages as there is room for."""
    if len(whole := _text(show(Cut(ROOM)))) <= ROOM:
        return whole
    return _text(show(Cut(_most(ROOM, lambda chars: show(Cut(chars))))))


def page(items: Sequence[T], show: Callable[[Sequence[T], Cut], Any], keep_all: bool = False) -> str:
    """The leading items that fit whole, or the start of each if the first does not. `show` says where the rest are.

    With `keep_all`, an item is left out only when there is no room for it even with no text.
    """
    if len(items) < 2:
        return one(lambda cut: show(items, cut))

    def count(chars: int) -> int:
        return _most(len(items), lambda count: show(items[:count], Cut(chars)))

    fitting = count(0) if keep_all else count(ROOM) or count(PREVIEW_CHARS)
    shown = items[: fitting or 1]
    return one(lambda cut: show(shown, cut))


def _most(highest: int, show: Callable[[int], Any]) -> int:
    """The largest number up to `highest` whose result fits, or 0."""

    def too_long(number: int) -> bool:
        return len(_text(show(number))) > ROOM

    return bisect_left(range(1, highest), True, key=too_long) if too_long(highest) else highest


def _text(result: Any) -> str:
    return outputs.encode(result).decode()
