import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score
from sklearn.svm import SVC

from sasi.data.labels import read_labels
from sasi.data.targets import Targets
from sasi.features.view import Block
from sasi.learners.scaling import scale
from sasi.papers.rbf_svm import RbfSvm
from sasi.papers.svm import Contingency, Grid, bi_normal_separation, chi_squared, mutual_information


def targets_of(labels):
    return Targets.of(read_labels(labels), labels, np.arange(len(labels)))


def test_mutual_information_and_chi_squared_match_their_references():
    random = np.random.default_rng(0)
    labels, present = random.integers(3, size=90), random.random((90, 6)) < 0.4
    table = Contingency.of(sparse.csr_array(present), targets_of(labels))
    crossed = [stats.contingency.crosstab(labels, column).count for column in present.T]
    assert mutual_information(table) == pytest.approx(
        [mutual_info_score(labels, column) for column in present.T]
    )
    assert chi_squared(table) == pytest.approx([stats.chi2_contingency(c)[0] for c in crossed])


def test_bi_normal_separation_clips_its_rates():
    table = Contingency(np.array([[5.0, 10.0], [0.0, 20.0], [5.0, 0.0]]), np.array([10.0, 20.0]))
    assert bi_normal_separation(table) == pytest.approx([0, 6.5811, 3.2905], abs=1e-4)


def test_the_search_and_the_stored_kernel_solve_what_no_line_can():
    points = np.random.default_rng(0).normal(size=(300, 2))
    labels = (points.prod(axis=1) > 0).astype(int)
    blocks, targets = [Block(points, 1.0)], targets_of(labels)
    svm = RbfSvm(Grid([1e-4, 10.0], [False]))
    held = svm.fit_and_validate(blocks, targets, targets.inner_splits(0))
    assert svm.choice.cost == 10
    assert np.mean((held.decisions[:, 0] > 0) == labels[held.rows]) > 0.9
    (scaled,) = scale(blocks, svm.scalings)
    reference = SVC(C=10, gamma=1).fit(scaled, labels).decision_function(scaled)
    np.testing.assert_allclose(svm.decide(blocks)[:, 0], reference, atol=0.05)
