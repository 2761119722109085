"""How often the audit's 95% intervals hold the true figure, in simulated exports.

    python -m benchmarks.audit

An export has 10,000 rows in six groups of unequal size and rate. Scores are normal, and higher
for the positives. The true labels fill in many sheets, each of a new export.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.common import table
from sasi.evaluation.sample import Sample, Strata
from sasi.evaluation.shares import Grouping, RankingAudit
from sasi.evaluation.strata import verdict_figures

ROWS, AUDITS, LABELS, FLAGGED = 10_000, 200, (200, 600), 300
SIZES = np.array([0.45, 0.25, 0.14, 0.09, 0.05, 0.02])
RATES = np.array([0.2, 0.6, 1, 4, 0.1, 7])  # relative to each other
# The share of positives, how many deviations higher they score, and whether the scores are
# blind to those of the two groups that have most.
EXPORTS = {
    "2%, good scores": (0.02, 2.0, False),
    "2%, useless scores": (0.02, 0.0, False),
    "7%, blind to two groups": (0.07, 2.0, True),
}
FIGURES = ("top 100", "true share", "groups", "precision", "recall")

Trial = tuple[str, Any, float]  # the figure, its estimate and its true value


def trials(seed: int, share: float, skill: float, blind: bool) -> Iterator[tuple[int, Trial]]:
    random = np.random.default_rng(seed)
    groups = random.choice(len(SIZES), ROWS, p=SIZES)
    truth = random.random(ROWS) < share * RATES[groups] / (SIZES @ RATES)
    scores = random.normal(size=ROWS) + skill * truth * ~(blind & (RATES[groups] > 1))
    ranked, by = truth[np.argsort(-scores)], {"": Grouping(list("012345"), groups)}
    audit = RankingAudit(scores, random_state=seed)
    strata = Strata.of_verdicts(ROWS, FLAGGED)
    order = Sample(strata, np.arange(ROWS), seed).order
    for labels in LABELS:
        found = audit.estimate({row: truth[row] for row in audit.order[:labels].tolist()}, by)
        yield labels, ("top 100", found.top[100], ranked[:100].mean())
        yield labels, ("true share", found.overall, truth.mean())
        for name, group in found.groups[""].items():
            yield labels, (f"group {name}", group, truth[groups == int(name)].mean())
        ranks, hits = order[:labels], ranked[:FLAGGED].sum()
        figures = verdict_figures(strata, strata.count(ranks), strata.count(ranks[ranked[ranks]]))
        yield labels, ("precision", figures["precision"], hits / FLAGGED)
        yield labels, ("recall", figures["recall"], hits / truth.sum())


def coverage() -> Iterator[tuple[str, ...]]:
    for name, export in EXPORTS.items():
        results: dict[int, dict[str, list[tuple[bool, float]]]] = defaultdict(dict)
        for seed in range(AUDITS):
            for labels, (figure, found, true) in trials(seed, *export):
                if found.low is not None:
                    held = found.low - 1e-9 <= true <= found.high + 1e-9
                    results[labels].setdefault(figure, []).append((held, found.high - found.low))
        for labels, figures in results.items():
            groups = [each for figure, each in figures.items() if figure.startswith("group")]
            figures["groups"] = [trial for group in groups for trial in group]
            cells = ("{:.0%} / {:.2f}".format(*np.mean(figures[f], axis=0)) for f in FIGURES)
            worst = min(np.mean(group, axis=0)[0] for group in groups if len(group) >= 100)
            yield name, str(labels), *cells, f"{worst:.0%}"


if __name__ == "__main__":
    title = "How often the interval held the true figure / its mean width"
    table(title, ("export", "labels", *FIGURES, "worst group"), coverage())
