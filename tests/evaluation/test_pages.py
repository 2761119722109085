"""Both reports as a browser lays them out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from sasi import evaluate, score, train
from tests.evaluation.samples import easy_rows, save

MARKUP = '<script>document.title = "x"</script><img src=x>'
ARABIC = "يا له من منتج رائع، تعطل بعد يوم واحد فقط ولم يرد أحد على رسائلي"
AWKWARD = [f"1 < 2 {MARKUP}", ARABIC, "w" * 3000, "half a \ud83d pair, \u202ereversed"]
WIDTHS = (320, 1280)

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
# Each page stands in a frame of a set width, and the outer page writes down what it sees there.
PROBE = """<script>onload = () => {
  const seen = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    intruders: page.querySelectorAll("script, img").length,
    text: page.body.textContent,
    rightToLeft: [...page.querySelectorAll(".text:dir(rtl)")].map(p => p.textContent),
    tallestPlot: Math.max(...[...page.querySelectorAll("svg")].map(s => s.clientHeight)),
  }));
  document.body.innerHTML = "<pre></pre>";
  document.querySelector("pre").textContent = JSON.stringify(seen);
}</script>"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    rows = easy_rows(classes=("no " + "n" * 200, MARKUP))
    # Each awkward text stands under both labels, so one of the two must be a mistake.
    rows += [row | {"text": text} for text in AWKWARD[:3] for row in rows[:2]]
    evaluate(rows, "hybrid", folds=3, positive=MARKUP, report=folder / "eval.html")

    texts = [{"text": text, "product": text, "stars": 2} for text in AWKWARD]
    model = train(rows[:60], positive=MARKUP)
    model.threshold_ = 0
    score(model, save(folder / "<img src=x>.jsonl", texts), report=folder / "score.html")
    return [(folder / name).read_text("utf-8") for name in ("eval.html", "score.html")]


@pytest.fixture(scope="module")
def seen(pages, tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    folder = tmp_path_factory.mktemp("browser")
    frames = "".join(
        f'<iframe width="{width}" height="800" srcdoc="{html.escape(page)}"></iframe>'
        for page in (page.replace("<details>", "<details open>") for page in pages)
        for width in WIDTHS
    )
    probe = folder / "probe.html"
    probe.write_text(f'<!DOCTYPE html><meta charset="utf-8">{PROBE}{frames}', "utf-8")
    command = [chromium, *FLAGS.split(), f"--user-data-dir={folder / 'profile'}", probe.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium does not start as root without it
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    frames = json.loads(html.unescape(re.search("<pre>(\\[.*)</pre>", run.stdout, re.DOTALL)[1]))
    assert len(frames) == len(pages) * len(WIDTHS)
    return frames


def test_markup_is_escaped_and_direction_overrides_are_gone(pages):
    for page in pages:
        assert "&lt;script&gt;" in page and "<script" not in page and "\u202e" not in page


def test_markup_stays_text(seen):
    assert all(frame["intruders"] == 0 and MARKUP in frame["text"] for frame in seen)


def test_nothing_overflows_on_a_phone_or_a_desktop(seen):
    assert [frame["overflow"] for frame in seen] == [0] * len(seen)
    assert all(frame["tallestPlot"] > 200 for frame in seen)


def test_arabic_runs_right_to_left(seen):
    for frame in seen:
        assert frame["rightToLeft"] and all(ARABIC in text for text in frame["rightToLeft"])
