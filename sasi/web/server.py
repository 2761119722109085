"""Serves the page on the loopback address, to nobody but the holder of its key."""

import logging
import secrets
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import waitress
from flask import Flask, Response, request
from waitress import wasyncore

from sasi.api.label import LabelSession
from sasi.errors import SasiError
from sasi.web.screens import make_app

HOST = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_LARGEST_REQUEST = 1 << 24  # bytes; a filled-in sheet must fit
_SWITCH_SECONDS = 0.0005


@contextmanager
def serving(
    session: LabelSession, port: int = 0, respell: Callable[[str], str] = str
) -> Iterator[str]:
    """Answer in the background until the block ends. Yields the address, with its key.

    `respell` words the library's messages for whoever started the page.
    """
    app, key = make_app(session, respell), secrets.token_urlsafe(24)
    sockets: dict[int, Any] = {}
    try:
        server: Any = waitress.create_server(
            app,
            sockets,
            host=HOST,
            port=port,
            threads=6,
            max_request_body_size=_LARGEST_REQUEST,
            ident="",
        )
    except OSError as error:
        wasyncore.close_all(sockets)
        raise SasiError(
            f"cannot listen on port {port}: {error.strerror}; `port=0` takes a free one"
        ) from None
    _guard(app, key, int(server.effective_port))
    logging.getLogger("waitress.queue").disabled = True  # it warns whenever a request waits
    # After each system call, a request would wait Python's usual 5 ms for the learning thread.
    sys.setswitchinterval(_SWITCH_SECONDS)
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield f"http://{HOST}:{server.effective_port}/?key={key}"
    finally:
        server.task_dispatcher.shutdown()  # a label that is being saved is finished
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))  # in their own thread


def _guard(app: Flask, key: str, port: int) -> None:
    """The key travels in each address. A cookie would go to every other port of this host too."""
    hosts = {name + f":{port}" * (port != 80) for name in (HOST, "localhost")}

    @app.before_request
    def refuse_strangers() -> Response | None:
        host = request.headers.get("Host", "")
        if (
            host in hosts
            and request.headers.get("Origin") in (None, f"http://{host}")
            and request.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
            and secrets.compare_digest(request.args.get("key", "").encode(), key.encode())
        ):
            return None
        refusal = "Paste the whole address that sasi label printed. It is new each time it starts."
        return Response(refusal, 403, mimetype="text/plain")

    @app.url_defaults
    def add_key(endpoint: str, values: dict[str, Any]) -> None:
        values["key"] = key

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
