"""A2A as tests speak it: plain JSON-RPC for the details, and the official client for the whole."""

import json
import uuid
from contextlib import asynccontextmanager, contextmanager

import httpx
from a2a import types
from a2a.client import ClientConfig, create_client
from a2a.utils.proto_utils import validate_proto_required_fields
from google.protobuf.json_format import ParseDict

from tests.support.site import ok

RESULTS = {"SendMessage": types.SendMessageResponse, "GetTask": types.Task, "CancelTask": types.Task}


def message(*parts, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts or ["Read page 4"]]
    return {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts, **fields}


def conforming(result, shape):
    """The SDK's types, read strictly, stand for the specification."""
    validate_proto_required_fields(ParseDict(result, shape()))
    return result


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def texts(messages):
    return [said["parts"][0]["text"] for said in messages]


def link(task):
    """The task's first commitment, as the REST helpers take it."""
    return {"id": int(task["id"])}


class Remote:
    """The A2A agent at `/a2a/{target}`, as one caller sees it."""

    def __init__(self, caller, target):
        self.http, self.path = caller.site.http, f"/a2a/{target}"
        self.headers = {"Authorization": f"Bearer {caller.key}", "A2A-Version": "1.0"}

    def post(self, body, **headers):
        content = body if isinstance(body, str) else json.dumps(body)
        return self.http.post(self.path, content=content, headers=self.headers | headers)

    def attempt(self, method, **params):
        return self.post({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})

    def call(self, method, **params):
        answer = ok(self.attempt(method, **params))
        assert answer.keys() == {"jsonrpc", "id", "result"}, answer
        return conforming(answer["result"], RESULTS[method]) if method in RESULTS else answer["result"]

    def error(self, method, **params):
        answer = ok(self.attempt(method, **params))
        assert answer["id"] == 7
        assert all("@type" in detail for detail in answer["error"]["data"])
        return answer["error"]

    def send(self, *parts, **fields):
        """Returns the task at once."""
        sent = self.call("SendMessage", message=message(*parts, **fields), configuration={"returnImmediately": True})
        return sent["task"]

    def get(self, task, **params):
        return self.call("GetTask", id=task["id"], **params)

    def list(self, **params):
        page = self.call("ListTasks", **params)
        for task in page["tasks"]:
            conforming(task, types.Task)
        return page

    @contextmanager
    def stream(self, method, **params):
        """Yields an iterator over the events: each a result, or an answer that holds an error."""
        body = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
        with self.http.stream("POST", self.path, json=body, headers=self.headers) as response:
            assert response.headers["content-type"] == "text/event-stream", response.read()
            answers = (json.loads(line[5:]) for line in response.iter_lines() if line.startswith("data:"))
            yield (a if "error" in a else conforming(a["result"], types.StreamResponse) for a in answers)


@asynccontextmanager
async def official_client(caller, target, **config):
    headers = {"Authorization": f"Bearer {caller.key}"}
    async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http:
        yield await create_client(f"{caller.site.url}/a2a/{target}", ClientConfig(httpx_client=http, **config))
