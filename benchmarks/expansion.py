"""What a corpus is worth: with and without a teacher, off topic, and at scale.

python -m benchmarks.expansion [CORPORA_DIR] [labels | harm | teacher | scale ...]

`labels` also draws docs/labels.svg. `teacher` needs the neural extra.
"""

import resource
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.common import CORPORA, chosen, table
from benchmarks.label_curves import draw_curves
from sasi.data.corpus import read_corpus
from sasi.data.dataset import read_labelled
from sasi.data.folds import assign_folds
from sasi.files.rows import Row
from sasi.models.model import Model
from sasi.training.expansion import expand
from sasi.training.plan import Plan
from sasi.training.pool import Expansion, Pool, gather_pool
from sasi.training.seed import Seed
from sasi.training.students import train

ROOT = Path(__file__).parents[1]
SIZES = (50, 100, 200, 400, 800)
DRAWS = 5
CURVES = ("headlines", "sarcasm-v2-gen", "semeval2018.train", "sarcasm-v2-rq")
# A seed, and a corpus that is either on another topic or the seed's own at 2% positives.
HAZARDS = (
    ("headlines", None),
    ("sarcasm-v2-gen", None),
    ("headlines", "amazon-reviews"),
    ("sarcasm-v2-gen", "headlines"),
    ("semeval2018.train", "tweets-sentiment"),
    ("acl2014-irony", "sarcasm-v2-gen"),
    ("amazon-sentences", "amazon-reviews"),
)


@dataclass
class Study:
    """A labelled file: a quarter of it tests, and the rest gives the seeds and the corpus."""

    whole: Seed
    test: np.ndarray
    rest: np.ndarray

    @staticmethod
    def read(name: str) -> "Study":
        dataset = read_labelled([CORPORA / f"{name}.jsonl"])
        dataset = dataset.take(np.random.default_rng(1).permutation(len(dataset))[:12_000])
        whole = Seed.of(dataset)
        tests = assign_folds(whole.targets.classes, whole.targets.clusters, 4, 0) == 0
        return Study(whole, np.flatnonzero(tests), np.flatnonzero(~tests))

    def shuffled(self, draw: int) -> np.ndarray:
        return np.random.default_rng(100 + draw).permutation(self.rest)

    def corpus(self, rows: np.ndarray) -> list[Row]:
        """Those rows without their labels."""
        return [self.whole.texts.rows[row] | {"row": row} for row in rows]

    def pool(self, corpus: Iterable[Row], seed: np.ndarray) -> Pool:
        return gather_pool(
            corpus, self.whole.texts.take(np.append(seed, self.test)), Expansion(), 0
        )


def macro_f1(model: Model, study: Study) -> float:
    predicted = model.predict(study.whole.texts.take(study.test)).classes
    return float(
        np.mean([f1(predicted == c, study.whole.targets.classes[study.test] == c) for c in (0, 1)])
    )


def f1(flagged: np.ndarray, truth: np.ndarray) -> float:
    return 2 * (flagged & truth).sum() / (flagged.sum() + truth.sum())


def alone_and_expanded(study: Study, seed: np.ndarray, pool: Pool, method: str) -> list[float]:
    return [macro_f1(train(Plan(method), study.whole.take(seed), p), study) for p in (None, pool)]


def labels() -> None:
    curves = {}
    for name in CURVES:
        study, draws = Study.read(name), []
        for rows in map(study.shuffled, range(DRAWS)):
            seed, rest = np.split(rows, [min(SIZES[-1], len(rows) // 3)])
            pool = study.pool(study.corpus(rest), seed)
            sizes = [size for size in SIZES if size <= len(seed)]
            draws.append([alone_and_expanded(study, seed[:n], pool, "hybrid") for n in sizes])
        curves[name.removesuffix(".train")] = np.array(draws)
    table(
        "Alone → with a corpus",
        ("corpus", *(f"{size} labels" for size in SIZES)),
        [
            (name, *(f"{alone:.3f} → {grown:.3f}" for alone, grown in curve.mean(axis=0)))
            for name, curve in curves.items()
        ],
    )
    draw_curves(curves, SIZES, ROOT / "docs" / "labels.svg")


def harm() -> None:
    found = []
    for name, other in HAZARDS:
        study = Study.read(name)
        seeds, rest = np.split(study.shuffled(0), [1200])
        if other:
            pool = study.pool(read_corpus([CORPORA / f"{other}.jsonl"]), seeds)
        else:
            negatives, positives = (rest[study.whole.targets.classes[rest] == c] for c in (0, 1))
            thinned = np.append(negatives, positives[: len(negatives) // 49])
            pool = study.pool(study.corpus(thinned), seeds)
        cells = []
        for size, draws in ((100, 8), (600, 3)):
            drawn = (np.random.default_rng(d).permutation(seeds)[:size] for d in range(draws))
            changes = np.diff([alone_and_expanded(study, s, pool, "hybrid") for s in drawn]) * 100
            cells.append(f"{changes.mean():+.1f} ± {changes.std(ddof=1) / draws**0.5:.1f}")
        found.append((name.removesuffix(".train"), other or "its own, 2% positive", *cells))
    table("With an unsuitable corpus", ("seed", "corpus", "100 labels", "600 labels"), found)


def teacher() -> None:
    dataset = read_labelled([CORPORA / "amazon-sentences.jsonl"])
    whole = Seed.of(dataset)
    texts, targets = whole.texts, whole.targets
    folds, truth = assign_folds(targets.classes, targets.clusters, 5, 0), targets.classes == 1
    expansion = Expansion(teacher="encoder")
    pool = gather_pool(read_corpus([CORPORA / "amazon-reviews.jsonl"]), texts, expansion, 0)

    def figures(method: str, size: int | None, corpus: Pool | None) -> str:
        flagged, scores = np.zeros_like(truth), np.zeros(len(truth))
        for fold in range(5):
            seed = np.random.default_rng(fold).permutation(np.flatnonzero(folds != fold))[:size]
            plan, test = Plan(method, expansion=expansion), np.flatnonzero(folds == fold)
            model = train(plan, whole.take(seed), corpus)
            predictions = model.predict(texts.take(test))
            flagged[test], scores[test] = predictions.classes, predictions.scores
        return f"{f1(flagged, truth):.3f} ({roc_auc_score(truth, scores):.3f})"

    runs = (("hybrid", None), ("hybrid", pool), ("sasi", None), ("sasi", pool), ("encoder", None))
    table(
        "With the encoder as teacher",
        ("F1 (AUC)", "585 labels", "all 2,190"),
        [
            (method + ", taught" * bool(p), figures(method, 585, p), figures(method, None, p))
            for method, p in runs
        ],
    )


def scale() -> None:
    """This runs first, since the peak is the whole process's."""
    dataset = read_labelled([CORPORA / "amazon-sentences.jsonl"])
    seed = Seed.of(dataset)
    reviews = read_corpus([CORPORA / "amazon-reviews.jsonl"])

    def endless() -> Iterator[Row]:
        """The reviews again and again, each time with a new word, so that the vocabulary grows."""
        for number, row in enumerate(row for _ in count() for row in reviews):
            yield row | {"text": row["text"].replace(" ", f" w{number} ", 1)}

    found = []
    for rows in (20_600, 206_000, 2_060_000):
        started = time.process_time()
        pool = gather_pool(islice(endless(), rows), seed.texts, Expansion(), 0)
        expand(Plan(), seed, pool)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        found.append((f"{pool.size:,}", f"{time.process_time() - started:.0f}", f"{peak:.0f}"))
        del pool
    table("A large corpus", ("sentences", "CPU seconds", "peak MB"), found)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, labels, harm, teacher)}
    for name in chosen(parts):
        parts[name]()
