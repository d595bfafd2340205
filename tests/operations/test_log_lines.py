import logging

import pytest
from django.db import OperationalError

from messaging import history
from qhorus_site.operations.logs import Lines
from tests.support.site import refused


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(Lines())
    return caplog


def test_an_advisory_names_its_agent_and_conversation(log, planner, engineer):
    engineer.reply("RESPONSE", planner.command("engineer", correlation_id='case "7"'), "The secret is 42")
    assert r'agent="engineer" correlation_id="case \"7\"" wrong_resolution_type' in log.text
    assert "secret" not in log.text


def test_a_failure_shows_who_called_and_where_it_failed_but_not_what_it_quotes(log, planner, monkeypatch):
    sent = planner.send("STATUS", "The secret is 42")["message"]
    fetch = history.message
    monkeypatch.setattr(history, "message", lambda *args: int(fetch(*args).content))
    refused(planner.get(f"/messages/{sent['id']}"), 500, "internal")
    assert 'agent="planner"' in log.text
    assert "ValueError" in log.text
    assert __file__ in log.text
    assert "secret" not in log.text


def test_a_key_is_cut_to_its_prefix_and_a_line_cannot_be_forged(log, planner):
    logging.getLogger("a.library").error("GET /%s\n2030-01-01 ERROR \x1b[31m", planner.key)
    [line] = log.text.splitlines()
    assert line.endswith(rf"GET /{planner.key[:15]}_...\n2030-01-01 ERROR \x1b[31m")


def test_a_fault_of_the_machine_is_explained(log):
    logging.getLogger("a.library").error("It failed.", exc_info=OperationalError("disk is full"))
    assert "OperationalError: disk is full" in log.text
