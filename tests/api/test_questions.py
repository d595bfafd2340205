import pytest

from tests.support.scenes import contents, parked, pick
from tests.support.site import codes, ok


@pytest.fixture
def job(planner, engineer):
    return planner.command("engineer")


def ask(agent, job, **fields):
    return agent.reply("QUERY", job, "Which edition?", **fields)["commitment"]


def test_a_question_interrupts_the_wait_until_it_is_answered(planner, engineer, job):
    waiting = parked(planner, planner.outcome, job, wait=20)

    question = ask(engineer, job)

    assert pick(question, "target", "obligor", "requester") == ("planner", "planner", "engineer")
    assert pick(question, "about_id", "correlation_id") == pick(job, "id", "correlation_id")
    for outcome in (waiting.result(), planner.outcome(job, wait=20)):
        assert (outcome["status"], outcome["commitment"]["id"]) == ("input_required", job["id"])
        assert pick(outcome["reply"], "id", "content") == (question["id"], "Which edition?")

    planner.reply("RESPONSE", question, "The second")
    assert engineer.outcome(question)["reply"]["content"] == "The second"
    assert planner.outcome(job)["status"] == "pending"


@pytest.mark.parametrize("by", ["correlation_id", "in_reply_to"])
def test_both_sides_may_use_one_reference_throughout(planner, engineer, job, by):
    reference = {by: job["correlation_id" if by == "correlation_id" else "id"]}

    question = engineer.send("QUERY", "Which edition?", target="planner", **reference)["commitment"]
    answered = planner.send("RESPONSE", "The second", **reference)
    done = engineer.send("DONE", "It says hello", **reference)

    assert (answered["commitment"]["id"], done["commitment"]["id"]) == (question["id"], job["id"])
    assert codes(answered) == codes(done) == []
    assert planner.outcome(job)["reply"]["content"] == "It says hello"


def test_a_worker_may_finish_in_reply_to_the_answer(planner, engineer, job):
    answer = planner.reply("RESPONSE", ask(engineer, job))["message"]
    assert pick(engineer.send("DONE", in_reply_to=answer["id"])["commitment"], "id", "state") == (
        job["id"],
        "FULFILLED",
    )


def test_an_agent_may_ask_about_work_before_it_takes_it(planner, engineer):
    pooled = planner.command("capability:ocr")
    assert ask(engineer, pooled)["about_id"] == pooled["id"]
    assert pick(planner.commitment(pooled), "state", "obligor") == ("OPEN", None)


def test_a_query_to_a_third_party_or_from_one_is_not_a_question_about_the_chain(planner, engineer, reviewer, job):
    assert pick(ask(engineer, job, target="reviewer"), "about_id", "obligor") == (None, "reviewer")
    assert ask(reviewer, job, target="planner")["about_id"] is None
    assert planner.outcome(job)["status"] == "pending"


@pytest.mark.parametrize("ending", ["DONE", "HANDOFF", "cancel", "deadline"])
def test_a_question_is_cancelled_when_its_link_closes(planner, engineer, reviewer, clock, ending):
    job = planner.command("engineer", deadline=60)
    question = ask(engineer, job)
    waiting = parked(engineer, engineer.outcome, question, wait=20)

    if ending == "cancel":
        ok(planner.post("/waits/cancel", commitment_id=job["id"]))
    elif ending == "deadline":
        clock(seconds=61)
    else:
        engineer.reply(ending, job, target="reviewer")

    assert planner.outcome(job)["status"] != "input_required"
    assert waiting.result()["status"] == "cancelled"


def test_a_delegates_question_goes_to_the_first_requester(planner, engineer, reviewer, job):
    child = engineer.reply("HANDOFF", job, target="reviewer")["commitment"]
    assert pick(ask(reviewer, child), "target", "about_id") == ("planner", job["id"])
    assert planner.outcome(job)["status"] == "input_required"
    assert contents(planner.inbox())[-1] == "Which edition?"


def test_a_question_that_was_handed_on_still_holds_the_chain(planner, engineer, reviewer, job):
    question = ask(engineer, job)
    planner.reply("HANDOFF", question, target="reviewer")
    assert planner.outcome(job)["status"] == "input_required"
    reviewer.reply("RESPONSE", question)
    assert planner.outcome(job)["status"] == "pending"


def test_an_unanswered_question_expires_and_the_work_goes_on(planner, engineer, clock, job):
    question = ask(engineer, job)
    clock(minutes=11)
    assert planner.outcome(job)["status"] == "pending"
    assert planner.commitment(question)["state"] == "EXPIRED"
