import json

from tests.docs import pages
from tests.support.site import ok

PAGE = "docs/a2a.md"


def test_the_examples_run(deployment):
    pages.run(PAGE, deployment.serve())


def test_a_worker_returns_a_file_as_shown(remote, engineer):
    [reply] = (json.loads(block.text) for block in pages.blocks(PAGE) if block.language == "json")
    task = remote.send()
    ok(engineer.post("/messages", **reply | {"commitment_id": int(task["id"])}))
    assert remote.get(task)["artifacts"][0]["parts"] == [{"text": reply["content"]}, *reply["data"]["a2a_parts"]]
