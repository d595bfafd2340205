import socket
from contextlib import ExitStack

import uvicorn
from anyio.from_thread import start_blocking_portal

from qhorus_site import asgi, runtime


class Server(ExitStack):
    """uvicorn on a thread of this process. The socket lasts for the session, and the runtime for one test."""

    def __enter__(self):
        super().__enter__()
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.portal = self.enter_context(start_blocking_portal(backend_options={"use_uvloop": True}))
        config = uvicorn.Config(asgi.application, lifespan="off", log_config=None, access_log=False)
        config.timeout_graceful_shutdown = 2
        server = uvicorn.Server(config)
        self.portal.start_task_soon(server.serve, [listener])
        self.callback(setattr, server, "should_exit", True)
        return self

    def serving(self):
        return self.portal.wrap_async_context_manager(runtime.serving())
