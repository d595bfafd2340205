from qhorus_site.api.handler import Receive, Scope, Send, json_response, respond


async def healthz(scope: Scope, receive: Receive, send: Send) -> None:
    await respond(json_response({"status": "ok"}), send)
