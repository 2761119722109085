"""Runs a WSGI application on waitress, for the labelling page and for the service."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import waitress
from waitress import wasyncore

from sasi.errors import SasiError

LOOPBACK = "127.0.0.1"
_SECONDS_TO_FINISH = 30


def bound_socket(host: str, port: int) -> socket.socket:
    """Not left to waitress, whose SO_REUSEADDR lets Windows share a busy port in silence."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise SasiError(
            f"cannot listen on {host}, port {port}: {cause}; `port=0` takes a free port"
        ) from None


@contextmanager
def listening(app: Any, bound: socket.socket, largest_body: int, threads: int) -> Iterator[None]:
    """Answer in the background until the block ends. Requests under way are finished."""
    sockets: dict[int, Any] = {}
    server: Any = waitress.create_server(
        app,
        sockets,
        sockets=[bound],
        threads=threads,
        max_request_body_size=largest_body,
        # Past these sizes, waitress would put users' texts into temporary files.
        inbuf_overflow=largest_body,
        outbuf_overflow=1 << 30,
        ident="",
    )
    logging.getLogger("waitress.queue").disabled = True  # it warns whenever a request waits
    loop = threading.Thread(target=server.run, daemon=True)
    loop.start()
    try:
        yield
    finally:
        server.accepting = False
        server.task_dispatcher.shutdown(timeout=_SECONDS_TO_FINISH)
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))  # in their own thread
        loop.join(1)
