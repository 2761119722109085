import numpy as np
import pytest
from scipy.stats import binomtest

from sasi.evaluation import shares, strata
from sasi.evaluation.sample import Sample, Strata
from sasi.evaluation.shares import Grouping, RankingAudit
from sasi.evaluation.strata import verdict_figures


@pytest.fixture
def few_draws(monkeypatch):
    monkeypatch.setattr(strata, "DRAWS", 500)
    monkeypatch.setattr(shares, "DRAWS", 300)


def by_rank(skill, rows=5000):
    """2% positives whose scores stand `skill` deviations higher, and 3% of the rows flagged."""
    truth = np.arange(rows) < rows // 50
    scores = np.random.default_rng(0).normal(size=rows) + skill * truth
    return truth[np.argsort(-scores)], Strata.of_verdicts(rows, rows * 3 // 100)


def true_figures(truth, flags):
    flagged = np.arange(len(truth)) < flags
    return {
        "precision": truth[flagged].mean(),
        "recall": flagged[truth].mean(),
        "false_positive_rate": flagged[~truth].mean(),
        "false_negative_rate": 1 - flagged[truth].mean(),
        "prevalence": truth.mean(),
    }


def order(cut, seed=0):
    return Sample(cut, np.arange(cut.ends[-1]), seed).order


def estimate(cut, truth, ranks):
    return verdict_figures(cut, cut.count(ranks), cut.count(ranks[truth[ranks]]))


@pytest.mark.parametrize(("skill", "labels"), [(0, 200), (2.5, 200), (1, 50)])
def test_intervals_cover_at_two_percent_positives(skill, labels, few_draws):
    truth, cut = by_rank(skill)
    audits = [estimate(cut, truth, order(cut, seed)[:labels]) for seed in range(100)]
    for name, value in true_figures(truth, cut.head).items():
        assert sum(each[name].low <= value <= each[name].high for each in audits) >= 92, name
    found = [each["prevalence"] for each in audits]
    assert np.mean([share.estimate for share in found]) == pytest.approx(0.02, abs=0.007)
    assert np.mean([share.high - share.low for share in found]) < 14 / labels


def test_an_even_sample_gets_the_exact_binomial_interval():
    cut = Strata.of_verdicts(10**6, 10**6)
    found = verdict_figures(cut, np.array([40, 40]), np.array([4, 4]))["precision"]
    assert (found.low, found.high) == pytest.approx(binomtest(8, 80).proportion_ci(), abs=0.004)


def test_labelling_every_row_leaves_no_doubt():
    truth, cut = by_rank(2, rows=300)
    figures = estimate(cut, truth, order(cut))
    for name, value in true_figures(truth, cut.head).items():
        found = figures[name]
        assert (found.low, found.estimate, found.high) == pytest.approx((value,) * 3)


def test_a_verdict_without_labels_is_unknown():
    truth, cut = by_rank(2)
    ranks = order(cut)[:200]
    found = estimate(cut, truth, ranks[ranks >= cut.head])["precision"]
    assert (found.estimate, found.low, found.high) == (None, 0, 1)


def test_few_flagged_rows_are_all_drawn():
    assert {0, 1, 2} <= set(order(Strata.of_verdicts(5000, 3))[:200])


def test_the_rows_of_a_stratum_have_equal_chances():
    cut = Strata.of_ranking(300)
    drawn = np.bincount(np.concatenate([order(cut, seed)[:60] for seed in range(500)]))
    for counts in np.split(drawn, cut.ends[:-1]):
        assert counts.std() < 1.5 * counts.mean() ** 0.5


def ranking(rows=3000):
    """Groups of unequal size and rate. The scores are blind to the sarcasm of the third."""
    random = np.random.default_rng(0)
    groups = random.choice(4, rows, p=[0.55, 0.3, 0.148, 0.002])
    truth = random.random(rows) < np.array([0.01, 0.08, 0.2, 0.5])[groups]
    return truth, random.normal(size=rows) + 2 * truth * (groups != 2), groups


def answered(audit, truth, count):
    return {row: bool(truth[row]) for row in audit.order[:count].tolist()}


@pytest.mark.parametrize("copies", [False, True])
def test_a_rankings_intervals_cover_overall_at_the_top_and_by_group(copies, few_draws):
    truth, scores, groups = ranking()
    families = np.arange(len(truth))
    if copies:  # a sincere text and a sarcastic one make up a third of their classes
        families[::3] = -1 - truth[::3]
    by, found = {"group": Grouping.of(groups.tolist())}, []
    for seed in range(100):
        audit = RankingAudit(scores, families=families, random_state=seed)
        each = audit.estimate(answered(audit, truth, 200), by)
        assert each.groups["group"]["3"].estimate is None
        found.append([each.overall, each.top[100], *map(each.groups["group"].get, "012")])
    parts = [truth, truth[np.argsort(-scores)[:100]], *(truth[groups == n] for n in range(3))]
    widest = 0.09, 0.22, 0.08, 0.17, 0.4
    for column, part, width in zip(zip(*found, strict=True), parts, widest, strict=True):
        assert sum(share.low <= part.mean() <= share.high for share in column) >= 91
        assert np.mean([share.high - share.low for share in column]) < width
        assert np.mean([s.estimate for s in column]) == pytest.approx(part.mean(), abs=width / 9)


def test_known_rows_are_never_asked_and_count_for_themselves_alone():
    truth, scores, _ = ranking(300)
    best = np.argsort(-scores)
    audit = RankingAudit(scores, {row: bool(truth[row]) for row in best[:20].tolist()})
    assert set(audit.order) == set(best[20:])
    found = audit.estimate(answered(audit, truth, 300))
    assert found.overall.low == found.overall.high == pytest.approx(truth.mean())
    assert found.top[30].estimate == pytest.approx(truth[best[20:50]].mean())
    assert audit.estimate(answered(audit, truth, 19)).overall.estimate is None
