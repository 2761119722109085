"""Studies of tags: how well `enhanced-knn` finds them, and which go together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse

from sasi.data.dataset import Data
from sasi.data.labels import LabelScheme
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

METHOD = "enhanced-knn"
_HEADINGS = {"macro_f1": "macro-F1", "accuracy": "accuracy", "top_5_accuracy": "top-5 accuracy"}
# A tag's typical features are its 100 most over-represented, if each stands in 3 of its texts
# and is 2 standard deviations commoner there than in all the texts.
_MOST_TYPICAL, _FEWEST_TEXTS, _FEWEST_DEVIATIONS = 100, 3, 2.0
_MIN_SHARE = 0.001
_EXAMPLES = 3

Study = tuple[Any, Table]  # as JSON, and for a reader


def classes(labels: TagLabels) -> Study:
    kept = Counter(row["label"] for row in labels.rows)
    counts = [(tag, texts) for tag, texts in labels.counts.most_common() if kept[tag]]
    rows = [[tag, f"{texts:,}", f"{kept[tag]:,}"] for tag, texts in counts]
    summary = {tag: {"texts": texts, "rows": kept[tag]} for tag, texts in counts}
    return summary, Table("Classes:", ["label", "texts", "kept"], rows)


def cooccurrences(labels: TagLabels, most: int) -> Study:
    """The pairs that stand in one text, the commonest first. Of each, the rarer tag is first."""
    pairs, rows = [], []
    for (rarer, other), texts in labels.together.most_common(most):
        share = texts / labels.counts[rarer]
        lift = share * labels.texts / labels.counts[other]
        pair = {"tags": (rarer, other), "texts": texts}
        pairs.append(pair | {"share_of_rarer": share, "times_chance": lift})
        rows.append([rarer, other, f"{texts:,}", f"{share:.0%}", f"{lift:.1f}"])
    title = "Tags that stand in one text:" if rows else "No text has two of the tags."
    return pairs, Table(title, ["tag", "with", "texts", "of the first", "times chance"], rows)


def overlaps(dataset: Data, most: int) -> Study:
    """The pairs whose typical words, n-grams and patterns overlap most, by Jaccard's index."""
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
        if dataset.scheme.classes[index] != NONE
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
    listed, rows = [], []
    # By count, since two rare tags with one feature between them would top the shares.
    for count, overlap, a, b, features in sorted(pairs, reverse=True)[:most]:
        features.sort(key=lambda feature: -deviations[feature, [a, b]].min())
        tags = dataset.scheme.classes[a], dataset.scheme.classes[b]
        examples = list(map(spell, features[:_EXAMPLES]))
        listed.append({"tags": tags, "shared": count, "overlap": overlap, "examples": examples})
        rows.append([*tags, str(count), short(overlap), " · ".join(examples)])
    title = "Tags whose texts are alike:" if rows else "No two tags share a typical feature."
    return listed, Table(title, ["tag", "like", "shared features", "overlap", "such as"], rows)


@dataclass(frozen=True)
class Trial:
    """Cross-validates the rows of the paper's ablation."""

    way: Splitting
    settings: Mapping[str, Any]  # of `enhanced-knn`

    def multi_class(self, dataset: Data) -> Study:
        """One class among all the tags and "none"."""
        found = self._run(self._measurable(dataset))
        # What a guess in the classes' own shares can expect; for top-5, five at random.
        shares = found.folds.training.targets.prior
        chance = {"macro_f1": 1 / len(shares), "accuracy": float(shares @ shares)}
        chance |= {"top_5_accuracy": 5 / len(shares)} if len(shares) > 5 else {}
        rows = [["chance", *map(short, chance.values())]]
        rows += [[name, *(with_error(found[name], f) for f in chance)] for name in ABLATION]
        title = f"Choosing among {len(shares)} classes, on {found.folds.describe()}"
        headings = ["features", *(_HEADINGS[figure] for figure in chance)]
        summary = {"chance": chance} | {name: found[name].to_json() for name in ABLATION}
        return summary, Table(f"{title}; ± is one standard error:", headings, rows)

    def binary(self, dataset: Data) -> Study:
        """Each tag against as many untagged texts or, if there are none, texts of other tags."""
        dataset = self._measurable(dataset)
        labels = np.array(dataset.labels)
        against = NONE if NONE in dataset.scheme.classes else "other"
        tags = [str(tag) for tag in dataset.scheme.classes if tag != NONE]
        random, figures, rows = np.random.default_rng(self.way.random_state), {}, []
        for tag in track(sorted(tags, key=lambda t: -dataset.labels.count(t)), "Tags", len(tags)):
            sides = labels == tag, labels == NONE if against == NONE else labels != tag
            size = min(side.sum() for side in sides)
            pair = dataset.take(
                np.hstack([random.permutation(s.nonzero()[0])[:size] for s in sides])
            )
            scheme = LabelScheme("classes", (against, tag), positive=1)
            found = self._run(replace(pair, labels=[tag] * size + [against] * size, scheme=scheme))
            figures[tag] = {name: found[name].to_json() for name in ABLATION}
            cells = (with_error(found[name], "macro_f1") for name in ABLATION)
            rows.append([tag, f"{len(found.folds.tested):,}", *cells])
        # Macro-F1, since by the tag's own F1, always answering with the tag would score .67.
        means = {
            name: fmean(own[name]["macro_f1"] for own in figures.values()) for name in ABLATION
        }
        rows += [["mean", "", *map(short, means.values())], ["chance", "", *[".500"] * len(means)]]
        others = "untagged texts" if against == NONE else "texts of the other tags"
        title = f"Macro-F1 of each tag against as many {others}; ± is one standard error:"
        summary = {"against": against, "chance": 0.5, "mean_macro_f1": means, "tags": figures}
        return summary, Table(title, ["tag", "rows", *ABLATION], rows)

    def _measurable(self, dataset: Data) -> Data:
        """Without the classes that cannot fill the folds, such as one advert's hashtag."""
        targets = Seed.of(dataset).targets
        names = dataset.scheme.classes
        distinct = np.bincount(np.unique([targets.classes, targets.clusters], axis=1)[0])
        enough = distinct >= self.way.folds
        if enough.all():
            return dataset
        scarce = ", ".join(f"{names[c]} ({distinct[c]})" for c in np.flatnonzero(~enough))
        why = f"fewer distinct texts than the {self.way.folds} folds: {scarce}"
        if enough.sum() < 2:
            raise SasiError(f"too many classes have {why}. Add texts, or lower `folds=`")
        log.info(f"Not measured, for {why}.")
        kept = dataset.take(np.flatnonzero(enough[targets.classes]))
        return replace(kept, scheme=read_tag_labels(kept.labels))

    def _run(self, dataset: Data) -> Evaluation:
        plans = {name: Plan(METHOD, {**self.settings, **row}) for name, row in ABLATION.items()}
        return evaluate(plans, dataset, way=self.way, jobs=None)
