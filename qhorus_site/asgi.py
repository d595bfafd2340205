"""The ASGI application: agents' protocols run on the event loop, and pages for people go through Django's handler."""

import asyncio
import os
from typing import Any

import django
from django.utils.module_loading import import_string

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")
django.setup(set_prefix=False)

from qhorus_site import runtime  # noqa: E402
from qhorus_site.api import handler, socket  # noqa: E402
from qhorus_site.api.handler import Receive, Scope, Send  # noqa: E402
from qhorus_site.operations.transit import metered  # noqa: E402

# By the path's first segment. Each is loaded on first use, so a site pays only for what it serves.
MOUNTS = {
    "healthz": "qhorus_site.operations.probes.healthz",
    "readyz": "qhorus_site.operations.probes.readyz",
    "metrics": "qhorus_site.operations.metrics.application",
    "mcp": "qhorus_site.mcp.app.application",
    "a2a": "qhorus_site.a2a.app.application",
    ".well-known": "qhorus_site.a2a.app.application",
}
PAGES = "qhorus_site.pages.application"
_loaded: dict[str, Any] = {}


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        return await _lifespan(receive, send)
    if scope["type"] == "websocket":
        return await socket.application(scope, receive, send)
    await metered(_route, scope, receive, send)


async def _route(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["path"].startswith(handler.ROOT):
        return await handler.application(scope, receive, send)
    name = MOUNTS.get(scope["path"][1:].partition("/")[0], PAGES)
    if name not in _loaded:
        _loaded[name] = await asyncio.to_thread(import_string, name)
    await _loaded[name](scope, receive, send)


async def _lifespan(receive: Receive, send: Send) -> None:
    await receive()
    async with runtime.serving():
        await send({"type": "lifespan.startup.complete"})
        await receive()
    await send({"type": "lifespan.shutdown.complete"})
