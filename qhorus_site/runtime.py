"""What runs beside the requests in each server process."""

import asyncio
import gc
import multiprocessing
import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from django.db import connection

from commitments.live.writer import writer
from messaging.db.outage import outage
from messaging.db.threads import read, write
from messaging.live import follower, upkeep
from messaging.live.wakeups import wakeups
from messaging.sight import Sight
from qhorus_site.operations import sends


@asynccontextmanager
async def serving() -> AsyncIterator[None]:
    await write(upkeep.save, (), True)
    wakeups.open((await read(Sight.of)).seq)
    if threading.current_thread() is threading.main_thread():
        _end_waits_on_signal()
        _stop_with_supervisor()
        # What is loaded by now lives for ever, so the collector need not visit it again.
        gc.freeze()
    writer.observe = sends.observe
    writing = writer.start()
    loops = [follower.follow(), upkeep.keep_up(), *([follower.listen()] if connection.vendor == "postgresql" else [])]
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        yield
    finally:
        wakeups.close()
        writer.stop()
        await writing
        # While the follower still runs, which frees this call if the database has frozen.
        await upkeep.save_presence()
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        outage.end()


def _end_waits_on_signal() -> None:
    """uvicorn lets open requests finish before it tells the application to stop, and a wait may last minutes."""
    loop = asyncio.get_running_loop()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(wakeups.close)
        if callable(uvicorns := handlers[signal.Signals(number)]):
            uvicorns(number, frame)

    for number in handlers:
        signal.signal(number, handle)


def _stop_with_supervisor() -> None:
    """A worker whose supervisor was killed would keep the port from the next one."""
    if supervisor := multiprocessing.parent_process():
        loop = asyncio.get_running_loop()

        def stop() -> None:
            loop.remove_reader(supervisor.sentinel)
            signal.raise_signal(signal.SIGTERM)

        loop.add_reader(supervisor.sentinel, stop)
