import numpy as np
import pytest
from sklearn.linear_model import Ridge

from sasi.data.labels import read_labels
from sasi.data.targets import HeldOut, Targets
from sasi.learners.calibration import calibrate
from sasi.learners.ridge import Design, fit_ridge


def targets_of(labels):
    return Targets.of(read_labels(labels, "classes"), labels, np.arange(len(labels)))


@pytest.mark.parametrize("classes", [2, 20])
def test_the_solver_agrees_with_scikit_learn_also_on_held_out_rows(classes):
    chance = np.random.default_rng(0)
    features = chance.normal(size=(300, 8)).astype(np.float32)
    targets = targets_of(chance.integers(classes, size=300))
    splits = targets.inner_splits(0)
    solution = fit_ridge(Design([features[:, :3], features[:, 3:]]), targets, [0.3], splits)
    with_bias = np.column_stack([features, np.ones(300)])

    def expected(rows):
        part = targets.take(rows)
        ridge = Ridge(alpha=1 / 0.6, fit_intercept=False)
        signs = 2 * part.shares[:, part.scored] - 1
        ridge.fit(with_bias[rows], signs, part.balanced_shares.sum(axis=1))
        return ridge.predict(with_bias).reshape(300, -1)

    decisions = features @ np.vstack(solution.weights) + solution.bias
    assert decisions == pytest.approx(expected(np.arange(300)), abs=5e-3)
    assert solution.held_out[-1] == pytest.approx(
        expected(splits[-1].train)[splits[-1].test], abs=5e-3
    )


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_scores_are_calibrated_at_the_share_in_use(prevalence):
    chance = np.random.default_rng(0)

    def sample(share):
        labels = (chance.random(40_000) < share).astype(int)
        return labels, (labels - 0.5 + chance.normal(0, 0.5, len(labels)))[:, None]

    labels, decisions = sample(0.3)
    fitted = calibrate(HeldOut(np.arange(len(labels)), decisions), targets_of(labels), prevalence)
    labels, decisions = sample(prevalence or 0.3)
    probabilities = fitted.probabilities(decisions)
    flagged = fitted.classes(probabilities) == 1
    assert probabilities[:, 1].mean() == pytest.approx(labels.mean(), rel=0.1)
    assert probabilities[flagged, 1].mean() == pytest.approx(labels[flagged].mean(), abs=0.05)
    assert 0.5 < flagged.mean() / labels.mean() < 1.5
