"""The screens. Each request is answered with a whole page, of which the script swaps in parts."""

import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, g, render_template, request, send_file
from jinja2 import ChoiceLoader, PackageLoader, StrictUndefined
from werkzeug.utils import secure_filename

from sasi.api.label import FILTERS, UNSHOWABLE, Filter, LabelSession, Search
from sasi.errors import SasiError
from sasi.progress import beginning, counted, ending

_LISTED = 30
_READY = 4  # questions, so that the page can go on while a save is slow

screens = Blueprint("page", __name__)


def make_app(session: LabelSession, respell: Callable[[str], str]) -> Flask:
    """It has no guard of its own: see `server.serving`."""
    app = Flask(__name__)
    loader = ChoiceLoader([PackageLoader("sasi.web"), PackageLoader("sasi.reports")])
    app.jinja_options = {"loader": loader, "undefined": StrictUndefined, "trim_blocks": True}
    app.jinja_env.filters |= FILTERS | {"clip": beginning, "counted": counted, "ending": ending}
    app.jinja_env.filters |= {
        "number": "{:,.0f}".format,
        "place": "{:.2%}".format,
        "respell": respell,
    }
    app.add_url_rule("/report.css", "style", lambda: render_template("style.css"))
    app.before_request(lambda: vars(g).update(session=session, respell=respell))
    app.register_blueprint(screens)
    return app


def _page(template: str, status: int = 200, **values: Any) -> Response:
    search = Search(request.args.get("search", ""))
    page = render_template(f"{template}.html", session=g.session, search=search, **values)
    return Response(UNSHOWABLE.sub("\ufffd", page), status)


@screens.before_request
def wait_for_the_first_ranking() -> Response | None:
    return _page("waiting", progress=progress) if (progress := g.session.progress) else None


@screens.errorhandler(SasiError)
@screens.errorhandler(OSError)
def show_failure(error: Exception) -> Response:
    message = g.respell(str(error))
    if request.method == "POST":  # the script keeps the page as it is, and shows this above it
        return Response(UNSHOWABLE.sub("\ufffd", message), 409, mimetype="text/plain")
    return _page("failure", 409, message=message)


def _act() -> dict[str, Any]:
    """Do what a form asks. Returns what the `status` macro needs to say what was done."""
    action, tab = request.form.get("action"), request.headers.get("X-Tab", "")
    step, result = g.session.last_step(tab), None
    if action == "undo":
        result = step and g.session.undo(step.question.key, tab)
    elif action == "skipped":
        g.session.ask_skipped_again()
    elif action == "afresh":
        g.session.begin_audit(afresh=True)
    elif action == "sheet":
        result = _add_sheet()
    elif request.method == "POST":
        result = g.session.answer(request.form.get("question", ""), action, tab)
    return {"action": action, "result": result}


def _add_sheet() -> int:
    upload = request.files["sheet"]
    with tempfile.TemporaryDirectory() as folder:
        upload.save(path := Path(folder) / (secure_filename(upload.filename or "") or "sheet"))
        try:
            return g.session.add_sheet(path)
        except SasiError as error:
            raise SasiError(str(error).replace(str(path), path.name)) from None


@screens.route("/", methods=["GET", "POST"])
def label() -> Response:
    return _page("label", **_act(), questions=g.session.questions(_READY), tally=g.session.tally())


@screens.route("/audit", methods=["GET", "POST"])
def audit() -> Response:
    done, report = _act(), None
    if request.method == "GET":  # the next text does not wait for the estimates
        g.session.begin_audit()
        report = g.session.audit_report()
    questions, tally = g.session.questions(_READY, audit=True), g.session.tally(audit=True)
    return _page("auditing", **done, questions=questions, tally=tally, report=report)


@screens.route("/earlier", methods=["GET", "POST"])
def earlier() -> Response:
    done, skipped = _act(), bool(request.args.get("skipped"))
    rows = g.session.labels(request.args.get("search", ""), skipped)
    return _page("earlier", **done, rows=rows, top=_top())


@screens.get("/findings")
@screens.get("/findings.<any(xlsx, csv, html):kind>")
def findings(kind: str = "") -> Response:
    given: dict[str, Any] = {name: request.args.get(name, "").strip() for name in vars(Filter())}
    wanted = Filter(**given)
    found = g.session.findings(wanted, _top())
    if kind:
        return _download(f"findings.{kind}", found.save) if len(found) else abort(404)
    return _page("findings", wanted=wanted, found=found, top=_top())


@screens.get("/summary")
def summary() -> Response:
    """Apart from the list, which does not wait for it."""
    return _page("overview", summary=g.session.summary())


@screens.get("/audit.<any(html, xlsx, csv):kind>")
def download_audit(kind: str) -> Response:
    audited = g.session.audited()
    return _download(f"audit.{kind}", audited.save if kind == "html" else audited.table().save)


@screens.get("/model")
def download_model() -> Response:
    return _download("model.sasi", g.session.save_model)


def _download(name: str, save: Callable[[Path], None]) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder) / name)
        return send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=name)


def _top() -> int:
    return max(request.args.get("top", _LISTED, int), 1)
