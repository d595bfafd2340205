"""schemathesis makes calls from the OpenAPI schema, valid and not. None may get a 500 or an answer outside it."""

import os

import hypothesis
import schemathesis
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from messaging.live.wakeups import wakeups
from telemetry.proof import checkpoints
from telemetry.watchdogs import sweeps
from tests.support.site import ok

EXAMPLES, SEED = int(os.environ.get("FUZZ_EXAMPLES", 15)), int(os.environ.get("FUZZ_SEED", 1))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


def test_no_call_gets_a_500_or_an_answer_outside_the_schema(site, planner, engineer, clock, subtests):
    fuzzer = site.enrol("the-fuzzer", "ocr", admin=True)
    # Rows of every kind, so that answers are not all empty.
    planner.command("capability:ocr", data={"page": 4})
    engineer.reply("RESPONSE", fuzzer.command("engineer"))
    fuzzer.query("staff", deadline="PT2H")
    engineer.send("EVENT", telemetry={"tool_name": "ocr", "token_count": 5, "context_window_pct": 95})
    clock(minutes=20)
    sweeps.sweep()
    checkpoints.sign()
    # Waits and streams end at once, as on a server that is stopping.
    wakeups.closing = True

    schema = schemathesis.openapi.from_url(f"{site.url}/api/schema?format=json")
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 40
    for operation in operations:
        with subtests.test(operation.label):
            fuzz(operation, fuzzer.key)
    ok(fuzzer.get("/me"))


def fuzz(operation, key):
    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    @hypothesis.given(
        hypothesis.strategies.one_of([operation.as_strategy(mode) for mode in schemathesis.GenerationMode])
    )
    def attempt(case):
        case.call_and_validate(headers={"Authorization": f"Bearer {key}"}, checks=CHECKS)

    attempt()
