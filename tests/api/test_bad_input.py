"""Bad input gets a problem that names the cause, and stores nothing. None of it gives a 500."""

import json
from decimal import Decimal

import pytest
from django.core.management import call_command

from tests.support.scenes import batch, listed, nothing_stored
from tests.support.site import codes, ok, refused

# JSON text, because Python will not write some of it.
ODD_VALUES = [
    "true", "0", "-1", "1.5", "1e400", "1e-400", str(2**63), "9" * 5000, '""', '" "', '"a\\u0000b"', '"\\ud800"',
    '"\u212a\u0130"', '"%s \' {}"', f'"{"x" * 300}"', "[]", "[null]", "[[]]", '["\\ud800"]', "{}", '{"\\ud800": {}}',
]  # fmt: skip
ODD_TEXT = [
    "-1",
    "1.5",
    "1e999",
    "nan",
    "9" * 30,
    "%00",
    "%ff",
    "%ed%a0%80",
    "%25s'",
    ",",
    "staff:",
    "%D9%A3",
    "x" * 300,
]


def send_text(agent, text, **headers):
    return agent.request("POST", "/messages", content=text, headers=headers)


def is_answer(response):
    problem = response.headers.get("content-type") == "application/problem+json"
    return response.is_success or (response.is_client_error and problem)


def test_a_problem_follows_rfc_9457(planner):
    problem = planner.try_send("SHOUT").json()
    assert problem.keys() >= {"type", "title", "status", "code", "detail"}
    assert (problem["status"], problem["code"]) == (400, "invalid")
    assert "COMMAND" in problem["detail"]


def test_a_body_that_is_no_json_object_is_refused(planner):
    bodies = {
        "JSON": [
            "{",
            '{"type": "STATUS",}',
            "{'type': 'STATUS'}",
            "type=STATUS",
            b"\xff\xfe\xfd",
            b'{"a":"\xe9"}',
            " ",
        ],
        "object": ["[]", "null", "5", '"STATUS"'],
        "required": ["", "{}", '{"type": null}'],
        "finite": [f'{{"type": "STATUS", "data": [{number}]}}' for number in ("NaN", "-Infinity", "1e999")],
    }
    with nothing_stored():
        for cause, texts in bodies.items():
            for text in texts:
                assert cause in refused(send_text(planner, text), 400, "invalid"), text


def test_a_field_given_twice_is_refused_and_not_guessed_at(planner, engineer, reviewer):
    twice = '{"type": "COMMAND", "content": "Go", "target": "engineer", "target": "reviewer"}'
    with nothing_stored():
        assert "target" in refused(send_text(planner, twice), 400, "invalid")
    assert "limit" in refused(planner.request("GET", "/inbox?limit=1&limit=2"), 400, "invalid")


def test_an_unknown_field_or_filter_is_refused_with_the_nearest_name(planner):
    with nothing_stored():
        assert "'correlation_id'" in refused(planner.try_send("STATUS", correlationId="a"), 400, "invalid")
        assert "'lease'" in refused(planner.post("/commitments/claim", leese=30), 400, "invalid")
        assert "'obligor'" in refused(planner.get("/commitments", obligator="planner"), 400, "invalid")
        assert "'wait'" in refused(planner.request("POST", "/messages?wiat=1", json={"type": "STATUS"}), 400, "invalid")


def test_a_bad_value_is_refused_by_its_fields_name(planner):
    bad = {
        "type": ["", 5, "DONE!"],
        "content": [5, {"text": "x"}, ["x"]],
        "channel": ["", "a b", "café", ["general"]],
        "target": ["", "capability:", "role:ocr", "staff:ops", "a/b", 5],
        "correlation_id": ["", "a\nb", "a\0b", "a\x7fb", "\tab", True, ["a"]],
        "idempotency_key": ["", "a\nb", {}],
        "commitment_id": ["abc", 1.5, True, 2**63, -(2**63) - 1, [1]],
        "in_reply_to": ["", "1 2", 2**64],
        "max_attempts": [0, -1, 1.5, 10**6],
        "telemetry": [5, "{", "[]", []],
    }
    with nothing_stored():
        for field, values in bad.items():
            for value in values:
                response = planner.post("/messages", **{"type": "COMMAND", "content": "Go", field: value})
                assert refused(response, 400, "invalid").startswith(field), value


def test_no_odd_value_in_any_field_of_any_body_gives_a_500(site, root, engineer):
    job = root.command("engineer")["id"]
    send = {"type": "QUERY", "content": "Which?"}
    calls = [
        ("POST", "/messages", send, "type content data channel target correlation_id in_reply_to commitment_id"),
        ("POST", "/messages", send, "deadline max_attempts telemetry idempotency_key"),
        ("POST", "/messages/batch", {}, "messages"),
        ("PUT", "/inbox/bookmark", {}, "cursor"),
        ("POST", "/commitments/claim", {"channel": "nowhere"}, "wait"),
        ("POST", "/commitments/claim", {}, "lease limit channel idempotency_key"),
        ("POST", "/commitments/heartbeat", {}, "ids"),
        ("POST", f"/commitments/{job}/extend", {}, "deadline"),
        ("POST", "/waits/any", {"wait": 0}, "commitment_ids"),
        ("POST", "/waits/cancel", {}, "commitment_id correlation_id"),
        ("POST", "/waits/cancel", {"commitment_id": job}, "reason"),
        ("POST", "/agents", {}, "name"),
        ("PATCH", "/agents/engineer", {}, "capabilities disabled"),
        ("POST", "/channels", {}, "name"),
        ("PATCH", "/channels/general", {}, "members allowed_types rate_limit strict default_query_deadline"),
    ]
    failed = []
    for method, path, rest, fields in calls:
        for field in fields.split():
            template = json.dumps(rest | {field: "?"})
            for value in ODD_VALUES:
                if not is_answer(root.request(method, path, content=template.replace('"?"', value))):
                    failed.append((path, field, value[:20]))
    assert failed == []


def test_no_odd_text_in_a_query_string_or_a_path_gives_a_500(root):
    filters = {
        "/messages?": "channel correlation_id chain_id after limit include_events",
        "/inbox?": "after",
        "/commitments?": "state obligor before",
        "/commitments/current?": "correlation_id",
        "/waits/reply?wait=0&": "commitment_id correlation_id",
        "/waits/reply?commitment_id=999&": "wait",
        "/waits/all?wait=0&": "correlation_id",
        "/ledger?": "actor since",
    }
    calls = [("GET", f"{path}{name}=") for path, names in filters.items() for name in names.split()]
    calls += [("GET", path) for path in ("/", "/me?", "/messages/", "/commitments/", "/channels/")]
    calls += [("PATCH", "/agents/"), ("DELETE", "/agents/root/keys/")]
    urls = [(method, path + text) for method, path in calls for text in ODD_TEXT]
    assert [(method, url) for method, url in urls if not is_answer(root.request(method, url))] == []


def test_json_nested_to_any_depth_is_refused_wherever_it_stands(planner):
    # Around 1,000 the parser still copes, and code that walks or prints the value may not.
    for depth in (65, *range(930, 1000), 100_000):
        nest = "[" * depth + "]" * depth
        for field in (f'"data": {nest}', f'"target": {nest}', f'"telemetry": {{"token_count": {nest}}}'):
            refused(send_text(planner, f'{{"type": "EVENT", {field}}}'), 400, "invalid")


@pytest.mark.parametrize("charset", ["latin-1", "utf-16", "hex", "idna", "nonsense"])
def test_the_content_types_charset_does_not_change_how_a_query_is_read(planner, charset):
    note = planner.send("STATUS", correlation_id="café")["message"]
    headers = {"Content-Type": f"application/json; charset={charset}"}
    assert ok(planner.request("GET", "/messages?correlation_id=caf%C3%A9", headers))["results"] == [note]


def test_odd_headers_are_answered(planner):
    for name in ("Authorization", "Idempotency-Key", "Content-Type", "Accept", "Cookie", "Host"):
        for value in (b"", b"\xff\xfe", b"Bearer \xff", b'"', b";;=;", b"a; b*=x'y'%ff", b"x" * 5000):
            assert is_answer(send_text(planner, '{"type": "STATUS"}', **{name: value})), (name, value)


def test_json_is_read_whatever_curl_or_windows_calls_it(planner):
    text = '{\r\n  "type": "status",\r\n  "content": "café"\r\n}\r\n'
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        sent = send_text(planner, text.encode(encoding), **{"Content-Type": "application/x-www-form-urlencoded"})
        assert ok(sent)["message"]["content"] == "café"


def test_an_unknown_path_or_method_is_a_problem_and_a_trailing_slash_is_not(planner):
    refused(planner.get("/mesages"), 404, "not_found")
    refused(planner.get("/messages/999"), 404, "not_found")
    refused(planner.get("/commitments/abc"), 400, "invalid")
    refused(response := planner.put("/messages"), 405, "method_not_allowed")
    assert response.headers["allow"] == "GET, POST"
    ok(planner.post("/messages/", type="STATUS"), 201)
    ok(planner.get("/inbox/"), 200)


def test_a_null_is_an_absent_field_and_an_id_may_come_as_text(planner, engineer):
    absent = ["channel", "data", "correlation_id", "in_reply_to", "deadline", "max_attempts", "idempotency_key"]
    job = planner.command("engineer", **dict.fromkeys(absent))
    assert engineer.send("done", commitment_id=str(job["id"]))["commitment"]["state"] == "FULFILLED"


def test_json_comes_back_as_it_was_sent(planner):
    values = [
        '{"z":1,"a":{"y":[],"b":{}},"":null}',
        "[0.1,1.10,12345678901234567890123456789,-9223372036854775809,3.141592653589793238462643383279,1E-400]",
        '"\\"quoted\\" \\\\ <b>é 😀\\n"',
        '"{\\"looks\\": \\"like JSON\\"}"',
        *("false", "0", '""', "[]", "{}"),
    ]
    for value in values:
        sent = send_text(planner, f'{{"type": "STATUS", "data": {value}}}')
        stored = planner.get(f"/messages/{ok(sent)['message']['id']}")
        assert f'"data":{value},' in sent.text and f'"data":{value},' in stored.text
    big = send_text(planner, '{"type": "STATUS", "data": 1.5e300}')
    assert json.loads(big.text, parse_float=Decimal)["message"]["data"] == Decimal("1.5e300")


def test_text_comes_back_as_it_was_sent(planner):
    texts = ["", "  padded \r\n", "e\u0301 é \u202e 😀", "'; DROP TABLE x; -- %s {0}", "\x01\x1b[31m", "007"]
    batch(planner, *({"type": "STATUS", "content": text} for text in texts))
    assert [message["content"] for message in listed(planner, "/messages")] == texts


def test_a_nul_or_a_lone_surrogate_does_not_turn_finished_work_into_an_error(planner, engineer):
    job = planner.command("engineer")
    body = {"type": "DONE", "commitment_id": job["id"], "content": "a\0b\ud800😀", "data": {"k\0": ["\udfff"]}}

    sent = ok(send_text(engineer, json.dumps(body)))

    outcome = planner.outcome(job)
    assert (outcome["status"], codes(sent), codes(outcome)) == ("fulfilled", ["text_replaced"], ["text_replaced"])
    assert (outcome["reply"]["content"], outcome["reply"]["data"]) == ("a\ufffdb\ufffd😀", {"k\ufffd": ["\ufffd"]})
    call_command("verify_ledger")
