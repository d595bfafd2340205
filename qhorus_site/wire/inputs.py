"""What each call takes."""

from typing import Any

from commitments.rules.states import State
from messaging import limits
from messaging.drafts import Draft
from messaging.vocabulary import MessageType
from qhorus_site.wire import fields as f
from qhorus_site.wire.fields import Input

WAIT = f"Seconds to wait, cut to {limits.WAIT_SECONDS}."
LIMIT = f"The most results to return, cut to {limits.PAGE_ROWS}."
CORRELATION = "Names a conversation."
KEY = "Repeating a call with the same key stores nothing and returns the first call's result."


class Nothing(Input):
    pass


class Waiting(Input):
    wait = f.Wait(WAIT, default=0)


class SendOptions(Input):
    wait = f.Wait(f"For a request: also return its outcome. {WAIT}")


class Send(Input):
    type = f.Choice(MessageType, f"One of {', '.join(MessageType)}.", required=True)
    channel = f.Name("By default, the channel of what the message refers to, else 'general'.")
    content = f.Text("The text of the request, result or reason.")
    data = f.Json("Any JSON.")
    target = f.Target("An agent's name, 'capability:<tag>' or 'staff'. With none, anyone who can see the channel.")
    correlation_id = f.Identifier(f"{CORRELATION} A request with none is given one.")
    in_reply_to = f.Id("The id of a message.")
    commitment_id = f.Id("The commitment that this replies to or asks about. The safest reference.")
    deadline = f.Deadline("For a request: seconds, an ISO 8601 duration, or a timestamp with an offset.")
    max_attempts = f.Count(limits.CHAIN_LINKS, "For a request: how many leases may lapse before it fails (3).")
    telemetry = f.Telemetry("For an EVENT: tool_name, duration_ms, token_count, context_window_pct and any others.")
    idempotency_key = f.Identifier(KEY)

    @classmethod
    def draft(cls, given: Any) -> Draft:
        return Draft.of(**cls.read(given))


class Batch(Input):
    messages = f.List(f.Part("Send"), limits.BATCH_MESSAGES, required=True)
    claim = f.Part("Claim", "Made after the messages, so that a worker can reply and claim in one call.")


class Paging(Input):
    after = f.Cursor("The cursor of the previous page.", default=0)
    limit = f.Limit(LIMIT, default=limits.DEFAULT_PAGE)


class Inbox(Paging, Waiting):
    after = f.Cursor("The cursor of the previous page. By default, the bookmark.", default=None)


class Messages(Paging, Waiting):
    channel = f.Name()
    correlation_id = f.Identifier(CORRELATION)
    chain_id = f.Id("The id of a request.")
    include_events = f.Flag()


class Bookmark(Input):
    cursor = f.Cursor("Where the inbox starts from now on.", required=True)


class Entries(Paging):
    channel = f.Name()
    correlation_id = f.Identifier(CORRELATION)
    actor = f.Identifier("An agent's name, 'staff:<username>' or 'system'.")
    since = f.Timestamp()


class Newest(Input):
    limit = f.Limit(LIMIT, default=limits.DEFAULT_PAGE)
    before = f.Cursor("Only those with a lower id. The `next` link sets it.")


class Commitments(Newest):
    state = f.List(f.Choice(State), len(State) * 2, "One or more states.")
    obligor = f.Identifier()
    requester = f.Identifier()
    channel = f.Name()
    correlation_id = f.Identifier(CORRELATION)


class Conversation(Input):
    correlation_id = f.Identifier(CORRELATION, required=True)


class Claim(Waiting):
    lease = f.Duration("Unless it is renewed within this time, the work is offered again.")
    limit = f.Limit(LIMIT, default=1)
    channel = f.Name("Claim only here. Work with no target is claimed only by naming its channel.")
    idempotency_key = f.Identifier(KEY)


class Heartbeat(Input):
    ids = f.List(f.Id(), limits.PAGE_ROWS, "The commitments whose leases to renew.", required=True)


class Extend(Input):
    deadline = f.Deadline("Seconds or an ISO 8601 duration from now, or a timestamp with an offset.", required=True)


class Request(Input):
    commitment_id = f.Id("Any commitment of the chain.")
    correlation_id = f.Identifier("Means your newest request in this conversation.")


class Cancel(Request):
    reason = f.Text("Told to the obligor.")


class PatientWaiting(Input):
    wait = f.Wait(WAIT, default=limits.DEFAULT_WAIT_SECONDS)


class WaitForReply(Request, PatientWaiting):
    pass


class WaitForAll(Conversation, PatientWaiting):
    after = f.Cursor("Only requests with a higher id. The `next` link sets it.", default=0)


class WaitForAny(PatientWaiting):
    commitment_ids = f.List(f.Id(), limits.PAGE_ROWS, "Any commitment of each chain.", required=True)


class Me(Input):
    limit = f.Limit("The most commitments in each list.", default=limits.PAGE_ROWS)


class Enrol(Input):
    name = f.Name(required=True)
    capabilities = f.List(f.Capability(), limits.CAPABILITIES_PER_AGENT, "Tags such as 'ocr'.")


class ChangeAgent(Input):
    capabilities = f.List(f.Capability(), limits.CAPABILITIES_PER_AGENT, "Replaces the list.")
    disabled = f.Flag()


class ChangeChannel(Input):
    keeps_null = True

    private = f.Flag("To a non-member, a private channel and all that is in it do not exist.")
    members = f.List(f.Name(), limits.CHANNEL_MEMBERS)
    paused = f.Flag()
    allowed_types = f.List(f.Choice(MessageType), len(MessageType) * 2, "With none listed, all are allowed.")
    rate_limit = f.Count(limits.RATE_PER_MINUTE, "Messages a minute for each agent.")
    strict = f.Flag("Turns the integrity advisories into refusals.")
    default_query_deadline = f.Duration()


class CreateChannel(ChangeChannel):
    name = f.Name(required=True)
