"""a2a-sdk on PostgreSQL: a blocking SendMessage, run inside the server. No separate worker, no authentication."""

import os
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
import uvloop
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import DatabaseTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, Part
from sqlalchemy import make_url
from sqlalchemy.ext.asyncio import create_async_engine
from starlette.applications import Starlette

from benchmarks import json_http, postgres
from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import HOST, BenchmarkError, Rig, free_port

CONNECTIONS_PER_PROCESS = 16


class Answerer(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message is not None
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        # As an artifact the result would cost a fourth save, so it goes in the final status.
        await updater.complete(updater.new_agent_message([Part(text=answer(context.get_user_input()))]))

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError("the benchmark cancels nothing")


async def serve(database_url: str, port: int) -> None:
    url = make_url(database_url).set(drivername="postgresql+asyncpg")
    store = DatabaseTaskStore(create_async_engine(url, pool_size=CONNECTIONS_PER_PROCESS, max_overflow=0))
    await store.initialize()
    card = AgentCard(name="bench", description="bench", version="1", capabilities=AgentCapabilities(streaming=True))
    app = Starlette(routes=create_jsonrpc_routes(DefaultRequestHandler(Answerer(), store, card), "/"))
    config = uvicorn.Config(app, host=HOST, port=port, http="httptools", log_level="warning", access_log=False)
    await uvicorn.Server(config).serve()


@asynccontextmanager
async def start(rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    environment = {"BENCH_STORE": postgres.scratch_database(rig), "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false"}
    urls = []
    for _ in range(1 if in_flight == 1 else 2):
        port = free_port()
        rig.spawn_module("server", __name__, BENCH_PORT=str(port), **environment)
        await rig.wait_for_port(port)  # one at a time, or they race to create the table
        urls.append(f"http://{HOST}:{port}/")

    async with json_http.connect({"A2A-Version": "1.0"}) as http:

        async def lifecycle(requester: int, request: str) -> str:
            message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": request}]}
            call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
            match await json_http.post(http, urls[requester % len(urls)], call):
                case {"result": {"task": {"status": {"state": "TASK_STATE_COMPLETED", "message": reply}}}}:
                    return str(reply["parts"][0]["text"])
                case other:
                    raise BenchmarkError(f"the task was not completed: {other}")

        yield lifecycle


SETUPS = {"postgres": Setup(start, postgres.missing, ("a2a-sdk", "sqlalchemy", "asyncpg", "uvicorn"))}

if __name__ == "__main__":
    uvloop.run(serve(os.environ["BENCH_STORE"], int(os.environ["BENCH_PORT"])))
