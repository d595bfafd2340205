"""One SIGTERM handler for all of a process's workers."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_listeners: list[Callable[[], object]] = []
_displaced: Any = None


@contextmanager
def calling(listener: Callable[[], object]) -> Iterator[None]:
    """Python lets only the main thread handle signals, so on another this does nothing."""
    global _displaced
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    if not _listeners:
        _displaced = signal.signal(signal.SIGTERM, _handle)
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
        if not _listeners and signal.getsignal(signal.SIGTERM) is _handle:
            signal.signal(signal.SIGTERM, _displaced or signal.SIG_DFL)


def _handle(number: int, frame: FrameType | None) -> None:
    for listener in _listeners:
        listener()
    # The application's own handler, such as a web server's, must still hear of it.
    if callable(_displaced):
        _displaced(number, frame)
