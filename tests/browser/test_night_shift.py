"""The night's work, done as a person does it: by what the pages say."""

from playwright.sync_api import expect

from commitments.models import Commitment
from qhorus_site.admin.kit import links
from telemetry.watchdogs import sweeps as watchdogs
from tests.support.scenes import batch, listed, nothing_stored, parked, stay_up


def test_a_dead_agents_200_jobs_are_reassigned_in_one_action(page, sign_in, planner, engineer, reviewer, clock):
    requests = (
        {"type": "COMMAND", "target": "engineer", "content": f"page {n}", "correlation_id": "scan"} for n in range(200)
    )
    batch(planner, *requests)
    engineer.claim(limit=80)
    stay_up(clock, minutes=45)
    watchdogs.sweep()
    waiter = parked(planner, listed, planner, "/waits/all", correlation_id="scan", wait=28)

    sign_in("Resolver")
    page.get_by_role("link", name="200 with engineer").click()
    page.get_by_role("link", name="page 199").click()
    expect(page.get_by_text("Never fetched.").or_(page.get_by_text("Not acknowledged."))).to_be_visible()
    page.get_by_role("link", name="All the active work for engineer").click()
    expect(page.get_by_text("All 200 found")).to_be_visible()
    page.get_by_role("button", name="Reassign").click()
    page.get_by_role("button", name="capability:ocr").click()
    page.get_by_label("Reason").fill("engineer died")
    page.get_by_role("button", name="Reassign 200 commitments").click()
    expect(page.get_by_text("Reassigned 200 commitments.")).to_be_visible()

    done = [
        {"type": "DONE", "commitment_id": job["commitment"]["id"], "content": job["request"]["content"].upper()}
        for job in reviewer.claim(limit=500)
    ]
    batch(reviewer, *done)
    outcomes = waiter.result()
    if outcomes[0]["status"] == "pending":  # On a slow machine the wait runs out first, and a requester repeats it.
        outcomes = listed(planner, "/waits/all", correlation_id="scan")
    assert [outcome["reply"]["content"] for outcome in outcomes] == [f"PAGE {n}" for n in range(200)]


def test_an_approval_appears_by_itself_and_its_answer_reaches_the_agent(page, sign_in, planner):
    sign_in("Resolver")
    asked = planner.query("staff", "May I pay 900?")
    page.get_by_role("link", name="May I pay 900?").click()
    page.get_by_label("Your answer").fill("Yes, pay it.")
    waiter = parked(planner, planner.outcome, asked, wait=25)
    page.get_by_role("button", name="Send answer").click()
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
    reply = waiter.result()["reply"]
    assert (reply["sender"], reply["content"]) == ("staff:ops", "Yes, pay it.")


def test_ticked_rows_are_cancelled_and_the_others_are_not(page, sign_in, planner, engineer):
    first, second = planner.command("engineer"), planner.command("engineer")
    sign_in("Resolver")
    page.get_by_role("link", name="Commitments").click()
    page.get_by_label(f"Tick #{first['id']}").check()
    expect(page.get_by_text("1 ticked")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_label("Reason").fill("A duplicate")
    page.get_by_role("button", name="Cancel 1 commitment").click()
    expect(page.get_by_text("Cancelled 1 commitment.")).to_be_visible()
    assert [planner.outcome(job)["status"] for job in (first, second)] == ["cancelled", "pending"]


def test_work_that_finished_while_its_page_was_open_is_left_alone(page, sign_in, planner, engineer):
    job = planner.command("engineer")
    sign_in("Resolver")
    page.goto(links.page(Commitment, job["id"]))
    page.locator("summary", has_text="Fail").click()
    form = page.get_by_role("form", name="Fail")
    form.get_by_label("Reason").fill("It looks dead")
    engineer.reply("DONE", job)
    form.get_by_role("button").click()
    expect(page.get_by_text(f"#{job['id']} is now fulfilled")).to_be_visible()
    assert planner.outcome(job)["status"] == "fulfilled"


def test_a_viewer_is_refused(page, sign_in, planner):
    asked = planner.query("staff", "May I pay 900?")
    sign_in("Viewer")
    page.get_by_role("link", name="Approvals").click()
    expect(page.get_by_text("May I pay 900?")).to_be_visible()
    expect(page.get_by_role("button", name="Send answer")).to_have_count(0)
    page.get_by_role("link", name=f"#{asked['id']}").click()
    expect(page.get_by_text("Your role can read this page, but not act on it.")).to_be_visible()
    with nothing_stored():
        assert page.goto(links.view(Commitment, "bulk", "fulfil")).status == 403
    expect(page.get_by_text("Your role does not allow this.")).to_be_visible()


def test_the_front_page_says_when_it_cannot_refresh(page, sign_in):
    sign_in("Viewer")
    page.context.set_offline(True)
    expect(page.get_by_role("status")).to_contain_text("these figures are old")


def test_reloading_a_new_keys_page_issues_no_other(page, sign_in, planner):
    sign_in("Administrator")
    page.goto("/admin/messaging/agent/planner/change/")
    page.locator("summary", has_text="Issue a key").click()
    page.get_by_role("button", name="Issue a key").click()
    page.wait_for_selector("#key")
    page.wait_for_load_state()
    page.reload()
    assert len(planner.get("/agents").json()["results"][0]["keys"]) == 2
