"""Simulates `sasi suggest`: 50 random labels and four rounds of 50 picks, against random labels.

python -m benchmarks.suggest [CORPORA_DIR]
"""

import numpy as np

from benchmarks.common import table
from benchmarks.expansion import Study, macro_f1
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.students import train
from sasi.training.suggestion import suggest

FIRST, STEP, LAST, RIVAL = 50, 50, 250, 400
DRAWS = 8
NAMES = ("headlines", "sarcasm-v2-gen", "semeval2018.train", "amazon-sentences")


def scores(study: Study, pool: Pool, draw: int) -> list[float]:
    """The corpus's own labels stand in for the person who would fill in the file."""
    shuffled = study.shuffled(draw)
    rows = shuffled[:FIRST]
    while len(rows) < LAST:
        picks = suggest(study.whole.take(rows), pool, STEP, "varied")
        rows = np.append(rows, [pick["row"] for pick in picks])
    picked = study.whole.take(rows)
    seeds = study.whole.take(shuffled[:LAST]), study.whole.take(shuffled[:RIVAL]), picked
    models = [train(Plan(), seed) for seed in seeds]
    models += [train(Plan(), seed, pool) for seed in (seeds[0], picked)]
    return [macro_f1(model, study) for model in models]


def main() -> None:
    results = {}
    for name in NAMES:
        study = Study.read(name)
        pool = study.pool(study.corpus(study.rest), study.test)
        draws = [scores(study, pool, draw) for draw in range(DRAWS)]
        results[name.removesuffix(".train")] = np.mean(draws, axis=0)
    results["mean"] = np.mean(list(results.values()), axis=0)
    seeds = (f"{LAST} random", f"{RIVAL} random", f"{LAST} suggested")
    table(
        "Macro-F1",
        ("corpus", *seeds, *(f"{seed}, expanded" for seed in seeds[::2])),
        [(name, *(f"{score:.3f}" for score in result)) for name, result in results.items()],
    )


if __name__ == "__main__":
    main()
