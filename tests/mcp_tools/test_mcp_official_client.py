import asyncio
import json

import pytest

from tests.support.mcp import official_client, tool_call

TOOLS = {
    "send_message", "wait_for_reply", "wait_for_all", "cancel_wait", "list_pending_waits", "extend_deadline",
    "check_inbox", "claim_work", "list_my_commitments", "list_agents", "read_messages", "get_message", "report_context",
}  # fmt: skip
# With a handshake, as clients before 2026 connect, and without.
both_eras = pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


@both_eras
def test_a_lifecycle_with_a_handoff(planner, engineer, reviewer, mode, version):
    async def story():
        async with (
            official_client(planner, mode) as asker,
            official_client(engineer, mode) as first,
            official_client(reviewer, mode) as second,
        ):
            assert asker.protocol_version == version
            command = {"type": "COMMAND", "target": "engineer", "content": "Read page 4", "wait": 30}
            asking = asyncio.create_task(use(asker, "send_message", **command))
            [job] = (await use(first, "claim_work", wait=30))["results"]
            handoff = {"type": "HANDOFF", "target": "reviewer", "content": "It is in French"}
            await use(first, "send_message", commitment_id=job["commitment"]["id"], **handoff)
            [job] = (await use(second, "claim_work", wait=30))["results"]
            assert [job["request"]["content"], job["handoffs"][0]["content"]] == ["Read page 4", "It is in French"]
            await use(second, "send_message", type="DONE", commitment_id=job["commitment"]["id"], data={"total": 12})
            return await asking

    sent = asyncio.run(story())
    assert sent["outcome"] == planner.outcome(sent["commitment"])
    assert (sent["outcome"]["status"], sent["outcome"]["reply"]["data"]) == ("fulfilled", {"total": 12})


@both_eras
def test_the_client_finds_the_tools_and_hears_of_its_mistakes(planner, engineer, mode, version):
    async def story():
        async with official_client(planner, mode) as client:
            mistake = await client.call_tool("send_message", {"type": "command", "target": "enginer", "content": "x"})
            return client.instructions, (await client.list_tools()).tools, mistake

    instructions, tools, mistake = asyncio.run(story())
    assert "list_my_commitments" in instructions
    assert {tool.name for tool in tools} == TOOLS
    schemas = {tool.name: tool.input_schema for tool in tools}
    assert schemas["send_message"]["required"] == ["type"]
    assert schemas["wait_for_reply"]["properties"]["wait"]["default"] == 25
    assert mistake.is_error
    assert "Did you mean 'engineer'?" in json.loads(mistake.content[0].text)["detail"]


def test_create_agent_shows_a_configuration_that_connects(deployment):
    served = deployment.serve()
    done = deployment.manage("create_agent", "scribe", QHORUS_PUBLIC_URL=served.url)
    server = json.loads(done.stderr[done.stderr.index("{") :])["mcpServers"]["qhorus"]
    assert server["headers"] == {"Authorization": f"Bearer {done.stdout.strip()}"}
    answer = served.http.post(server["url"], headers=server["headers"], json=tool_call("list_my_commitments"))
    assert answer.json()["result"]["structuredContent"]["agent"]["name"] == "scribe"
