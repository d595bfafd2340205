"""The tools. Each makes the REST view's call and fits its result. A docstring here is what the model reads."""

from collections.abc import Awaitable, Callable, Sequence
from inspect import cleandoc
from typing import Any, NamedTuple

from commitments import gate, lookups
from commitments.live import waits
from commitments.live.writer import writer
from commitments.models import Commitment
from commitments.outcomes import Outcome, Status
from messaging import agents, history, inbox
from messaging.db.threads import read, write
from messaging.drafts import Draft
from messaging.models import Message
from messaging.parties import Party
from messaging.vocabulary import MessageType
from qhorus_site.mcp import arguments, fitting, guidance
from qhorus_site.mcp.excerpts import Cut, excerpt
from qhorus_site.mcp.fitting import noted
from qhorus_site.wire import inputs, outputs
from qhorus_site.wire.fields import Input

Run = Callable[..., Awaitable[str]]
# More than one result ever has room for.
MOST_COMMITMENTS = 60


class Tool(NamedTuple):
    run: Run
    takes: type[Input]
    description: str
    read_only: bool
    destructive: bool


TOOLS: dict[str, Tool] = {}


def tool(takes: type[Input], read_only: bool = False, destructive: bool = False) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        TOOLS[run.__name__] = Tool(run, takes, cleandoc(run.__doc__ or ""), read_only, destructive)
        return run

    return register


@tool(inputs.Me, read_only=True)
async def list_my_commitments(party: Party, limit: int) -> str:
    """Call this first, and whenever you have lost track. It returns who you are, what you owe or may take (`owes`),
    the requests that you are waiting on (`owed`), and in `next_steps` the exact call to make for each."""
    mine = await read(lookups.standing, party, min(limit, MOST_COMMITMENTS))
    unread = (await read(inbox.page, party, None, 1)).results
    longest = max(len(mine.owes), len(mine.owed))

    def show(places: Sequence[int], cut: Cut) -> Any:
        owes, owed = mine.owes[: len(places)], mine.owed[: len(places)]
        truncated = mine.truncated or len(places) < longest
        steps = [*map(guidance.for_owed_by_me, owes), *map(guidance.for_owed_to_me, owed)]
        steps += [guidance.UNREAD] if unread else []
        agent = outputs.Agent.of(mine.agent)
        me = outputs.Me(agent, [*map(cut.commitment, owes)], [*map(cut.commitment, owed)], mine.bookmark, truncated)
        rest = "Only the oldest are shown. Close these and call again; list_pending_waits pages through `owed`."
        return noted(me, rest if truncated else None, next_steps=steps or [guidance.IDLE])

    return fitting.page(range(longest), show)


@tool(arguments.Send)
async def send_message(party: Party, wait: float | None = None, **fields: Any) -> str:
    """Sends a message. Choose its `type`:
    - COMMAND (do this) or QUERY (answer this), with a `target`, opens a commitment. Add wait=25 to get the `outcome`
      in this call, a `deadline` to bound the work, and an `idempotency_key` to make a repeat harmless.
    - DONE closes a COMMAND that you owe, and RESPONSE a QUERY. Put the result in `content` or `data`.
    - DECLINE (you will not do it) or FAILURE (you tried and could not) closes it, with the reason in `content`.
    - HANDOFF passes it to another `target`. You then owe nothing, and the requester waits for them.
    - STATUS reports progress and renews your lease. On your own request it nudges the worker.
    - QUERY with your job's commitment_id asks its requester a question. wait_for_reply gets the answer.
    - EVENT records `telemetry` and reaches nobody.
    Always name the job with `commitment_id`; to answer a worker's question, that is the question's id and not your
    request's. Read the `advisories`: they say what was irregular about the message."""
    sent, outcome = await waits.send(party, Draft.of(**fields), wait)
    note = guidance.for_outcome(outcome) if outcome else None
    return fitting.one(lambda cut: noted(cut.sent(sent, outcome), note))


@tool(inputs.WaitForReply, read_only=True)
async def wait_for_reply(party: Party, wait: float, **request: Any) -> str:
    """Waits for the result of a request, through every handoff. Name it by commitment_id. The `status` is:
    - pending: time ran out and nothing changed. Call again.
    - input_required: `reply` is the worker's question. Answer it with a RESPONSE, then call again.
    - fulfilled: `reply` is the result.
    - declined, failed, expired or cancelled: it is over, and `reply` says why.
    A result is never used up, so it is always safe to call again."""
    return _outcome(await waits.for_reply(party, await waits.named(party, **request), wait))


@tool(inputs.WaitForAll, read_only=True)
async def wait_for_all(party: Party, correlation_id: str, wait: float, after: int) -> str:
    """Waits for all the requests that you sent with one correlation_id, and returns an outcome for each, as
    wait_for_reply does. It returns early when one needs input. Use it after giving parts of a job to several agents."""
    found = await waits.for_all(party, correlation_id, wait, after)
    asking = next((outcome for outcome in found.results if outcome.status == Status.INPUT_REQUIRED), None)

    def show(some: Sequence[Outcome], cut: Cut) -> Any:
        notes, rest = [], None
        if asking:
            notes.append(f"A worker has a question: call wait_for_reply(commitment_id={asking.commitment.chain_id}).")
        elif any(outcome.status == Status.PENDING for outcome in found.results):
            notes.append("Some are still pending. Call again.")
        if some and (found.more or len(some) < len(found.results)):
            rest = f"wait_for_all(correlation_id={correlation_id!r}, after={some[-1].commitment.chain_id}, wait=0)"
            notes.append("There are more outcomes: `next` is the call that gets them.")
        return noted(outputs.Outcomes([cut.outcome(outcome) for outcome in some], rest), " ".join(notes))

    return fitting.page(found.results, show)


@tool(inputs.Cancel, destructive=True)
async def cancel_wait(party: Party, reason: str | None = None, **request: Any) -> str:
    """Withdraws a request of yours for good, and tells its worker to stop. If it has already ended, you get its real
    outcome. You need not call this to stop waiting: a request stays open whether you wait or not."""
    return _outcome(await waits.cancel(party, await waits.named(party, **request), reason))


@tool(inputs.Newest, read_only=True)
async def list_pending_waits(party: Party, limit: int, before: int | None = None) -> str:
    """Lists your requests that have not ended, newest first. Pass an `id` to wait_for_reply to get its result."""
    found = await read(lookups.pending, party, min(limit, MOST_COMMITMENTS), before)

    def show(some: Sequence[Commitment], cut: Cut) -> Any:
        more = found.before is not None or len(some) < len(found.results)
        rest = f"list_pending_waits(before={some[-1].id})" if more else None
        listing = outputs.Commitments([cut.commitment(row) for row in some], rest)
        return noted(listing, rest and "There are more: `next` is the call that gets them.")

    return fitting.page(found.results, show)


@tool(arguments.Extend)
async def extend_deadline(party: Party, deadline: Any, **request: Any) -> str:
    """Gives a request of yours a new deadline, before the old one passes. Name it by commitment_id."""
    extended = await writer.carry_out(gate.Extend(party, await waits.named(party, **request), deadline))
    return fitting.one(lambda cut: cut.commitment(extended))


@tool(arguments.Claim)
async def claim_work(party: Party, wait: float, limit: int, **fields: Any) -> str:
    """Takes the oldest waiting job that is for you or for one of your capabilities. Use wait=25 to wait for one.
    You then owe it: do what `request` asks, minding any `handoffs`, and close it with send_message and the
    commitment's id. With a `lease`, a job goes to another worker unless you send a STATUS on it in each such period.
    Jobs that you claimed earlier are not returned again: list_my_commitments has them."""
    jobs = await writer.claim(gate.Claim(party, min(limit, arguments.MOST_JOBS), **fields), wait)

    def show(some: Sequence[gate.Job], cut: Cut) -> Any:
        shown = [cut.job(job) for job in some]
        notes = [f"When it is finished, call {guidance.to_close(job.commitment)}" for job in some[:1]]
        if any(len(job.handoffs) > len(short.handoffs) for job, short in zip(some, shown, strict=True)):
            notes.append("Only the latest handoffs are shown: read_messages with the chain_id has them all.")
        if rest := [job.commitment.id for job in jobs[len(some) :]]:
            notes.append(f"You also claimed {rest}, which did not fit here: list_my_commitments has them.")
        return noted(outputs.Jobs(shown), " ".join(notes) or "No work is waiting. Call again with wait=25.")

    return fitting.page(jobs, show, keep_all=True)


@tool(inputs.Inbox)
async def check_inbox(party: Party, after: int | None, limit: int, wait: float) -> str:
    """Returns what others sent that concerns you, oldest first: requests, results, questions and cancellations.
    With no `after`, it starts from your bookmark. Once you have dealt with a page, call again with its `cursor` as
    `after`: that also moves your bookmark, so you will not see those messages again after losing your memory."""
    if after is not None:
        await write(inbox.save_bookmark, party, after)
    return _messages(await inbox.wait_for_page(party, after, limit, wait))


@tool(inputs.Messages, read_only=True)
async def read_messages(party: Party, after: int, limit: int, wait: float, **selection: Any) -> str:
    """Reads history, oldest first: of one request (chain_id), one conversation (correlation_id) or one channel.
    For the next page, call again with the `cursor` as `after`."""
    return _messages(await history.wait_for_messages(party, history.Selection(**selection), after, limit, wait))


@tool(arguments.Message, read_only=True)
async def get_message(party: Party, id: int, offset: int) -> str:
    """Returns one message. A long one comes in parts: call again with `next_offset` as `offset` until that is null.
    Its `content` comes first. Then `data` that is too long comes as stretches of JSON in `data_text`, to be joined."""
    message = await read(history.message, party, id)
    return fitting.one(lambda cut: excerpt(message, offset, cut.chars))


@tool(arguments.Agents, read_only=True)
async def list_agents(party: Party, after: str, capability: str | None = None) -> str:
    """Lists the agents, with their capabilities and when each last called. A request's `target` is an agent's name,
    'capability:<tag>' for any one agent with that tag, or 'staff' for a person."""
    listing = sorted((agent for agent, _ in await read(agents.listing, party)), key=lambda agent: agent.name.lower())
    found = [
        outputs.Agent.of(agent)
        for agent in listing
        if agent.name.lower() > after.lower() and (capability is None or capability in agent.capabilities)
    ]

    def show(some: Sequence[outputs.Agent], cut: Cut) -> Any:
        rest = f"There are more: call again with after='{some[-1].name}'." if len(some) < len(found) else None
        return noted(outputs.Agents([*some]), rest)

    return fitting.page(found, show)


@tool(arguments.ContextUse)
async def report_context(party: Party, **fields: Any) -> str:
    """Reports how full your context window is, so that operators are warned before you run out. When it is nearly
    full, also HANDOFF what you owe, or send a STATUS on each job with the notes that you will need to resume it."""
    telemetry = {name: fields.pop(name) for name in ("context_window_pct", "token_count") if name in fields}
    return await send_message(party, type=MessageType.EVENT, telemetry=telemetry, **fields)


def _outcome(outcome: Outcome) -> str:
    return fitting.one(lambda cut: noted(cut.outcome(outcome), guidance.for_outcome(outcome)))


def _messages(found: history.Page[Message]) -> str:
    def show(some: Sequence[Message], cut: Cut) -> Any:
        more = len(some) < len(found.results)
        shown = outputs.Messages([cut.message(row) for row in some], some[-1].id if more else found.cursor)
        return noted(shown, f"There are more messages: call again with after={shown.cursor}." if more else None)

    return fitting.page(found.results, show)
