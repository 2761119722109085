"""Labelled rows as the texts and targets that training takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sasi.data.dataset import Dataset
from sasi.data.labels import LabelReading, label_key
from sasi.data.targets import Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import Row
from sasi.training.provenance import read_scores, sources_of
from sasi.training.rounds import ADDED_SOURCES, SEED, SOFT_SOURCES, SUGGESTED

_SCORES = "teacher_scores"


def prepare(
    rows: Sequence[str | Row],
    labels: Sequence[Any],
    reading: LabelReading,
    settings: TextSettings,
    weights: np.ndarray | None = None,
) -> tuple[Texts, Targets]:
    """Tokenise once, and link groups and copies. `weights` multiply the rows' own."""
    texts = Texts(rows, settings)
    weights = np.array(texts.column("weight", 1.0), float) * (1 if weights is None else weights)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise SasiError("a weight is negative or not a number; give weights of 0 or more")
    return texts, Targets.of(reading, labels, texts.clusters(), weights)


def prepare_dataset(dataset: Dataset, settings: TextSettings) -> tuple[Texts, Targets]:
    """The same for files, minding what `sasi expand` and `sasi suggest` wrote in them."""
    sources = sources_of(dataset)
    added = np.isin(sources, ADDED_SOURCES)
    rows, scores = dataset.rows, read_scores(dataset) if added.any() else None
    if scores is not None:
        own = np.where(np.isin(sources, (SEED, SUGGESTED))[:, None], scores, np.nan).tolist()
        rows = [row | {_SCORES: score} for row, score in zip(rows, own, strict=True)]
    texts, targets = prepare(rows, dataset.labels, dataset.reading, settings)
    targets = replace(targets, added=added, validates=~added & (sources != SUGGESTED))
    return texts, targets if scores is None else _as_expanded(dataset, targets, sources, scores)


def _as_expanded(
    dataset: Dataset, targets: Targets, sources: np.ndarray, scores: np.ndarray
) -> Targets:
    """Scores stand in for a model's labels, except where a person has since changed the label."""
    pairs = zip(dataset.labels, dataset.column("model_label"), strict=True)
    unchanged = np.array([label_key(label) == label_key(given) for label, given in pairs])
    soft = np.isin(sources, SOFT_SOURCES) & unchanged & ~np.isnan(scores[:, 0])
    # As in expansion, an added row belongs with the seed row that found it, and with no other.
    places = zip(dataset.column("place"), targets.clusters.tolist(), targets.added, strict=True)
    unit_at = {place: unit for place, unit, added in places if place and not added}
    finders = dataset.column("seed_row")
    clusters = [unit_at.get(place, len(dataset) + row) for row, place in enumerate(finders)]
    return replace(
        targets,
        shares=np.where(soft[:, None], scores, targets.shares),
        clusters=np.where(targets.added, clusters, targets.clusters),
    )


def teacher_scores(texts: Texts) -> np.ndarray | None:
    """For the rows of an expanded file: the teacher's out-of-fold scores on the seed, else NaN."""
    scores = texts.column(_SCORES)
    return None if None in scores else np.array(scores)


def for_inner_folds(targets: Targets) -> Targets:
    """Suggested rows are no fair test of a model, but its threshold is worse without them."""
    return replace(targets, validates=~targets.added)
