"""How often the audit's 95% intervals hold the true figure, in simulated exports.

    python -m benchmarks.audit

An export has 10,000 rows in six groups of unequal size and rate. Scores are normal, and higher
for the positives. The true labels fill in a sheet, or answer the page, for many such exports.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.common import table
from sasi.api.audit import as_sheets
from sasi.audit.figures import Audit, audit_of
from sasi.audit.frozen import freeze, latest_audit
from sasi.audit.measure import measure
from sasi.audit.rows import AuditRows, key_hashes
from sasi.audit.sample import said_of
from sasi.audit.scored import Scored
from sasi.audit.sheet import SheetIds
from sasi.audit.verdicts import Verdicts
from sasi.data.groups import Groups
from sasi.errors import SasiError
from sasi.files.columns import ReadOptions

ROWS, AUDITS, FLAGGED = 10_000, 100, 300
SIZES = np.array([0.45, 0.25, 0.14, 0.09, 0.05, 0.02])
RATES = np.array([0.2, 0.6, 1, 4, 0.1, 7])  # relative to each other
FIGURES = ("top 100", "true share", "groups", "precision", "recall")


@dataclass(frozen=True)
class Export:
    """The rows are in order of score."""

    texts: np.ndarray
    stars: np.ndarray
    truth: np.ndarray
    groups: np.ndarray
    trained: np.ndarray

    def take(self, rows: np.ndarray) -> "Export":
        return Export(*(column[rows] for column in vars(self).values()))

    def rows(self, flagged: np.ndarray | None = None) -> AuditRows:
        def read(places):
            return ({"text": f"t{self.texts[at]}", "stars": int(self.stars[at])} for at in places)

        texts = key_hashes(self.texts.astype(np.uint64)[:, None])
        keys = np.column_stack([texts, self.stars.astype(np.uint64), 0 * texts])
        groups = {"group": Groups(list("012345"), self.groups)}
        return AuditRows(
            ["export"], keys, np.arange(len(keys)), self.trained, read, groups, flagged
        )


def simulate(seed: int, share: float = 0.07, skill: float = 2.0, blind: bool = False) -> Export:
    """Positives score `skill` deviations higher; if `blind`, not in the two groups with most."""
    random = np.random.default_rng(seed)
    groups = random.choice(len(SIZES), ROWS, p=SIZES)
    truth = random.random(ROWS) < share * RATES[groups] / (SIZES @ RATES)
    scores = random.normal(size=ROWS) + skill * truth * ~(blind & (RATES[groups] > 1))
    stars = np.where(random.random(ROWS) < np.where(truth, 0.8, 0.15), 1, 5)
    export = Export(random.permutation(ROWS), stars, truth, groups, np.zeros(ROWS, bool))
    return export.take(np.argsort(-scores))


def by_sheet(export: Export, seed: int, count=200, flagged=None, handle: Callable = list) -> Audit:
    """`handle` gives those of the sheet's rows that get a label, in their new order."""
    flags = np.zeros(ROWS, bool) if flagged is None else flagged
    scored = Scored([], export.rows(flagged), Verdicts(flags, -np.arange(ROWS), {}), False, 0)
    pairs = zip(export.texts.tolist(), export.stars.tolist(), strict=True)
    truth = dict(zip(pairs, export.truth.tolist(), strict=True))
    sheet = [
        {"audit_id": row["audit_id"], "stars": row.get("stars")}
        | {"label": truth[int(row["text"][1:]), row["stars"]]}
        for row in SheetIds(scored).blind_sheet(count, seed)
    ]
    return measure(scored, as_sheets(handle(sheet), ReadOptions()), None, seed)


def plain(count: int, **kind) -> Callable:
    def run(seed: int) -> Iterator[tuple[Export, Audit]]:
        export = simulate(seed, **kind)
        yield export, by_sheet(export, seed, count)
        yield export, by_sheet(export, seed, count, np.arange(ROWS) < FLAGGED)

    return run


def labelled_first(seed: int) -> Iterator[tuple[Export, Audit]]:
    export = replace(simulate(seed, share=0.02), trained=np.arange(ROWS) < 80)
    yield export, by_sheet(export, seed)


def copies(seed: int) -> Iterator[tuple[Export, Audit]]:
    """One text is a fifth of the export: sarcastic with one star, and sincere with five."""
    export = simulate(seed)
    copied = export.texts % 5 == 0
    export.texts[copied], export.stars[copied] = 0, np.where(export.truth[copied], 1, 5)
    yield export, by_sheet(export, seed)


def changed(seed: int) -> Iterator[tuple[Export, Audit]]:
    """After 200 answers on the page, one group goes and another comes; 30 answers follow."""
    export = simulate(seed)
    answers: dict[int, bool] = {}
    with tempfile.TemporaryDirectory() as folder:
        before, after = export.take(export.groups != 3), export.take(export.groups != 0)
        Path(folder, "audit.npz").write_bytes(freeze(before.rows(), [], seed))
        for now, count in ((before, 200), (after, 30)):
            sample = latest_audit(Path(folder), rows := now.rows()).sample
            new = [row for row in sample.questions(300) if now.texts[row] not in answers]
            answers |= {now.texts[row]: now.truth[row] for row in new[:count]}
    known = np.isin(after.texts, list(answers)).nonzero()[0].tolist()
    said = said_of(rows.keys, {row: answers[after.texts[row]] for row in known})
    audit = audit_of(rows, sample, sample.reached(said), said, sample.ranked)
    yield replace(after, trained=after.groups == 3), audit  # added rows are in no top


def handled(handle: Callable) -> Callable:
    return lambda seed: [(export := simulate(seed), by_sheet(export, seed, handle=handle))]


def by_stars(labels: int) -> Callable:
    return handled(lambda sheet: sorted(sheet, key=lambda row: -row["stars"])[:labels])


CASES = {
    "2%, good scores": plain(200, share=0.02),
    "2%, good scores, 600 labels": plain(600, share=0.02),
    "2%, useless scores": plain(200, share=0.02, skill=0),
    "7%, blind to two groups": plain(200, blind=True),
    "2%, the top 80 labelled first": labelled_first,
    "7%, copies with other stars": copies,
    "7%, rows removed and added": changed,
    "7%, a third of the sarcastic skipped": handled(
        lambda sheet: [row for at, row in enumerate(sheet) if at % 3 or not row["label"]]
    ),
    "7%, sorted by stars, 195 labelled": by_stars(195),
    "7%, sorted by stars, 100 labelled": by_stars(100),
}


def trials(export: Export, audit: Audit) -> Iterator[tuple]:
    """Each figure's name, its estimate and its true value."""
    truth = export.truth
    if audit.sides:
        yield "precision", audit.figures["precision"], truth[:FLAGGED].mean()
        yield "recall", audit.figures["recall"], truth[:FLAGGED].sum() / truth.sum()
        return
    yield "top 100", audit.top[100], truth[~export.trained][:100].mean()
    yield "true share", audit.overall, truth.mean()
    for name, group in audit.groups["group"].items():
        yield "groups", group, truth[export.groups == int(name)].mean()


def coverage() -> Iterator[tuple[str, ...]]:
    for name, case in CASES.items():
        results, refused = defaultdict(list), 0
        for seed in range(AUDITS):
            try:
                audits = list(case(seed))
            except SasiError:
                audits, refused = [], refused + 1
            for figure, found, true in (trial for each in audits for trial in trials(*each)):
                if found.low is not None:
                    held = found.low - 1e-9 <= true <= found.high + 1e-9
                    results[figure].append((held, found.high - found.low))
        means = (np.mean(results[f], axis=0) if results[f] else None for f in FIGURES)
        cells = ("" if mean is None else "{:.0%}/{:.2f}".format(*mean) for mean in means)
        yield name, *cells, f"{refused / AUDITS:.0%}"


if __name__ == "__main__":
    title = "How often the interval held the true figure / its mean width"
    table(title, ("export", *FIGURES, "refused"), coverage())
