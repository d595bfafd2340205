"""The SDK's own client, with the worker on plain REST."""

import asyncio
import uuid

import pytest
from a2a import types
from a2a.types import Part, TaskState
from a2a.utils import errors
from google.protobuf.struct_pb2 import Value

from tests.support.a2a import official_client


def request(*parts, **fields):
    message = types.Message(message_id=str(uuid.uuid4()), role=types.Role.ROLE_USER, parts=parts, **fields)
    return types.SendMessageRequest(message=message)


async def send(client, *parts, **fields):
    return [event async for event in client.send_message(request(*parts, **fields))]


def echo(worker):
    [job] = worker.claim(wait=30)
    worker.reply("DONE", job["commitment"], job["request"]["content"], data=job["request"]["data"])


def test_a_blocking_send_gets_text_data_and_files_back(site, planner, engineer):
    parts = [
        Part(text="Read these"),
        Part(data=Value(struct_value={"page": 4})),
        Part(raw=b"\x00\xff\xfe scan", filename="scan.png", media_type="image/png"),
        Part(url="https://files.example/claim.pdf", metadata={"pages": 12}),
    ]

    async def story():
        async with official_client(planner, "capability:ocr", streaming=False) as client:
            return await send(client, *parts)

    site.later(echo, engineer)
    [answer] = asyncio.run(story())
    assert answer.task.status.state == TaskState.TASK_STATE_COMPLETED
    assert list(answer.task.artifacts[0].parts) == list(answer.task.history[0].parts) == parts


def test_a_stream_stops_for_a_question_and_the_answer_resumes_it(site, planner, engineer):
    def work():
        [job] = engineer.claim(wait=30)
        answer = engineer.outcome(engineer.query(commitment_id=job["commitment"]["id"]), wait=30)["reply"]
        engineer.reply("DONE", job["commitment"], f"Read page {answer['content']}")

    async def story():
        async with official_client(planner, "engineer") as client:
            asked = await send(client, Part(text="Read the page"))
            return asked, await send(client, Part(text="4"), task_id=asked[0].task.id)

    site.later(work)
    (task, working, question), (resumed, artifact, done) = asyncio.run(story())
    assert task.task.status.state == TaskState.TASK_STATE_SUBMITTED
    assert working.status_update.status.state == resumed.task.status.state == TaskState.TASK_STATE_WORKING
    assert question.status_update.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
    assert question.status_update.status.message.parts[0].text == "Which page?"
    assert artifact.artifact_update.artifact.parts[0].text == "Read page 4"
    assert done.status_update.status.state == TaskState.TASK_STATE_COMPLETED


def test_a_task_is_started_read_listed_watched_and_cancelled(planner, engineer):
    async def story():
        async with official_client(planner, "engineer", streaming=False, polling=True) as client:
            [first], [second] = [await send(client, Part(text=text), context_id="scan") for text in "ab"]
        async with official_client(planner, "engineer") as client:
            id = first.task.id
            assert await client.get_task(types.GetTaskRequest(id=id)) == first.task

            page = await client.list_tasks(types.ListTasksRequest(context_id="scan", page_size=1))
            rest = await client.list_tasks(types.ListTasksRequest(page_token=page.next_page_token))
            assert [task.id for task in (*page.tasks, *rest.tasks)] == [second.task.id, id]

            events = client.subscribe(types.SubscribeToTaskRequest(id=id))
            assert (await anext(events)).task == first.task
            cancelled = await client.cancel_task(types.CancelTaskRequest(id=id))
            assert cancelled.status.state == TaskState.TASK_STATE_CANCELED
            assert [event.status_update.status async for event in events] == [cancelled.status]

            with pytest.raises(errors.TaskNotCancelableError):
                await client.cancel_task(types.CancelTaskRequest(id=id))
            with pytest.raises(errors.UnsupportedOperationError):
                await send(client, Part(text="And page 5"), task_id=id)
            with pytest.raises(errors.TaskNotFoundError):
                await client.get_task(types.GetTaskRequest(id="no-such-task"))
            with pytest.raises(errors.PushNotificationNotSupportedError):
                config = types.TaskPushNotificationConfig(task_id=id, url="https://hooks.example/")
                await client.create_task_push_notification_config(config)

    asyncio.run(story())


def test_a_task_survives_kill_9_and_a_handoff(deployment):
    served = deployment.serve()
    planner, engineer, reviewer = map(served.enrol, ["planner", "engineer", "reviewer"])
    command = request(Part(text="Read page 4"))

    async def send_command(**config):
        async with official_client(planner, "engineer", streaming=False, **config) as client:
            return (await anext(client.send_message(command))).task

    started = asyncio.run(send_command(polling=True))
    engineer.reply("HANDOFF", {"id": int(started.id)}, target="reviewer")
    served.kill()
    deployment.serve(port=served.port)
    served.later(echo, reviewer)
    task = asyncio.run(send_command())
    assert (task.id, task.status.state) == (started.id, TaskState.TASK_STATE_COMPLETED)
    assert list(task.metadata["obligors"]) == ["engineer", "reviewer"]
