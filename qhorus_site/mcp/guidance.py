"""What a model should do next, in words that need no memory of what came before."""

from commitments.models import Commitment
from commitments.outcomes import Outcome, Status
from commitments.rules.states import State
from messaging.vocabulary import MessageType

IDLE = "You owe nothing and await nothing. To wait for work, call claim_work(wait=25)."
UNREAD = "You have unread messages, which may hold results of your earlier requests: call check_inbox."


def to_close(job: Commitment) -> str:
    word = MessageType.RESPONSE if job.message_type == MessageType.QUERY else MessageType.DONE
    step = f"send_message(type='{word}', commitment_id={job.id}, content=<result>), or DECLINE with the reason."
    if job.lease_expires_at:
        step += f" Send a STATUS on it before {job.lease_expires_at:%Y-%m-%dT%H:%M:%SZ}, or it is offered again."
    return step


def for_owed_by_me(job: Commitment) -> str:
    if job.obligor is None:
        where = "" if job.target else f"(channel='{job.channel}')"
        return f"{job.id} is on offer and not yet yours. To take the oldest such work, call claim_work{where}."
    if job.is_question:
        state = f"is a question from {job.requester}, who needs the answer to go on with your request {job.about_id}"
    else:
        state = f"is yours, and you have {'not ' if job.state == State.OPEN else ''}started on it"
    read = f"read_messages(chain_id={job.chain_id})"
    return f"{job.id} {state}. Call {read} for the request and what has happened, then {to_close(job)}"


def for_owed_to_me(request: Commitment) -> str:
    return f"{request.id} is your request. Do not send it again: call wait_for_reply(commitment_id={request.id})."


def for_outcome(outcome: Outcome) -> str | None:
    again = f"wait_for_reply(commitment_id={outcome.commitment.chain_id})"
    if outcome.status == Status.PENDING:
        return f"No answer yet. Do not send the request again: call {again}."
    if outcome.status == Status.INPUT_REQUIRED:
        return f"`reply` is a question for you. Call {to_close(outcome.questions[0])} Then call {again}."
    return None
