"""No one else gets in."""

import mimetypes
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from sasi import SasiError
from sasi.web.server import serving
from tests.web.samples import saved

PATHS = [
    "/",
    "/findings",
    "/audit",
    "/earlier",
    "/findings.csv",
    "/model",
    "/static/page.js",
    "/report.css",
    "/summary",
    "/absent",
]


def send(address, target, form=None, **headers):
    connection = HTTPConnection(address.hostname, address.port)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection.request("POST" if form else "GET", target, form, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_only_the_key_from_the_pages_own_origin_gets_in(session):
    opened = session()
    form = f"question={opened.question().key}&action=yes"
    with serving(opened) as printed:
        address = urlsplit(printed)
        assert address.hostname == "127.0.0.1"
        right = f"/?{address.query}"
        refused = [send(address, path) for path in PATHS]
        refused += [send(address, wrong, form) for wrong in ("/", right[:-1], "/?key=%C3%A9")]
        for headers in (
            {"Host": f"shop.example:{address.port}"},
            {"Host": "127.0.0.1"},
            {"Origin": "http://shop.example"},
            {"Origin": f"http://127.0.0.1:{address.port + 1}"},
            {"Origin": "null"},
            {"Sec_Fetch_Site": "same-site"},
        ):
            refused += [send(address, right, body, **headers) for body in (None, form)]
        assert {response.status for response in refused} == {403}
        assert not any(address.query[4:] in response.text for response in refused)
        assert send(address, f"{right}&{form}").status == 200
        assert send(address, right, "question=none&action=yes").status == 409
        assert send(address, right, form + "x").status == 409
        assert not Path("labels.csv").exists()

        response = send(address, right, form, Origin=f"http://{address.netloc}")
        assert response.status == 200 and len(saved()) == 1
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "Set-Cookie" not in response.headers


def test_the_script_has_its_type_whatever_the_system_says(session, monkeypatch):
    monkeypatch.setattr(mimetypes, "guess_type", lambda *_: ("text/plain", None))
    with serving(session()) as printed:
        address = urlsplit(printed)
        for name, kind in (("page.js", "text/javascript"), ("page.css", "text/css")):
            response = send(address, f"/static/{name}?{address.query}")
            assert response.headers.get_content_type() == kind


def test_a_port_in_use_is_refused_and_each_start_has_its_own_key(session):
    opened = session()
    with serving(opened) as first, serving(opened) as second:
        assert urlsplit(first).query != urlsplit(second).query
        with pytest.raises(SasiError, match="cannot listen"), serving(opened, urlsplit(first).port):
            pass
