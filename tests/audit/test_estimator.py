import numpy as np
import pytest
from scipy.stats import binomtest

from sasi.audit import estimator
from sasi.audit.figures import audit_of
from sasi.audit.rows import AuditRows, key_hashes
from sasi.audit.sample import Sample, said_of
from sasi.data.groups import Groups


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(estimator, "DRAWS", 400)


def rows_of(scores, flagged=None, texts=None, groups=None):
    texts = np.arange(len(scores)) if texts is None else texts
    keys = np.zeros((len(scores), 3), np.uint64)
    keys[:, 0] = key_hashes(texts.astype(np.uint64)[:, None])
    by = {} if groups is None else {"group": Groups.of(groups.tolist())}

    def read(places):
        return ({"text": f"t{texts[at]}"} for at in places)

    return AuditRows([], keys, np.argsort(-scores), np.zeros(len(keys), bool), read, by, flagged)


def audited(rows, truth, labels, seed=0):
    sample = Sample.draw(rows, seed)
    said = said_of(rows.keys, {row: truth[row] for row in sample.questions(labels)})
    return audit_of(rows, sample, sample.reached(said), said, sample.ranked)


def verdicts(skill, size=5000):
    """2% positives whose scores stand `skill` deviations higher, and 3% of the rows flagged."""
    truth = np.arange(size) < size // 50
    scores = np.random.default_rng(0).normal(size=size) + skill * truth
    flagged = scores > np.quantile(scores, 0.97)
    true_figures = {
        "precision": truth[flagged].mean(),
        "recall": flagged[truth].mean(),
        "false_positive_rate": flagged[~truth].mean(),
        "false_negative_rate": 1 - flagged[truth].mean(),
        "prevalence": truth.mean(),
    }
    return rows_of(scores, flagged), truth, true_figures


@pytest.mark.parametrize(("skill", "labels"), [(0, 200), (2.5, 200), (1, 50)])
def test_intervals_cover_at_two_percent_positives(skill, labels, few_draws):
    rows, truth, true_figures = verdicts(skill)
    audits = [audited(rows, truth, labels, seed).figures for seed in range(100)]
    for name, value in true_figures.items():
        assert sum(each[name].low <= value <= each[name].high for each in audits) >= 92, name
    found = [each["prevalence"] for each in audits]
    assert np.mean([share.estimate for share in found]) == pytest.approx(0.02, abs=0.007)
    assert np.mean([share.high - share.low for share in found]) < 14 / labels


def test_an_even_sample_gets_the_exact_binomial_interval():
    rows = rows_of(np.arange(50_000.0), np.ones(50_000, bool))
    truth = np.zeros(len(rows), bool)
    truth[Sample.draw(rows, 0).questions(8)] = True
    found = audited(rows, truth, 80).figures["precision"]
    assert (found.low, found.high) == pytest.approx(binomtest(8, 80).proportion_ci(), abs=0.008)


def test_labelling_every_row_leaves_no_doubt():
    rows, truth, true_figures = verdicts(2, 300)
    for name, found in audited(rows, truth, 300).figures.items():
        assert (found.low, found.estimate, found.high) == pytest.approx((true_figures[name],) * 3)


def test_few_flagged_rows_are_all_drawn():
    rows = rows_of(-np.arange(5000.0), np.arange(5000) < 3)
    assert {0, 1, 2} <= set(Sample.draw(rows, 0).questions(200))


def test_the_rows_of_a_stratum_have_equal_chances():
    rows = rows_of(-np.arange(300.0))
    samples = [Sample.draw(rows, seed) for seed in range(500)]
    drawn = np.bincount(np.concatenate([sample.drawn[:60] for sample in samples]))
    for stratum in range(6):
        counts = drawn[samples[0].strata == stratum]
        assert counts.std() < 1.5 * counts.mean() ** 0.5


@pytest.mark.parametrize("copies", [False, True])
def test_a_rankings_intervals_cover_overall_at_the_top_and_by_group(copies, few_draws):
    random, size = np.random.default_rng(0), 3000
    groups = random.choice(4, size, p=[0.55, 0.3, 0.148, 0.002])
    truth = random.random(size) < np.array([0.01, 0.08, 0.2, 0.5])[groups]
    scores = random.normal(size=size) + 2 * truth * (groups != 2)  # blind to the third group
    texts = np.arange(size)
    if copies:  # a sincere text and a sarcastic one make up a third of their classes
        texts[::3] = size + truth[::3]
    rows, found = rows_of(scores, None, texts, groups), []
    for seed in range(100):
        each = audited(rows, truth, 200, seed)
        tiny = each.groups["group"]["3"]
        assert tiny.low == tiny.high  # too few labels, or all of them
        found.append([each.overall, each.top[100], *map(each.groups["group"].get, "012")])
    parts = [truth, truth[np.argsort(-scores)[:100]], *(truth[groups == n] for n in range(3))]
    widest = 0.09, 0.22, 0.08, 0.17, 0.4
    for column, part, width in zip(zip(*found, strict=True), parts, widest, strict=True):
        assert sum(share.low <= part.mean() <= share.high for share in column) >= 91
        assert np.mean([share.high - share.low for share in column]) < width
        assert np.mean([s.estimate for s in column]) == pytest.approx(part.mean(), abs=width / 9)
