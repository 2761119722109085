import numpy as np
import pytest

from sasi.data.labels import read_labels
from sasi.data.targets import Targets
from sasi.features.view import Block
from sasi.learners.published_knn import PublishedNeighbours


def levels_for(queries, patterns, levels):
    targets = Targets.of(read_labels(levels), levels, np.arange(len(levels)))
    learner = PublishedNeighbours(has_punctuation=False)
    learner.fit([Block(np.array(patterns, np.float32), 1)], targets)
    scores = learner.decide([Block(np.array(queries, np.float32), 1)])[:, 0].round(9)
    return 1 + 4 * scores, learner.fixed_calibration(targets).levels(scores)


def test_the_worked_case():
    # Shares of .6, .2, .1, .05 and .05; only the first five rows share a pattern with the text.
    levels = [5, 5, 4, 3, 1] + [1] * 23 + [2] * 8 + [3] * 3 + [4]
    mean, level = levels_for([[1, 0]], [[1, 0]] * 5 + [[0, 0.1]] * 35, levels)
    assert mean[0] == pytest.approx(1.6 / 0.85)
    assert level[0] == 2


def test_few_neighbours_none_and_halves():
    patterns = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    queries = [[0.1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    assert levels_for(queries, patterns, [5, 2, 3, 4])[1].tolist() == [5, 3, 1]


def test_agrees_with_a_plain_search():
    chance = np.random.default_rng(0)
    vectors = chance.integers(1, 200, (90, 12)) / 200 * (chance.random((90, 12)) < 0.2)
    patterns, queries, levels = vectors[:60], vectors[60:], chance.integers(1, 6, 60)
    counts = np.bincount(levels)[levels]
    for query, mean in zip(queries, levels_for(queries, patterns, levels)[0], strict=True):
        sharing = [row for row in range(60) if patterns[row] @ query > 0]
        near = sorted(sharing, key=lambda row: np.linalg.norm(patterns[row] - query))[:5]
        assert mean == pytest.approx(np.average(levels[near], weights=counts[near]) if near else 1)


@pytest.mark.parametrize("seed", range(6))
def test_a_shortlist_loses_no_neighbour(seed, monkeypatch):
    """With ties, empty vectors, texts that few rows qualify for, and punctuation off the scale."""
    chance = np.random.default_rng(seed)
    width, density = [(20, 0.02), (150, 0.01), (150, 0.3)][seed % 3]
    values = chance.choice([0.025, 0.05, 0.1, 1], (700, width), p=[0.5, 0.4, 0.09, 0.01])
    patterns = (values * (chance.random(values.shape) < density)).astype(np.float32)
    marks = chance.integers(0, 3, (700, 5)).astype(float)
    marks[-9:] *= 500
    levels = chance.integers(1, 6, 400)
    learner = PublishedNeighbours(k=[5, 120][seed // 3])
    targets = Targets.of(read_labels(levels), levels, np.arange(400))
    learner.fit([Block(patterns[:400], 1), Block(marks[:400], 1)], targets)
    texts = [Block(patterns[400:], 1), Block(marks[400:], 1)]
    compared = learner.decide(texts)
    monkeypatch.setattr("sasi.learners.published_knn._MOST_COMPARED", 0)
    assert learner.decide(texts).tolist() == compared.tolist()
    assert "_shortlist" in vars(learner)
