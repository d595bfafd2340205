from datetime import timedelta

import pytest

from messaging.input import jsontext, names, readings, times
from messaging.refusals import Invalid


@pytest.mark.parametrize(("text", "seconds"), [("PT1,5H", 5400), ("PT0,5S", 0.5), ("5m", 300)])
def test_durations(text, seconds):
    assert times.duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("key", ["context_window_pct", "contextWindowPct", " Context window pct", "context-window-pct"])
def test_telemetry_keys(key):
    assert readings.reading({key: 97}).context_window_pct == 97


@pytest.mark.parametrize("text", ["context pressure", "Context-Pressure", " CONTEXT_PRESSURE "])
def test_fixed_words(text):
    assert names.choice(text, ["AGENT_STALE", "CONTEXT_PRESSURE"]) == "CONTEXT_PRESSURE"


def test_an_endless_integer_is_refused_in_our_own_words():
    with pytest.raises(Invalid, match="Send it as a string"):
        jsontext.decode("1" * 5000)
