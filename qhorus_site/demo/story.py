"""A burst pipe, from the claim form to the payout. Each line of narration quotes what the site answered."""

import os
import secrets
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from qhorus_client import Job, Outcome, Qhorus, Request, Result
from qhorus_site.demo import crashing_scanner, stage

WAIT_SECONDS = 60


class Story(ExitStack):
    def __init__(self, url: str, keys: dict[str, str], write: Callable[[str], object]) -> None:
        super().__init__()
        self.url, self.keys, self.write = url, keys, write
        self.claim = f"claim-{secrets.randbelow(900_000) + 100_000}"
        self.threads = self.enter_context(ThreadPoolExecutor())
        self.agents = {role: self.enter_context(Qhorus(url, key)) for role, key in keys.items()}
        self.handler = self.agents["handler"]

    def tell(self) -> None:
        for left in self.handler.pending():
            left.cancel("The demo has started again.")
        self.write(f"A pipe has burst in a kitchen. Agents work on the insurance claim, in conversation {self.claim}.")
        self.read_the_form()
        pounds = self.assess_the_damage()
        self.check_for_fraud()
        self.leave_work_for_staff(pounds)

    def read_the_form(self) -> None:
        self.write("\n1. A worker crashes, and another takes over")
        request = self.command("capability:demo-ocr", "Read the claim form.")
        environment = os.environ | {"QHORUS_URL": self.url, "QHORUS_API_KEY": self.keys["scanner-1"]}
        subprocess.run([sys.executable, crashing_scanner.__file__], env=environment, timeout=WAIT_SECONDS)
        held = self.handler.commitment(request.id)
        self.say("scanner-1", f"claims it with a lease and is killed. The job is {held.state}, and nobody is on it.")

        def read(job: Job) -> Result:
            self.say("scanner-2", f"gets the job once the lease lapses, as attempt {job.attempt}.")
            job.report(tool_name="ocr", duration_ms=840, token_count=2150)
            return Result("Burst pipe under the sink; floor and cabinets soaked.", {"policy": "H-20417"})

        self.work("scanner-2", read)
        self.hear(request)

    def assess_the_damage(self) -> int:
        self.write("\n2. A handoff, and a question back to the requester")

        def pass_on(job: Job) -> None:
            self.say("assessor", "hands off to capability:demo-survey: water damage needs a surveyor.")
            job.hand_off("capability:demo-survey", "Water damage needs a surveyor.")

        def survey(job: Job) -> Result:
            self.say("surveyor", f"claims it, handed over by {job.handoffs[-1].sender}, and asks before going on.")
            answer = job.ask("Does the policy cover the floor?").raise_for_status()
            job.report(tool_name="estimate", duration_ms=5200, token_count=184_000, context_window_pct=92)
            pounds = 2900 + (1900 if answer.data["floor_covered"] else 0)
            return Result(f"Repairs come to {pounds:,} pounds.", {"pounds": pounds})

        request = self.command("demo-assessor", "Assess the damage.")
        self.work("assessor", pass_on)
        self.work("surveyor", survey)
        question = request.wait(WAIT_SECONDS)
        self.say("handler", f"hears {question.status}: {question.content} It answers yes.")
        self.handler.answer(question, "Yes, floors are covered.", {"floor_covered": True})
        return int(self.hear(request).data["pounds"])

    def check_for_fraud(self) -> None:
        self.write("\n3. A slip draws an advisory, and still counts")
        request = self.command("demo-fraud-check", "Check the claim for signs of fraud.")
        self.say("fraud-check", "replies with RESPONSE, though a COMMAND calls for DONE.")
        self.agents["fraud-check"].reply(request.commitment, "RESPONSE", "Nothing suspicious.")
        for advisory in self.hear(request).advisories:
            self.say("qhorus", f"advises {advisory.code}: {advisory.detail}")

    def leave_work_for_staff(self, pounds: int) -> None:
        self.write("\n4. Watchdogs notice trouble")
        repair = self.command("demo-plumber", "Book the repair.")
        self.agents["plumber"].reply(repair.commitment, "STATUS", "Looking for a free slot.")
        self.say("plumber", "acknowledges the job, and is never heard from again.")
        self.say("surveyor", "reported that its context window is 92% full.")
        for condition, subject in (("CONTEXT_PRESSURE", "demo-surveyor"), ("CONVERSATION_STALL", "demo-plumber")):
            summary = stage.alert(condition, subject)
            self.say("qhorus", f"alerts {condition}: {summary}" if summary else f"has no {condition} watchdog running.")

        self.write("\n5. Two things are left for you")
        approval = self.command("staff", f"Approve a payout of {pounds:,} pounds.")
        self.write(f"   Fulfil or decline the approval, commitment {approval.id}. No agent can.")
        self.write(f"   Reassign, nudge or cancel the stuck repair, commitment {repair.id}.")

    def command(self, target: str, content: str) -> Request:
        self.say("handler", f"commands {target}: {content}")
        return self.handler.command(target, content, channel=stage.CHANNEL, correlation_id=self.claim)

    def work(self, role: str, function: Callable[[Job], Any]) -> None:
        self.threads.submit(self.agents[role].work, function, max_jobs=1)

    def hear(self, request: Request) -> Outcome:
        outcome = request.wait(WAIT_SECONDS).raise_for_status()
        self.say("handler", f"hears {outcome.status} from {outcome.commitment.obligor}: {outcome.content}")
        return outcome

    def say(self, who: str, what: str) -> None:
        self.write(f"   {who:<12} {what}")
