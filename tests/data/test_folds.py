from itertools import product

import numpy as np
import pytest

from sasi.data.folds import assign_folds, check_folds, link_rows
from sasi.errors import SasiError


def table(folds, classes):
    counts = np.zeros((folds.max() + 1, classes.max() + 1), int)
    np.add.at(counts, (folds, classes), 1)
    return counts


def test_rows_are_linked_through_one_another_but_not_through_blanks():
    groups = ["a", "a", None, "", "b", None, "", "b"]
    fingerprints = np.array([1, 2, 2, 3, 4, 2**64 - 1, 2**64 - 2, 5], np.uint64)
    assert link_rows(groups, fingerprints).tolist() == [0, 0, 0, 1, 2, 3, 4, 2]
    assert link_rows([], np.zeros(0, np.uint64)).tolist() == []


@pytest.mark.parametrize("seed", range(20))
def test_single_rows_are_level_to_within_one(seed):
    random = np.random.default_rng(seed)
    classes = np.sort(random.choice([0, 1, 3, 4], 300, p=[0.02, 0.6, 0.3, 0.08]))
    counts = table(assign_folds(classes, np.arange(300), 2 + seed % 9, seed), classes)
    assert len(counts) == 2 + seed % 9
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@pytest.mark.parametrize("seed", range(10))
def test_huge_units_stay_whole_and_a_rare_class_stays_level(seed):
    random = np.random.default_rng(seed)
    clusters = np.concatenate([np.repeat([0, 1, 2], 700), random.integers(3, 1200, 2900)])
    classes = (random.random(5000) < 0.02).astype(int)
    folds = assign_folds(classes, clusters, 5, seed)
    assert len(set(zip(clusters, folds, strict=True))) == len(set(clusters))
    counts = table(folds, classes)
    assert np.ptp(counts[:, 0]) <= 50
    assert counts[:, 1].min() >= counts[:, 1].mean() - 3


def test_every_class_is_in_every_training_part_when_some_split_allows_it():
    random = np.random.default_rng(0)
    for seed in range(150):
        folds = 2 + seed % 2
        classes, clusters = random.integers(0, 3, 9), link_rows(random.integers(0, 5, 9))

        def trains_all(assigned, classes=classes):
            return all(len(set(assigned[classes == c])) > 1 for c in set(classes))

        assigned = assign_folds(classes, clusters, folds, seed)
        assert len(set(assigned)) == min(folds, clusters.max() + 1)
        if not trains_all(assigned):
            splits = product(range(folds), repeat=clusters.max() + 1)
            assert not any(trains_all(np.array(split)[clusters]) for split in splits)


@pytest.mark.parametrize("groups", [40, 1000])
def test_the_random_state_decides_and_the_place_in_the_file_does_not(groups):
    clusters = np.sort(np.random.default_rng(0).integers(0, groups, 1000))
    classes = np.arange(1000) // 500
    first, again, other = (assign_folds(classes, clusters, 5, seed) for seed in (0, 0, 1))
    assert (first == again).all()
    assert table(first, other).max() < 130
    assert len(set(first[:250])) >= 4


@pytest.mark.parametrize(
    ("classes", "clusters", "folds", "message"),
    [
        ([0] * 6 + [1] * 3, range(9), 5, "'yes' has fewer.*'no': 6, 'yes': 3.*folds=3"),
        ([0] * 6, range(6), 2, "two classes.*'no': 6"),
        ([0, 1] * 6, [0, 0, 1, 1, 2, 2] * 2, 5, r"fewer groups \(3\).*folds=3"),
        ([0, 0, 0, 1, 1, 1], [0, 1, 2, 3, 3, 3], 3, "all 3 rows of the class 'yes'"),
        ([0, 1] * 3, range(6), 1, "at least 2 folds"),
    ],
)
def test_data_that_cannot_be_split_is_refused(classes, clusters, folds, message):
    with pytest.raises(SasiError, match=message):
        check_folds(np.array(classes), np.array(clusters), folds, ["no", "yes"])
