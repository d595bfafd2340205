import pytest
from a2a import types

from tests.support.a2a import Remote, conforming, message
from tests.support.site import ok, refused

CARD = "/.well-known/agent-card.json"
LIST = {"jsonrpc": "2.0", "id": "a", "method": "ListTasks"}


def card(caller, target, **headers):
    return caller.site.http.get(f"/a2a/{target}{CARD}", headers={"Authorization": f"Bearer {caller.key}", **headers})


def test_the_public_card_names_nobody(site, engineer):
    answer = site.http.get(CARD)
    assert conforming(ok(answer), types.AgentCard)["supportedInterfaces"][0]["url"] == f"{site.url}/a2a/"
    assert "engineer" not in answer.text and "ocr" not in answer.text


@pytest.mark.parametrize(
    ("target", "name", "skill"),
    [("Engineer", "engineer", "ocr"), ("capability:OCR", "capability:ocr", "ocr"), ("staff", "staff", "general")],
)
def test_every_target_has_a_card(site, planner, engineer, target, name, skill):
    answer = card(planner, target)
    shown = conforming(ok(answer), types.AgentCard)
    assert (shown["name"], [each["id"] for each in shown["skills"]]) == (name, [skill])
    assert shown["capabilities"] == {"streaming": True, "pushNotifications": False}
    assert shown["supportedInterfaces"] == [
        {"url": f"{site.url}/a2a/{name}", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    ]
    assert card(planner, target, **{"If-None-Match": answer.headers["etag"]}).status_code == 304


def test_cards_and_calls_need_a_key_whether_or_not_the_agent_exists(site, engineer):
    for target in ("engineer", "nobody", "no body"):
        refused(site.http.get(f"/a2a/{target}{CARD}"), 401, "not_authenticated")
        refused(site.http.post(f"/a2a/{target}", json=LIST), 401, "not_authenticated")


def test_an_unknown_or_disabled_agent_has_no_card_and_takes_no_task(root, planner, engineer):
    assert "Did you mean 'engineer'?" in refused(card(planner, "enginer"), 404, "not_found")
    assert "Did you mean 'engineer'?" in Remote(planner, "enginer").error("SendMessage", message=message())["message"]
    ok(root.patch("/agents/engineer", disabled=True))
    refused(card(planner, "engineer"), 404, "not_found")
    assert "disabled" in Remote(planner, "engineer").error("SendMessage", message=message())["message"]


@pytest.mark.parametrize(
    ("version", "code"), [("1.0", None), ("1.0.3", None), ("", -32009), ("0.3", -32009), ("1.1", -32009)]
)
def test_version_negotiation(remote, version, code):
    assert ok(remote.post(LIST, **{"A2A-Version": version})).get("error", {}).get("code") == code
    remote.path += f"/?A2A-Version={version}"
    assert ok(remote.post(LIST, **{"A2A-Version": ""})).get("error", {}).get("code") == code


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", -32700),
        ([LIST], -32600),
        (LIST | {"jsonrpc": "1.0"}, -32600),
        ({"jsonrpc": "2.0", "id": "a"}, -32600),
        (LIST | {"method": "tasks/list"}, -32601),
        (LIST | {"params": [1]}, -32602),
        (LIST | {"method": "GetTask"}, -32602),
        (LIST | {"method": "GetTask", "params": {"id": "9" * 30}}, -32001),
        (LIST | {"method": "GetExtendedAgentCard"}, -32004),
        (LIST | {"method": "CreateTaskPushNotificationConfig"}, -32003),
        (LIST | {"method": "GetTaskPushNotificationConfig"}, -32003),
        (LIST | {"method": "ListTaskPushNotificationConfigs"}, -32003),
        (LIST | {"method": "DeleteTaskPushNotificationConfig"}, -32003),
    ],
    ids=lambda value: ascii(value)[-40:],
)
def test_error_codes(remote, body, code):
    answer = ok(remote.post(body))
    assert (answer["error"]["code"], answer["id"]) == (code, "a" if isinstance(body, dict) else None)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"messageId": ""}, "message_id"),
        ({"messageId": "m" * 256}, "messageId"),
        ({"role": "ROLE_AGENT"}, "ROLE_USER"),
        ({"role": "user"}, "role"),
        ({"role": "\ud800"}, "surrogate"),
        ({"parts": [{"raw": "not base64!!"}]}, "base64"),
        ({"parts": []}, "parts"),
        ({"parts": [{}]}, "A part needs one of"),
        ({"parts": [None]}, "parts"),
        ({"parts": ["text"]}, "A part must be"),
        ({"parts": [{"text": "a", "url": "b"}]}, "multiple"),
        ({"parts": [{"text": "\ud800"}]}, "surrogate"),
        ({"parts": [{"raw": "A"}]}, "base64"),
        ({"parts": [{"text": " "}]}, "needs content or data"),
        ({"parts": [{"text": "a"}] * 1001}, "limit of 1,000"),
        ({"parts": [{"text": "a" * 2**20}, {"data": 1}]}, "1 MiB"),
        ({"contextId": "a\nb"}, "contextId"),
        ({"metadata": {"deadline": "soon"}}, "deadline"),
        ({"metadata": {"channel": "nowhere"}}, "no channel"),
        ({"metadata": [1]}, "metadata"),
        ({"metadata": []}, "metadata"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_bad_message_is_refused_by_name_and_stores_nothing(remote, engineer, change, advice):
    error = remote.error("SendMessage", message=message() | change, configuration={"returnImmediately": True})
    assert error["code"] == -32602
    assert advice in error["message"]
    assert engineer.inbox() == []


def test_a_send_that_asks_for_push_notifications_is_refused(remote, engineer):
    configuration = {"taskPushNotificationConfig": {"url": "https://hooks.example/"}}
    assert remote.error("SendMessage", message=message(), configuration=configuration)["code"] == -32003
    assert engineer.inbox() == []


def test_a_channels_policies_hold(remote, planner):
    ok(planner.post("/channels", name="paused", paused=True))
    ok(planner.post("/channels", name="slow", rate_limit=1))
    assert remote.error("SendMessage", message=message(metadata={"channel": "paused"}))["code"] == -32004
    remote.send(metadata={"channel": "slow"})
    limited = remote.attempt("SendMessage", message=message(metadata={"channel": "slow"}))
    refused(limited, 429, "rate_limited")
    assert int(limited.headers["retry-after"]) > 0
