"""Stratified folds that keep a cluster (a group's rows, a text's copies) on one side."""

from collections.abc import Sequence

import numpy as np

from sasi.errors import SasiError
from sasi.progress import listed

# So many of the heaviest clusters are placed one by one, and the rest are shared out in bulk.
HEAVY_CLUSTERS_PER_FOLD = 40


def link_rows(*keys: Sequence[object] | np.ndarray) -> np.ndarray:
    """Number the clusters from 0: rows that share any key, also through other rows, are one.

    A key has one value a row. None and "" link nothing.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(keys[0])
    rows = np.tile(np.arange(size), len(keys))
    partners = np.concatenate([_first_row_with_value(key) for key in keys])
    links = coo_array((np.ones(len(rows), bool), (rows, partners)), shape=(size, size))
    return connected_components(links, directed=False)[1].astype(np.intp)


def _first_row_with_value(key: Sequence[object] | np.ndarray) -> np.ndarray:
    if isinstance(key, np.ndarray) and key.dtype.kind in "iu":
        _, first_rows, values = np.unique(key, return_index=True, return_inverse=True)
        return first_rows[values]
    first: dict[object, int] = {}
    found = (
        row if value is None or value == "" else first.setdefault(value, row)
        for row, value in enumerate(key)
    )
    return np.fromiter(found, np.intp, len(key))


def check_folds(
    classes: np.ndarray, clusters: np.ndarray, folds: int, class_names: Sequence[object]
) -> None:
    """Refuse data that cannot be split into so many folds, with the counts and the remedy."""
    if folds < 2:
        raise SasiError(f"Cross-validation needs at least 2 folds, not {folds}. Raise `folds=`.")
    rows = np.bincount(classes, minlength=len(class_names))
    present = np.flatnonzero(rows)
    counts = listed(f"'{class_names[c]}': {rows[c]:,}" for c in present.tolist())
    if len(present) < 2:
        raise SasiError(
            f"Cross-validation needs two classes or more (rows: {counts or 'none'}). "
            "Add labelled rows of another class."
        )
    rarest = present[rows[present].argmin()]
    if rows[rarest] < folds:
        raise SasiError(
            f"The class '{class_names[rarest]}' has fewer rows than the {folds} folds "
            f"(rows: {counts}). Label more rows of it{_or_fewer_folds(rows[rarest])}."
        )
    why = "Rows of one group, and copies of one text, stay in one fold"
    regroup = "or name a finer `group_column=`"
    if (groups := len(np.unique(clusters))) < folds:
        raise SasiError(
            f"{why}, and the {len(clusters):,} rows form fewer groups ({groups}) than the {folds} "
            f"folds. Add rows of other groups, {regroup}{_or_fewer_folds(groups)}."
        )
    if (in_one_group := _confined(classes, clusters)).any():
        confined = int(in_one_group.argmax())
        raise SasiError(
            f"{why}, and all {rows[confined]:,} rows of the class '{class_names[confined]}' are in "
            "one group, so a model tested on them could not have learned it. "
            f"Add rows of that class from other groups, {regroup}."
        )


def _or_fewer_folds(most: int) -> str:
    return f", or use `folds={most}`" if most >= 2 else ""


def _confined(classes: np.ndarray, places: np.ndarray) -> np.ndarray:
    """For each class, whether it has rows and they all stand in one place."""
    rows = np.bincount(classes)
    somewhere = np.zeros(len(rows), places.dtype)
    somewhere[classes] = places
    elsewhere = np.bincount(classes[places != somewhere[classes]], minlength=len(rows))
    return (rows > 0) & (elsewhere == 0)


def assign_folds(
    classes: np.ndarray, clusters: np.ndarray, folds: int, random_state: int
) -> np.ndarray:
    """Each row's fold, from 0: clusters stay whole, and classes are spread as evenly as may be.

    A fold is empty only when there are fewer clusters than folds.
    """
    if not len(classes):
        return np.zeros(0, np.intp)
    random = np.random.default_rng(random_state)
    classes, clusters = _by_rarity(np.asarray(classes, np.intp)), np.asarray(clusters, np.intp)
    fold_of = _place_heavy_clusters(classes, clusters, folds, random)
    _share_out_light_clusters(fold_of, classes, clusters, folds, random)
    _spread_confined_classes(fold_of, classes, clusters, folds)
    return fold_of[clusters]


def _by_rarity(classes: np.ndarray) -> np.ndarray:
    """Renumber the classes that occur, the rarest first."""
    rows = np.bincount(classes)
    rank = np.argsort(np.argsort(rows, kind="stable"))
    return (rank - np.count_nonzero(rows == 0))[classes]


def _table(places: np.ndarray, classes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Rows in each (place, class); place -1 is nowhere."""
    cells = np.bincount((places + 1) * shape[1] + classes, minlength=(shape[0] + 1) * shape[1])
    return cells[shape[1] :].reshape(shape)


def _place_heavy_clusters(
    classes: np.ndarray, clusters: np.ndarray, folds: int, random: np.random.Generator
) -> np.ndarray:
    """Heaviest first, each goes to the fold that holds least of its classes. The rest get -1."""
    fold_of = np.full(clusters.max() + 1, -1)
    class_rows = np.bincount(classes)
    several = np.flatnonzero(np.bincount(clusters) > 1)
    jitter = random.uniform(1, 1.5, len(several))  # or every repeat would split alike
    weight = np.bincount(clusters, 1 / class_rows[classes])[several] * jitter
    heavy = several[np.argsort(-weight)[: HEAVY_CLUSTERS_PER_FOLD * folds]]
    rank = np.full(len(fold_of), -1)
    rank[heavy] = np.arange(len(heavy))
    counts = _table(rank[clusters], classes, (len(heavy), len(class_rows)))
    # The share of each class, and of all rows, that a cluster brings.
    shares = np.column_stack([counts / class_rows, counts.sum(axis=1) / len(classes)])
    held = np.zeros((folds, shares.shape[1]))
    for cluster, share in zip(heavy, shares, strict=True):
        fold_of[cluster] = fold = (held @ share).argmin()
        held[fold] += share
    return fold_of


def _share_out_light_clusters(
    fold_of: np.ndarray,
    classes: np.ndarray,
    clusters: np.ndarray,
    folds: int,
    random: np.random.Generator,
) -> None:
    """Rarest class first, its clusters are shuffled and cut into runs that level the folds."""
    held = _table(fold_of[clusters], classes, (folds, classes.max() + 1))
    rarest = np.full(len(fold_of), held.shape[1])
    np.minimum.at(rarest, clusters, classes)
    rarest_rows = np.bincount(clusters[classes == rarest[clusters]], minlength=len(fold_of))
    waiting = np.flatnonzero(fold_of[clusters] < 0)
    turns = rarest[clusters[waiting]]
    waiting = waiting[np.argsort(turns, kind="stable")]
    waiting_by_turn = np.split(waiting, np.cumsum(np.bincount(turns))[:-1])
    representative = np.empty(len(fold_of), np.intp)  # one row of each cluster
    representative[clusters] = np.arange(len(clusters))
    for turn, rows in enumerate(waiting_by_turn):
        shuffled = random.permutation(clusters[rows[representative[clusters[rows]] == rows]])
        brought = rarest_rows[shuffled]
        quotas = _levelling_quotas(held[:, turn], held.sum(axis=1), brought.sum())
        fold_of[shuffled] = np.searchsorted(np.cumsum(quotas), np.cumsum(brought) - brought / 2)
        np.add.at(held, (fold_of[clusters[rows]], classes[rows]), 1)


def _levelling_quotas(held: np.ndarray, sizes: np.ndarray, more: int) -> np.ndarray:
    """Share `more` rows out so as to level `held`. The remainder goes to the smallest folds."""
    level = ((np.cumsum(np.sort(held)) + more) // np.arange(1, len(held) + 1)).min()
    quotas = np.maximum(level - held, 0)
    quotas[np.lexsort((sizes + quotas, held + quotas))[: more - quotas.sum()]] += 1
    return quotas


def _spread_confined_classes(
    fold_of: np.ndarray, classes: np.ndarray, clusters: np.ndarray, folds: int
) -> None:
    """A class in one fold only is missing from that fold's training part: move some of it out."""
    confined = _confined(classes, fold_of[clusters])
    if not confined.any():
        return
    for stuck in np.flatnonzero(confined & ~_confined(classes, clusters)):
        held = _table(fold_of[clusters], classes, (folds, len(confined)))
        for cluster in np.unique(clusters[classes == stuck]):
            brought = np.bincount(classes[clusters == cluster], minlength=len(confined))
            rest = held.copy()
            rest[fold_of[cluster]] -= brought
            # For each fold that the cluster could join, the classes that would then be confined.
            others = (rest > 0).sum(axis=0) - (rest > 0)
            confined_after = ((others == 0) | (others == 1) & (rest + brought == 0)).sum(axis=1)
            best = np.lexsort((rest.sum(axis=1), confined_after))[0]
            if confined_after[best] < confined_after[fold_of[cluster]]:
                fold_of[cluster] = best
                break
