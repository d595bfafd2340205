"""What runs beside the requests in each server process."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from django.db import connection

from commitments.live.writer import writer
from messaging.db.threads import read, write
from messaging.live import follower, upkeep
from messaging.live.wakeups import wakeups
from messaging.sight import Sight


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    await write(upkeep.save, (), True)
    wakeups.open((await read(Sight.of)).seq)
    _end_waits_on_signal()
    writing = writer.start()
    loops = [follower.follow(), upkeep.keep_up(), *([follower.listen()] if connection.vendor == "postgresql" else [])]
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
    finally:
        wakeups.close()
        writer.stop()
        await writing
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await upkeep.save_presence()


def _end_waits_on_signal() -> None:
    """uvicorn lets open requests finish before it tells the application to stop, and a wait may last minutes."""
    if threading.current_thread() is not threading.main_thread():
        return
    loop = asyncio.get_running_loop()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(wakeups.close)
        if callable(uvicorns := handlers[signal.Signals(number)]):
            uvicorns(number, frame)

    for number in handlers:
        signal.signal(number, handle)
