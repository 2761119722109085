"""What labelling on the page yields, and how quickly the page answers.

python -m benchmarks.label [CORPORA_DIR] [yield] [times]

The times are taken in Chromium, and need playwright.
"""

import random
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

import sasi
from benchmarks.common import CORPORA, chosen, table
from benchmarks.find import EVERY_ROW, haystack, keeping
from sasi.files.reading import read_records
from sasi.web.server import serving

LABELS, REVIEWS, PRESSES = 100, 20_000, 40
GLANCE = 300  # ms; the page takes no answer to a text that it has only just shown

# From the key to the frame that has the next text, by the browser's own clock.
PRESS = """key => new Promise(resolve => {
  const start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => resolve(performance.now() - start));
  }).observe(document.getElementById("question"), {childList: true});
  document.getElementById(key).click();
})"""


def found_by_labelling(rows, out):
    """The corpus's labels answer. The model has learnt from each before the next is picked."""
    truth = [row.pop("truth") for row in rows]
    with sasi.label(rows, out, budget=EVERY_ROW) as session:
        for _ in range(LABELS):
            session.wait()
            question = session.question()
            line = int(question.place.rpartition(":")[2])  # its sentence may be a part of the row
            session.answer(question.key, "yes" if truth[line - 1] else "no")
        return session.tally().found


def yields(folder):
    everything, folds = haystack()
    for name, keys in (("alone", ()), ("in its review", ("source_text",))):
        parts = [[everything[n] for n in np.flatnonzero(folds == fold)] for fold in (0, 1)]
        outs = (folder / f"{name}-{fold}.csv" for fold in (0, 1))
        yield name, *map(found_by_labelling, (keeping(rows, *keys) for rows in parts), outs)


def spread(values):
    return f"{np.median(values):.0f}", f"{np.quantile(values, 0.95):.0f}"


def times(folder):
    from playwright.sync_api import sync_playwright

    lots = random.Random(0)
    rows = list(read_records(CORPORA / "amazon-reviews.jsonl"))
    lots.shuffle(rows)
    session = sasi.label(rows[:REVIEWS], folder / "labels.csv")
    with session, serving(session) as address, sync_playwright() as playwright:
        session.wait()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def press(pause=GLANCE):
            page.wait_for_timeout(pause)
            return page.evaluate(PRESS, lots.choice(["yes", "no", "no"]))

        def visit(screen):
            start = time.perf_counter()
            page.goto(address.replace("/?", f"/{screen}?"))
            return 1000 * (time.perf_counter() - start)

        for earlier in (0, 500):
            while session.tally().labelled < earlier:
                session.answer(session.question().key, lots.choice(["yes", "no", "no"]))
            session.wait()
            page.goto(address)
            yield earlier, "next text, while it learns", *spread([press() for _ in range(PRESSES)])
            rankings = []
            for _ in range(10):
                session.wait()
                page.wait_for_timeout(GLANCE)
                start = time.perf_counter()
                press(0)
                page.evaluate("saves")  # a slow save outlasts the next text
                session.wait()
                rankings.append(1000 * (time.perf_counter() - start))
            yield earlier, "new ranking", *spread(rankings)
        yield 500, "the Findings screen", *spread([visit("findings") for _ in range(5)])
        visit("audit")
        yield 500, "next review to audit", *spread([press() for _ in range(150)])


PARTS = {
    "yield": (yields, "Haystack: sarcastic of 100 labelled", ["sentence", "fold 1", "fold 2"]),
    "times": (times, "Milliseconds, 20,000 reviews", ["labels", "wait", "median", "95%"]),
}

if __name__ == "__main__":
    for part in chosen(PARTS):
        rows, title, headings = PARTS[part]
        with tempfile.TemporaryDirectory() as scratch:
            table(title, headings, rows(Path(scratch)))
