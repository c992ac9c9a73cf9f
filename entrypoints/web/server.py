"""The server: its socket, its routes, and its end."""

import errno
import os
import secrets
import signal
import socket
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Route

from gsd_journal.domain.core.errors import Run, Unavailable
from gsd_journal.engine import Project
from gsd_journal.entrypoints.web import live, posting
from gsd_journal.entrypoints.web.guard import Guard
from gsd_journal.entrypoints.web.pages import Pages

_LOOPBACK = "127.0.0.1"


class Server:
    """It is listening once it is made, so its address may be used before `serve` has begun."""

    def __init__(self, project: Project, port: int) -> None:
        self._socket = _listen(port)
        # It also names a lock in the browser, and such a name may not begin with a hyphen.
        token, port = secrets.token_hex(16), self._socket.getsockname()[1]
        self.address = f"http://{_LOOPBACK}:{port}/?token={token}"
        pages = Pages(project)
        routes = [
            *pages.routes(),
            Route("/changes", live.endpoint(pages.display, lambda: self._uvicorn.should_exit)),
            Route("/do/{action}", posting.endpoint(project), methods=["POST"]),
        ]
        application = Guard(Starlette(routes=routes, exception_handlers={404: pages.missing}), token, port)
        settings = uvicorn.Config(
            application, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
        )
        self._uvicorn: uvicorn.Server = uvicorn.Server(settings)
        # uvicorn passes on the signal that has stopped it, which would otherwise end the process as a failure.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._uvicorn.handle_exit)

    def serve(self) -> None:
        """Until a signal comes, and then until the commands under way are done."""
        self._uvicorn.run([self._socket])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()


def _listen(port: int) -> socket.socket:
    try:
        listening = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({os.strerror(error.errno or 0)})"
        raise Unavailable(f"Port {port} {cause}. Choose another or, for any free one, run: ", Run("gsd web")) from None
    # Its connections inherit this. Without it, each page would wait 40 ms for its headers to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
