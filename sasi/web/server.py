"""Serves the page on the loopback address, to nobody but the holder of its key."""

import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from flask import Flask, Response, request

from sasi.api.label import LabelSession
from sasi.web.listening import LOOPBACK, bound_socket, listening
from sasi.web.screens import make_app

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
# Python takes these from the registry on Windows, where `.js` may be text/plain.
_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}


@contextmanager
def serving(
    session: LabelSession, port: int = 0, respell: Callable[[str], str] = str
) -> Iterator[str]:
    """Answer in the background until the block ends. Yields the address, with its key.

    `respell` words the library's messages for whoever started the page.
    """
    app, key = make_app(session, respell), secrets.token_urlsafe(24)
    with bound_socket(LOOPBACK, port) as bound:
        _guard(app, key, port := bound.getsockname()[1])
        # After each system call, a request would wait Python's usual 5 ms for the learning thread.
        sys.setswitchinterval(_SWITCH_SECONDS)
        with listening(app, bound, _LARGEST_REQUEST, threads=6):
            yield f"http://{LOOPBACK}:{port}/?key={key}"


def _guard(app: Flask, key: str, port: int) -> None:
    """The key travels in each address. A cookie would go to every other port of this host too."""
    hosts = {name + f":{port}" * (port != 80) for name in (LOOPBACK, "localhost")}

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
        if response.status_code == 200 and (kind := _TYPES.get(request.path.rpartition(".")[2])):
            response.mimetype = kind
        return response
