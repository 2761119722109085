"""Every command as a whole process: wall time, peak memory, and growth at ten times the size.

python -m benchmarks.scale [CORPORA_DIR] [start|score|cores|fit|corpus]

Each side has one core unless its row says otherwise. A short run is the best of three.
"""

import os
import random
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import CORPORA, chosen, corpus, kinds_of_text, table, texts_of
from sasi.files.writing import write_rows

SASI = (sys.executable, "-m", "sasi")
PEER = (sys.executable, Path(__file__).resolve().with_name("peers.py"))
SEED = CORPORA.resolve() / "amazon-sentences.jsonl"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
REPEATED_BELOW = 15  # seconds

# A process starts with its parent's peak memory, so a tiny one stands between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(*command):
    """Seconds, and the megabytes of the largest process."""
    found = []
    while len(found) < 3 and (not found or found[0][0] < REPEATED_BELOW):
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, env=os.environ | ONE_THREAD, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        found.append(tuple(map(float, done.stdout.split())))
    return min(found)


def cell(measured):
    seconds, megabytes = measured
    return f"{seconds:.3g} s, {megabytes:,.0f} MB"


def labelled(folder, name, rows=None):
    dataset, path = corpus(name)[0], folder / f"{name}-{rows}.jsonl"
    pairs = list(zip(dataset.rows, dataset.labels, strict=True))
    chosen_pairs = random.Random(0).sample(pairs, rows or len(pairs))
    write_rows(path, ({"text": row["text"], "label": label} for row, label in chosen_pairs))
    return path


def unlabelled(folder, texts, rows):
    """The texts over and over, each with its number, so that none is a copy."""
    path = folder / "texts.jsonl"
    write_rows(path, ({"text": f"{n} {text}"} for n, text in enumerate(islice(cycle(texts), rows))))
    return path


def trained(folder, name):
    subprocess.run(
        [*SASI, "train", labelled(folder, name), "--out", folder / "model"],
        check=True,
        capture_output=True,
    )
    return folder / "model"


def start(folder):
    yield "`sasi --help`", cell(measure(*SASI, "--help"))
    yield '`python -c "import typer"`', cell(measure(sys.executable, "-c", "import typer"))
    yield (
        "`sasi explain`",
        cell(measure(*SASI, "explain", trained(folder, "semeval2018"), "Oh, great.")),
    )


def score(folder):
    for kind, (name, texts) in kinds_of_text().items():
        model = trained(folder, name)
        subprocess.run([*PEER, "train", labelled(folder, name), folder / "peer"], check=True)
        ours, theirs = [], []
        for rows in (1, 1000, 100_000, 1_000_000):
            path = unlabelled(folder, texts, rows)
            ours.append(cell(measure(*SASI, "score", model, path, "--jobs", 1)))
            if rows <= 1000 or (rows == 100_000 and kind != "whole reviews"):
                theirs.append(cell(measure(*PEER, "score", path, folder / "peer")))
        yield f"`sasi score`, {kind}", *ours
        yield "the SVM script", *theirs


def cores(folder):
    name, texts = kinds_of_text()["tweets"]
    command = (*SASI, "score", trained(folder, name), unlabelled(folder, texts, 1_000_000))
    one, every = measure(*command, "--jobs", 1), measure(*command)
    yield "`sasi score`, a million tweets", cell(one), cell(every), f"{one[0] / every[0]:.2f}"


def fit(folder):
    files = [labelled(folder, "headlines", rows) for rows in (2670, 26_700)]
    model = folder / "model"
    commands = {
        "`sasi eval --folds 5 --method hybrid`": lambda f: (
            *SASI,
            "eval",
            f,
            "--method",
            "hybrid",
            "--jobs",
            1,
        ),
        "the SVM's `cross_val_predict`": lambda f: (*PEER, "eval", f),
        "`sasi train`": lambda f: (*SASI, "train", f, "--out", model),
        "`sasi train --method sasi`": lambda f: (
            *SASI,
            "train",
            f,
            "--out",
            model,
            "--method",
            "sasi",
        ),
        "the SVM's `fit`": lambda f: (*PEER, "train", f, model),
        "`sasi extract-patterns`": lambda f: (*SASI, "extract-patterns", f),
        "`sasi lexicon`": lambda f: (*SASI, "lexicon", f, "--out", folder / "lexicon.csv"),
    }
    for name, command in commands.items():
        yield name, *(cell(measure(*command(file))) for file in files)


def with_corpus(folder):
    model, out, cells = trained(folder, "amazon-sentences"), folder / "out.jsonl", {}
    for rows in (100_000, 1_000_000):
        path = unlabelled(folder, kinds_of_text()["review sentences"][1], rows)
        scored = folder / "scored.jsonl"
        for name, arguments in {
            "extract-patterns": (SEED, "--corpus", path),
            "expand": ("--seed", SEED, "--corpus", path, "--out", out),
            "suggest": ("--seed", SEED, "--corpus", path),
            "score --top 100": (model, path, "--jobs", 1),
            "score --sentences": (model, path, "--jobs", 1, "--out", scored),
            "audit": (scored, "--out", folder / "sheet.csv"),
        }.items():
            cells.setdefault(name, []).append(cell(measure(*SASI, *name.split(), *arguments)))
        tweets = unlabelled(folder, texts_of("tweets-hashtags"), rows)
        cells.setdefault("tags", []).append(cell(measure(*SASI, "tags", tweets, "--out", out)))
    for name, row in cells.items():
        yield f"`sasi {name}`", *row


PARTS = {
    "start": (start, "Start-up", ["whole process"]),
    "score": (score, "Scoring a file with hybrid", ["1 text", "1,000", "100,000", "1,000,000"]),
    "cores": (cores, "All cores", ["one core", "all cores", "ratio"]),
    "fit": (fit, "Labelled headlines", ["2,670 rows", "26,700"]),
    "corpus": (with_corpus, "Unlabelled texts", ["100,000 rows", "1,000,000"]),
}

if __name__ == "__main__":
    for part in chosen(PARTS):
        rows, title, headings = PARTS[part]
        with tempfile.TemporaryDirectory() as scratch:
            table(title, ["command", *headings], rows(Path(scratch)))
