"""Studies of tags: how well `enhanced-knn` finds them, and which go together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from sasi.data.dataset import Data
from sasi.data.labels import LabelReading
from sasi.errors import SasiError
from sasi.evaluation.evaluate import evaluate
from sasi.evaluation.results import Evaluation
from sasi.evaluation.splits import Splitting
from sasi.features.texts import Texts
from sasi.papers.enhanced_knn import ABLATION, CountedNgrams, CountedPatterns
from sasi.papers.tags import NONE, TagLabels, read_tag_labels
from sasi.progress import log, track
from sasi.reports.tables import Table, short, with_error
from sasi.training.plan import Plan
from sasi.training.seed import Seed

# A tag's typical features: at most so many, each in so many of its texts, and so many standard
# deviations commoner there than in all the texts.
_MOST_TYPICAL, _FEWEST_TEXTS, _FEWEST_DEVIATIONS = 100, 3, 2.0
_MIN_SHARE = 0.001
_EXAMPLES = 3


@dataclass(frozen=True)
class Cooccurrence:
    tags: tuple[str, str]  # the rarer first
    texts: int
    share_of_rarer: float
    times_chance: float


@dataclass(frozen=True)
class Overlap:
    tags: tuple[str, str]
    shared: int
    overlap: float  # shared features, over those of either tag
    examples: list[str]


def cooccurrences(labels: TagLabels) -> list[Cooccurrence]:
    """The pairs that stand in one text, the commonest first."""
    pairs = []
    for (rarer, other), texts in labels.together.most_common():
        share = texts / labels.counts[rarer]
        lift = share * labels.texts / labels.counts[other]
        pairs.append(Cooccurrence((rarer, other), texts, share, lift))
    return pairs


def overlaps(dataset: Data, most: int) -> list[Overlap]:
    """The pairs whose typical words, n-grams and patterns overlap most."""
    seed = Seed.of(dataset)
    texts, targets = seed.texts, seed.targets
    texts = texts.with_word_classes(texts.word_classes())
    words, patterns = CountedNgrams(1, 5, _MIN_SHARE), CountedPatterns()
    words.fit(texts, targets)
    patterns.fit(texts, targets)
    exact = patterns.transform(texts) * patterns.counts > 0.99
    present = sparse.hstack([words.transform(texts) > 0, sparse.csr_array(exact)], "csc")

    found, share = present.T @ targets.shares, present.mean(axis=0)[:, None]
    expected = share * targets.shares.sum(axis=0)
    deviations = (found - expected) / np.sqrt(expected * (1 - share) + 1e-9)
    deviations[found < _FEWEST_TEXTS] = 0
    ranked = np.argsort(-deviations, axis=0, kind="stable")[:_MOST_TYPICAL].T
    typical = {
        index: set(best[deviations[best, index] >= _FEWEST_DEVIATIONS].tolist())
        for index, best in enumerate(ranked)
        if dataset.reading.classes[index] != NONE
    }

    def spell(feature: int) -> str:
        if feature >= len(words.columns):
            return patterns.patterns[feature - len(words.columns)]
        example = Texts([dataset.rows[present.indices[present.indptr[feature]]]])
        return words.describe(example, [feature])[0].feature

    pairs = [
        (len(shared), len(shared) / len(typical[a] | typical[b]), a, b, sorted(shared))
        for a, b in combinations(typical, 2)
        if (shared := typical[a] & typical[b])
    ]
    listed = []
    # By count, since two rare tags with one feature between them would top the shares.
    for count, overlap, a, b, features in sorted(pairs, reverse=True)[:most]:
        features.sort(key=lambda feature: -deviations[feature, [a, b]].min())
        tags = dataset.reading.classes[a], dataset.reading.classes[b]
        listed.append(Overlap(tags, count, overlap, [*map(spell, features[:_EXAMPLES])]))
    return listed


def cooccurrence_table(pairs: list[Cooccurrence]) -> Table:
    rows = [
        [*p.tags, f"{p.texts:,}", f"{p.share_of_rarer:.0%}", f"{p.times_chance:.1f}"] for p in pairs
    ]
    title = "Tags that stand in one text:" if rows else "No text has two of the tags."
    return Table(title, ["tag", "with", "texts", "of the first", "times chance"], rows)


def overlap_table(pairs: list[Overlap]) -> Table:
    rows = [[*p.tags, str(p.shared), short(p.overlap), " · ".join(p.examples)] for p in pairs]
    title = "Tags whose texts are alike:" if rows else "No two tags share a typical feature."
    return Table(title, ["tag", "like", "shared features", "overlap", "such as"], rows)


METHOD = "enhanced-knn"
_TOP = 5
_HEADINGS = {"macro_f1": "macro-F1", "accuracy": "accuracy", "top_5_accuracy": "top-5 accuracy"}


@dataclass(frozen=True)
class Trial:
    """How to cross-validate. `settings` are those of `enhanced-knn`."""

    folds: int = 10
    settings: Mapping[str, Any] = field(default_factory=dict)
    random_state: int = 0
    jobs: int | None = 1

    def measurable(self, dataset: Data) -> Data:
        """Without the classes that cannot fill the folds, such as one advert's hashtag."""
        targets = Seed.of(dataset).targets
        names = dataset.reading.classes
        distinct = np.bincount(np.unique([targets.classes, targets.clusters], axis=1)[0])
        enough = distinct >= self.folds
        if enough.all():
            return dataset
        scarce = ", ".join(f"{names[c]} ({distinct[c]})" for c in np.flatnonzero(~enough))
        why = f"fewer distinct texts than the {self.folds} folds: {scarce}"
        if enough.sum() < 2:
            raise SasiError(f"too many classes have {why}. Add texts, or lower `folds=`")
        log.info(f"Not measured, for {why}.")
        kept = dataset.take(np.flatnonzero(enough[targets.classes]))
        return replace(kept, reading=read_tag_labels(kept.labels))

    def run(self, dataset: Data) -> Evaluation:
        plans = {
            name: Plan(METHOD, {**self.settings, **groups}) for name, groups in ABLATION.items()
        }
        way = Splitting(self.folds, random_state=self.random_state)
        return evaluate(plans, dataset, way=way, jobs=self.jobs)


@dataclass(frozen=True)
class MultiClass:
    """One class among all the tags and "none"."""

    evaluation: Evaluation

    @staticmethod
    def of(dataset: Data, trial: Trial) -> "MultiClass":
        return MultiClass(trial.run(trial.measurable(dataset)))

    def chance(self) -> dict[str, float]:
        """What a guess in the classes' own shares can expect; for top-5, five at random."""
        shares = self.evaluation.folds.training.targets.prior
        figures = {"macro_f1": 1 / len(shares), "accuracy": float(shares @ shares)}
        return figures | ({"top_5_accuracy": _TOP / len(shares)} if len(shares) > _TOP else {})

    def table(self) -> Table:
        evaluation, chance = self.evaluation, self.chance()
        rows = [["chance", *map(short, chance.values())]]
        rows += [[name, *(with_error(evaluation[name], f) for f in chance)] for name in ABLATION]
        title = (
            f"Choosing among {len(evaluation.reading.classes)} classes, on "
            f"{evaluation.folds.describe()}; ± is one standard error:"
        )
        return Table(title, ["features", *(_HEADINGS[figure] for figure in chance)], rows)

    def to_json(self) -> dict[str, Any]:
        return {"chance": self.chance()} | {n: self.evaluation[n].to_json() for n in ABLATION}


@dataclass(frozen=True)
class Binary:
    """Each tag against as many untagged texts or, if there are none, texts of the other tags."""

    evaluations: dict[str, Evaluation]
    against: str

    @staticmethod
    def of(dataset: Data, trial: Trial) -> "Binary":
        dataset = trial.measurable(dataset)
        labels = np.array(dataset.labels)
        against = NONE if NONE in dataset.reading.classes else "other"
        tags = [str(tag) for tag in dataset.reading.classes if tag != NONE]
        random, evaluations = np.random.default_rng(trial.random_state), {}
        for tag in track(sorted(tags, key=lambda t: -dataset.labels.count(t)), "Tags", len(tags)):
            sides = labels == tag, labels == NONE if against == NONE else labels != tag
            size = min(side.sum() for side in sides)
            rows = np.hstack([random.permutation(np.flatnonzero(side))[:size] for side in sides])
            pair = replace(
                dataset.take(rows),
                labels=[tag] * size + [against] * size,
                reading=LabelReading("classes", (against, tag), positive=1),
            )
            evaluations[tag] = trial.run(pair)
        return Binary(evaluations, against)

    def mean(self, features: str) -> float:
        """Of macro-F1: by the tag's own F1, always answering with the tag would score .67."""
        return float(np.mean([each[features]["macro_f1"] for each in self.evaluations.values()]))

    def table(self) -> Table:
        rows = [
            [
                tag,
                f"{len(each.folds.tested):,}",
                *(with_error(each[n], "macro_f1") for n in ABLATION),
            ]
            for tag, each in self.evaluations.items()
        ]
        rows.append(["mean", "", *(short(self.mean(name)) for name in ABLATION)])
        rows.append(["chance", "", *[short(0.5)] * len(ABLATION)])
        others = "untagged texts" if self.against == NONE else "texts of the other tags"
        title = f"Macro-F1 of each tag against as many {others}; ± is one standard error:"
        return Table(title, ["tag", "rows", *ABLATION], rows)

    def to_json(self) -> dict[str, Any]:
        return {
            "against": self.against,
            "chance": 0.5,
            "mean_macro_f1": {name: self.mean(name) for name in ABLATION},
            "tags": {
                tag: {name: each[name].to_json() for name in ABLATION}
                for tag, each in self.evaluations.items()
            },
        }
