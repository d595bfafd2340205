"""Qhorus over A2A: the a2a-sdk contender's blocking SendMessage, done by a separate worker on plain REST."""

import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from benchmarks import json_http
from benchmarks.contenders.qhorus_rest import work
from benchmarks.exchange import CAPABILITY, workers
from benchmarks.job import Lifecycle
from benchmarks.registry import Setup
from benchmarks.rig import BenchmarkError, Rig
from benchmarks.site import Database, connect_as, start_site


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site = await start_site(rig, database)
    url, key = f"{site.url}/a2a/capability:{CAPABILITY}", await site.enrol("requester")
    async with (
        json_http.connect({"Authorization": f"Bearer {key}", "A2A-Version": "1.0"}) as requester,
        connect_as(await site.enrol("worker", [CAPABILITY])) as worker,
        workers(in_flight, lambda: work(worker, f"{site.url}/api/v1")),
    ):

        async def lifecycle(_: int, request: str) -> str:
            message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": request}]}
            call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
            match await json_http.post(requester, url, call):
                case {"result": {"task": {"status": {"state": "TASK_STATE_COMPLETED"}, "artifacts": [result]}}}:
                    return str(result["parts"][0]["text"])
                case other:
                    raise BenchmarkError(f"the task was not completed: {other}")

        yield lifecycle


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("django", "a2a-sdk", "uvicorn"))
    for database in Database
}
