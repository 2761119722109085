"""The screens. Each request is answered with a whole page, of which the script swaps in parts."""

import io
import math
import tempfile
from collections.abc import Callable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from flask import (
    Blueprint,
    Flask,
    Response,
    abort,
    current_app,
    render_template,
    request,
    send_file,
)
from jinja2 import StrictUndefined
from werkzeug.utils import secure_filename

from sasi.api.label import Filter, LabelSession
from sasi.errors import SasiError
from sasi.progress import counted
from sasi.web import showing

_PAGE_ROWS = 20

screens = Blueprint("page", __name__)


def make_app(session: LabelSession, respell: Callable[[str], str]) -> Flask:
    """It has no guard of its own: see `server.serving`."""
    app = Flask(__name__)
    app.config |= {"LABELLING": session, "RESPELL": respell}
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters |= showing.FILTERS
    app.register_blueprint(screens)
    return app


def _session() -> LabelSession:
    return current_app.config["LABELLING"]


def _page(template: str, status: int = 200, **values: Any) -> Response:
    page = render_template(f"{template}.html", session=_session(), **values)
    return Response(showing.showable(page), status)


@screens.before_request
def wait_for_the_first_ranking() -> Response | None:
    progress = _session().progress
    note = progress and current_app.config["RESPELL"](progress.note)
    return _page("waiting", progress=progress, note=note) if progress else None


@screens.errorhandler(SasiError)
@screens.errorhandler(OSError)
def show_failure(error: Exception) -> Response:
    message = current_app.config["RESPELL"](str(error))
    if request.method == "POST":  # the script keeps the page as it is, and shows this above it
        return Response(showing.showable(message), 409, mimetype="text/plain")
    return _page("failure", 409, message=message)


def _act() -> str:
    """Do what a form asks. Returns what the person should be told, if anything."""
    session, form = _session(), request.form
    action: Any = form.get("action")
    if request.method != "POST":
        return ""
    if action == "undo":
        session.undo(form.get("last", ""))
    elif action == "skipped":
        session.ask_skipped_again()
    elif action == "afresh":
        session.begin_audit(afresh=True)
    elif action == "sheet":
        return _add_sheet()
    elif (before := session.answer(form.get("question", ""), action)) is not None:
        changed = action == ("no" if before else "yes")
        if request.endpoint != "page.earlier":
            was = f"That text was already labelled {'sarcastic' if before else 'not sarcastic'}"
            return f"{was} elsewhere. " + ("Your answer replaces that." if changed else "It stays.")
    return ""


def _add_sheet() -> str:
    upload = request.files["sheet"]
    with tempfile.TemporaryDirectory() as folder:
        upload.save(path := Path(folder) / (secure_filename(upload.filename or "") or "sheet"))
        try:
            return f"Added {counted(_session().add_sheet(path), 'answer')} from the sheet."
        except SasiError as error:
            raise SasiError(str(error).replace(str(path), path.name)) from None


def _asking(audit: bool, notice: str) -> dict[str, Any]:
    session = _session()
    return {
        "notice": notice,
        "question": session.question(audit),
        "last": session.last_step(audit),
        "tally": session.tally(audit),
    }


@screens.route("/", methods=["GET", "POST"])
def label() -> Response:
    return _page("label", **_asking(False, _act()))


@screens.route("/audit", methods=["GET", "POST"])
def audit() -> Response:
    if request.method == "GET":
        _session().begin_audit()
    asking = _asking(True, _act())
    # The next review does not wait for the estimates. The page asks for them, unless that
    # would wipe a notice.
    later = request.method == "POST" and not asking["notice"]
    return _page("audit", **asking, report=None if later else _session().audit_report())


@screens.route("/earlier", methods=["GET", "POST"])
def earlier() -> Response:
    _act()
    search = request.args.get("search", "")
    found = _session().labels(search)
    return _page("earlier", query={"search": search}, total=len(found), **_paged(found))


@screens.get("/findings")
def findings() -> Response:
    session, wanted = _session(), _filter()
    confirmed, others = session.hits(wanted)
    only_confirmed = bool(confirmed) and "confirmed" in request.args
    paged = _paged(confirmed if only_confirmed else others)
    query = {name: value for name, value in asdict(wanted).items() if value}
    return _page(
        "findings",
        wanted=wanted,
        query=query,
        choices=session.choices(),
        confirmed=confirmed,
        others=len(others),
        only_confirmed=only_confirmed,
        whys=session.reasons(paged["rows"]),
        **paged,
    )


@screens.get("/findings.<any(xlsx, csv):kind>")
def download_findings(kind: str) -> Response:
    found = _session().findings(_filter())
    return _download(f"findings.{kind}", found.save) if len(found) else abort(404)


@screens.get("/audit.<any(html, xlsx, csv):kind>")
def download_audit(kind: str) -> Response:
    audited = _session().audited()
    return _download(f"audit.{kind}", audited.save if kind == "html" else audited.table().save)


@screens.get("/model")
def download_model() -> Response:
    return _download("model.sasi", _session().save_model)


def _download(name: str, save: Callable[[Path], None]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder) / name)
        return send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=name)


def _filter() -> Filter:
    return Filter(*(request.args.get(field.name, "").strip() for field in fields(Filter)))


def _paged(rows: list[Any]) -> dict[str, Any]:
    pages = max(1, math.ceil(len(rows) / _PAGE_ROWS))
    page = min(max(request.args.get("page", 1, int), 1), pages)
    return {"rows": rows[(page - 1) * _PAGE_ROWS :][:_PAGE_ROWS], "page": page, "pages": pages}
