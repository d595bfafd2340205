import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from messaging.drafts import Body
from messaging.input import jsontext
from qhorus_site.a2a import parts
from tests.support.a2a import link, message

FILE = {"raw": "AP8=", "filename": "scan.png", "mediaType": "image/png"}

texts = st.sampled_from(["", "a", "a\n", "b"])
values = st.sampled_from([None, 0, False, "", [], {}, {"a": 1}, {"a2a_parts": [FILE]}, {"a2a_parts": 1}])
kinds = st.builds(dict, text=texts) | st.builds(dict, data=values) | st.just({"url": "https://files.example/a"})
extras = st.sampled_from([{}, {}, {"mediaType": "text/plain"}, {"metadata": {"page": 4}}])


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.builds(dict.__or__, kinds, extras), min_size=1, max_size=4))
def test_any_parts_come_back_as_they_were_sent(sent):
    body = Body.of(*parts.stored(sent))
    assert json.loads(jsontext.encode(parts.shown(body.content, body.data))) == sent


@pytest.mark.parametrize(
    ("sent", "content", "data"),
    [
        ([{"data": {"page": 4}}], None, {"page": 4}),
        ([{"text": "Read"}, {"data": [4]}], "Read", [4]),
        ([{"text": "Read"}, FILE], "Read", {"a2a_parts": [FILE]}),
        ([{"text": "a"}, {"text": "b"}], "a\nb", {"a2a_parts": [{"text": "a"}, {"text": "b"}]}),
        ([{"raw": "AP8=", "filename": "scan.png", "media_type": "image/png", "new": 1}], None, {"a2a_parts": [FILE]}),
    ],
)
def test_what_the_worker_sees(remote, engineer, sent, content, data):
    remote.send(*sent)
    request = engineer.claim()[0]["request"]
    assert (request["content"], request["data"]) == (content, data)


@pytest.mark.parametrize("listed", [[], [1], [{}], [{"text": 1}], [{"text": "a", "url": "b"}], [{"raw": 5}], "a"])
def test_a_workers_malformed_parts_are_passed_on_as_data(remote, engineer, listed):
    task = remote.send()
    engineer.reply("DONE", link(task), None, data={"a2a_parts": listed})
    assert remote.get(task)["artifacts"][0]["parts"] == [{"data": {"a2a_parts": listed}}]


def test_numbers_keep_every_digit_and_objects_their_order(remote, engineer):
    data = '{"z":0.10000000000000000000001,"big":123456789012345678901234567890,"a":[null,1,1.0]}'
    params = {"message": message({"data": "DATA"}), "configuration": {"returnImmediately": True}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params})
    assert data in remote.post(body.replace('"DATA"', data)).text
    assert data in engineer.post("/commitments/claim").text
