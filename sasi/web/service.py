"""`sasi serve`: verdicts as JSON over HTTP. It keeps and logs no text."""

import ipaddress
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import orjson
from flask import Flask, Response, abort, request
from threadpoolctl import threadpool_limits
from werkzeug.exceptions import HTTPException

from sasi.errors import SasiError
from sasi.web.listening import bound_socket, listening

LARGEST_BODY, MOST_TEXTS = 4_000_000, 10_000  # bytes; texts
_SHORTEST_KEY, _THREADS = 16, 4

Judge = Callable[[list[Any]], list[dict[str, Any]]]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_access(host: str, key: str) -> None:
    if (key or not _is_loopback(host)) and len(key) < _SHORTEST_KEY:
        need = "a key is" if key else f"other machines can reach {host!r}, so it needs a key:"
        raise SasiError(
            f"{need} {_SHORTEST_KEY} characters or more, in the environment variable SASI_KEY. "
            "Clients send it as the header 'Authorization: Bearer KEY'"
        )


@contextmanager
def serving(judge: Judge, host: str, port: int, key: str = "") -> Iterator[str]:
    """Answer in the background until the block ends. Yields the address."""
    check_access(host, key)
    bound = bound_socket(host, port)
    app = make_app(judge, key)
    # Each request has a thread; BLAS's own would only wait for one another.
    with threadpool_limits(1, "blas"), listening(app, bound, LARGEST_BODY, _THREADS):
        yield f"http://{f'[{host}]' if ':' in host else host}:{bound.getsockname()[1]}"


def _json(value: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, mimetype="application/json")


def _check_caller(key: str) -> None:
    if key:
        given = request.headers.get("Authorization", "")
        if not secrets.compare_digest(given.encode(), f"Bearer {key}".encode()):
            abort(401, "send the key as the header 'Authorization: Bearer KEY'")
    # With no key, a web page in the user's browser must not get in, under any host's name.
    elif "Origin" in request.headers or not _is_loopback(urlsplit(request.url).hostname or ""):
        abort(403, "with no key, only programs on this machine may ask")


def _texts_of(body: bytes) -> list[Any]:
    try:
        asked = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        abort(400, f"the body is not JSON: {error}")
    texts = asked.get("texts") if isinstance(asked, dict) else None
    if not isinstance(texts, list) or not all(isinstance(x, str | dict | None) for x in texts):
        abort(400, 'send {"texts": [...]}, with a string or a row for each text')
    if len(texts) > MOST_TEXTS:
        abort(413, f"there are {len(texts):,} texts, and the limit is {MOST_TEXTS:,}; send fewer")
    return texts


def make_app(judge: Judge, key: str) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.get("/health")
    def health() -> Response:
        return _json({"status": "ok"})

    @app.post("/score")
    def score() -> Response:
        _check_caller(key)
        try:
            return _json({"results": judge(_texts_of(request.get_data()))})
        except SasiError as error:
            abort(400, str(error))

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        return _json({"error": error.description}, error.code or 500)

    return app
