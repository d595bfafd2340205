import pytest

from commitments.rules import states
from commitments.rules.states import State
from messaging.vocabulary import MessageType

TABLE = """
              QUERY COMMAND EVENT STATUS       RESPONSE  DONE      DECLINE  FAILURE HANDOFF
OPEN          .     .       .     ACKNOWLEDGED FULFILLED FULFILLED DECLINED FAILED  DELEGATED
ACKNOWLEDGED  .     .       .     .            FULFILLED FULFILLED DECLINED FAILED  DELEGATED
FULFILLED     .     .       .     .            .         .         .        .       .
DECLINED      .     .       .     .            .         .         .        .       .
FAILED        .     .       .     .            .         .         .        .       .
DELEGATED     .     .       .     .            .         .         .        .       .
EXPIRED       .     .       .     .            .         .         .        .       .
"""
TYPES, *ROWS = (line.split() for line in TABLE.strip().splitlines())
AFTER = {state: dict(zip(TYPES, cells, strict=True)) for state, *cells in ROWS}


@pytest.mark.parametrize("kind", MessageType)
@pytest.mark.parametrize("state", State)
def test_every_state_against_every_type(state, kind):
    assert states.after(state, kind) == AFTER[state][kind].replace(".", state)


def test_only_three_replies_do_not_fit_their_request():
    misfits = {(reply, asked) for reply in TYPES for asked in ("QUERY", "COMMAND") if not states.fits(reply, asked)}
    assert misfits == {("RESPONSE", "COMMAND"), ("DONE", "QUERY"), ("FAILURE", "QUERY")}
