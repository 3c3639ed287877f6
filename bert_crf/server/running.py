"""Runs the server, and stops it on a signal whatever its clients do."""

import asyncio
import math
import signal
import sys
from types import FrameType

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

# How long a client may leave an answer unread, usually and once the server is stopping.
DOWNLOAD_SECONDS, LAST_DOWNLOAD_SECONDS = 30.0, 3.0
# On Windows, select() fails on more than 512 sockets.
MAX_CONNECTIONS = 500 if sys.platform == "win32" else math.inf


def make_server(app: ASGIApp) -> uvicorn.Server:
    """A server that answers the requests it has accepted before it stops."""
    config = uvicorn.Config(
        app,
        http=_Connection,
        # Windows' default loop stops listening for good if a client leaves before it is accepted.
        loop="asyncio:SelectorEventLoop",
        ws="none",
        access_log=False,  # a URL may hold text
        log_config=None,
        proxy_headers=False,
    )
    return _Server(config)


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        super().handle_exit(sig, frame)
        # Another Ctrl+C ends the process. Python's own handler would wait for the model's thread.
        signal.signal(signal.SIGINT, signal.SIG_DFL)


class _Connection(H11Protocol):
    """Drops a client that stops reading, for which uvicorn would wait for ever."""

    _patience = DOWNLOAD_SECONDS
    _drop: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(high=0)  # so that any unsent byte pauses writing
        if len(self.connections) > MAX_CONNECTIONS:
            transport.abort()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._start_countdown()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_countdown()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._stop_countdown()

    def shutdown(self) -> None:
        self._patience = LAST_DOWNLOAD_SECONDS
        if self._drop:
            self._start_countdown()
        super().shutdown()

    def _start_countdown(self) -> None:
        self._stop_countdown()
        self._drop = self.loop.call_later(self._patience, self.transport.abort)

    def _stop_countdown(self) -> None:
        if self._drop:
            self._drop.cancel()
        self._drop = None
