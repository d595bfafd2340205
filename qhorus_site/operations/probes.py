"""For load balancers and supervisors. Neither probe needs a key, or minds the Host that it is called by."""

from messaging.db.threads import read
from messaging.refusals import Refusal, Unavailable
from qhorus_site.api.handler import Receive, Scope, Send, json_response, problem_response, respond
from qhorus_site.operations.quiet import beat_gone_quiet


async def healthz(scope: Scope, receive: Receive, send: Send) -> None:
    await respond(json_response({"status": "ok"}), send)


async def readyz(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        if reason := await read(beat_gone_quiet):
            raise Unavailable(reason)
    except Refusal as refusal:
        return await respond(problem_response(refusal), send)
    await healthz(scope, receive, send)
