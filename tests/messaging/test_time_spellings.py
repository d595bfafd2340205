from datetime import UTC, datetime, timedelta

import pytest

from messaging.input import times
from messaging.refusals import Invalid

NINE = datetime(2030, 1, 31, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling",
    [
        "2030-01-31T09:00:00Z",
        "2030-01-31t09:00:00z",
        " 2030-01-31 09:00 UTC ",
        "2030-01-31T09:00:00.000000000Z",
        "2030-01-31T10:00:00+01:00",
        "2030-01-31T14:45:00+0545",
        "2030-01-31 10:00:00 +01:00",
        "2030-01-30T23:00:00-10:00",
        "2030-01-31T10:00:00 01:00",
        "20300131T090000Z",
    ],
)
def test_one_moment_in_many_spellings(spelling):
    assert times.deadline(spelling) == NINE


@pytest.mark.parametrize(
    ("spelling", "seconds"),
    [
        (0.5, 0.5),
        ("1e3", 1000),
        ("P1W", 604800),
        ("P1DT1S", 86401),
        ("5m", 300),
        ("in 2 hours", 7200),
        ("1h 30m", 5400),
    ],
)
def test_durations(spelling, seconds):
    assert times.deadline(spelling) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    "spelling",
    ["01/02/2030", "2030-01-31 09:00 EST", "1,500", "1:30", "P1M", "P1Y", "PT", "-PT5M", "5 ms", "5 months", "9am"],
)
def test_what_could_mean_two_things_is_refused(spelling):
    with pytest.raises(Invalid, match="PT5M"):
        times.deadline(spelling)


def test_a_deadline_falls_after_now_and_within_a_year():
    assert times.due(timedelta(days=365), NINE) == NINE + timedelta(days=365)
    for deadline, cause in [(NINE, "past"), (NINE + timedelta(days=367), "year")]:
        with pytest.raises(Invalid, match=cause):
            times.due(deadline, NINE)
