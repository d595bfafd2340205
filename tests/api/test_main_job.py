from tests.support.site import ok


def test_a_command_is_handed_on_finished_and_its_result_reaches_the_requester(site, planner, engineer, reviewer):
    job = planner.command("engineer", "Read page 4")
    waiting = site.later(planner.outcome, job, wait=20)

    [claimed] = engineer.claim()
    assert claimed["request"]["content"] == "Read page 4"
    engineer.reply("HANDOFF", claimed["commitment"], "It is handwritten", target="reviewer")
    [passed] = reviewer.claim()
    assert [handoff["content"] for handoff in passed["handoffs"]] == ["It is handwritten"]
    reviewer.reply("DONE", passed["commitment"], "It says hello")

    outcome = waiting.result()
    assert (outcome["status"], outcome["reply"]["content"]) == ("fulfilled", "It says hello")
    chain = ok(planner.get("/commitments", correlation_id=job["correlation_id"]))["results"]
    assert [(link["obligor"], link["state"]) for link in chain] == [
        ("reviewer", "FULFILLED"),
        ("engineer", "DELEGATED"),
    ]
