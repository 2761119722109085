"""star-sentiment, bow, irony-svm and satire, from the commands and the library."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sasi import explain
from sasi.files.writing import write_rows
from sasi.models.file import load_model, save_model
from sasi.training.fitting import fit_decider, fit_model
from sasi.training.plan import Plan
from tests.samples import seed_of

CUES = {
    "ironic": ["great, it broke", "just perfect, but I hate it", "wonderful lol, a damn mess"],
    "plain": ["it works", "arrived on time", "fits the shelf"],
    "question": ["does it fit?", "is it steel?", "where is the lid?"],
}
NOUNS = ["kettle", "lamp", "chair", "phone", "toaster", "radio", "clock", "desk", "oven", "fan"]
SYSTEMS = {
    "star-sentiment": ("star-sentiment", {}),
    "bow": ("bow", {}),
    "irony-svm": ("irony-svm", {"k": 300, "cost": 1, "lexicon": "lexicon.csv"}),
    "rbf": ("irony-svm", {"kernel": "rbf", "k": 300, "cost": 3, "vectors": "vectors.txt"}),
    "satire": ("satire", {"slang": "slang.txt", "documents": "news.txt", "cost": 3}),
}


def reviews(classes=2):
    return [
        {
            "text": f"The {noun} from Acme: {cue}",
            "label": label,
            "stars": 1 if label == "ironic" else 5,
            "title": cue,
        }
        for label in list(CUES)[:classes]
        for cue in CUES[label]
        for noun in NOUNS[: 7 if label == "ironic" else 10]
    ]


def prepared(rows, weights=None):
    seed = seed_of(rows, weights=weights)
    return seed.texts, seed.targets


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = {
        "lexicon.csv": "word,score\ngreat,2\nperfect,1\nbroke,-1\nhate,-3\n",
        "vectors.txt": "great 1 0\nbroke 0 1\nworks 1 1\nit 0 -1\n",
        "slang.txt": "lol\ndamn mess\n",
        "news.txt": "Today Acme sold a kettle.\n",
    }
    for name, content in written.items():
        Path(name).write_text(content)
    write_rows("data.csv", reviews())
    return list(written)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_saved_model_stands_alone_and_its_reasons_add_up(system, classes, files):
    rows = reviews(classes)
    model = fit_model(Plan(*SYSTEMS[system]), *prepared(rows))
    save_model(model, "m")
    for name in files:
        Path(name).unlink()
    loaded = load_model("m")
    result = loaded.predict(rows)
    np.testing.assert_array_equal(result.scores, model.predict(rows).scores)
    np.testing.assert_allclose(loaded.predict(rows[:1]).scores, result.scores[:1])
    expected = [row["label"] for row in rows]
    if system == "star-sentiment":
        expected = [label.replace("question", "plain") for label in expected]
    assert [model.scheme.classes[index] for index in result.classes] == expected
    for row in (rows[0], rows[-1], {"text": "Zzz", "stars": 2}):
        why = explain(loaded, row)
        total = why.baseline + sum(reason.contribution for reason in why.reasons)
        assert total == pytest.approx(why.decision, abs=1e-4)
    assert explain(loaded, rows[0]).main_reasons()


@pytest.mark.parametrize("system", list(SYSTEMS)[1:])
def test_weights_and_soft_targets_move_the_decision(system):
    texts, targets = prepared([*reviews(), {"text": "it works great", "label": "plain"}])

    def decision(ironic, weight):
        shares = np.vstack([targets.shares[:-1], [ironic, 1 - ironic]])
        weights = np.append(targets.weights[:-1], weight)
        changed = replace(targets, shares=shares, weights=weights)
        return fit_decider(Plan(*SYSTEMS[system]), texts, changed).decide(texts)[-1, 0]

    # Under a hinge loss, any clear majority can pull a row all the way to its margin.
    assert decision(0, 1) < decision(0.5, 1) < decision(1, 1)
    assert decision(1, 0.01) < decision(1, 1)


@pytest.mark.parametrize("system", list(SYSTEMS)[1:])
def test_a_tiny_seed_with_a_lone_row_of_a_class_trains(system):
    rows = [*reviews()[::6], {"text": "where is it?", "label": "question"}]
    model = fit_model(Plan(*SYSTEMS[system]), *prepared(rows))
    assert np.isfinite(model.predict(["", "!!!", *rows]).probabilities).all()
    assert len(model.predict([]).scores) == 0


def test_scoring_does_not_import_scikit_learn():
    for system, plan in SYSTEMS.items():
        save_model(fit_model(Plan(*plan), *prepared(reviews())), system)
    script = (
        "import sys; from sasi.models.file import load_model\n"
        "for name in sys.argv[1:]: load_model(name).predict([{'text': 'great', 'stars': 1}])\n"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, *SYSTEMS]).returncode == 0


def test_star_sentiment_needs_both_conditions(sasi):
    sasi("train", "data.csv", "--method", "star-sentiment", "--out", "m")
    Path("new.csv").write_text("text,stars\nGREAT!,3\ngreat,4\ngreatly bad,1\ngreat,\n")
    predicted = [row["predicted"] for row in sasi("score", "m", "new.csv").rows]
    assert predicted == ["ironic", "plain", "plain", "plain"]


def test_star_sentiment_without_stars_is_an_error(sasi):
    sasi("train", "data.csv", "--method", "star-sentiment", "--out", "m")
    write_rows("bare.csv", ({"text": r["text"], "label": r["label"]} for r in reviews()))
    for run in (
        sasi("eval", "bare.csv", "--method", "star-sentiment"),
        sasi("score", "m", "bare.csv"),
        sasi("explain", "m", "great"),
    ):
        assert run.code == 2 and "needs a 'stars' column" in run.err


def test_the_ablations_print_their_rows(sasi):
    ablation = ("eval", "data.csv", "--test", "data.csv", "--ablation", "--set", "cost=1", "--json")
    run = sasi(*ablation, "--method", "satire")
    added = ("", "+lex", "+val", "+all")
    rows = [name for name in run.json["methods"] if name != "all-positive"]
    assert rows == [name + more for name in ("BIN", "BNS") for more in added]
    assert run.err.count("slang features are left out") == 1
    rows = sasi(*ablation, "--method", "irony-svm").json["methods"]
    assert {"mi, k=100", "chi2, k=15000"} <= set(rows)


def test_irony_svm_keeps_k_features_and_searches_its_grid():
    learner = fit_model(Plan("irony-svm", {"k": 7}), *prepared(reviews())).learner
    assert sum(len(view.scaling.columns) for view in learner.views[:2]) == learner.choice.k == 7


def test_selection_inside_the_folds_finds_nothing_in_noise():
    random = np.random.default_rng(0)
    words = random.integers(400, size=(200, 20))
    rows = [{"text": " ".join(f"w{w}" for w in row), "label": i % 2} for i, row in enumerate(words)]
    model = fit_model(Plan("irony-svm", {"k": 100, "cost": 1}), *prepared(rows))
    assert model.calibration.slope < 1


def test_a_sentiment_model_judges_each_clause(sasi):
    moods = {"positive": ["great", "just perfect"], "negative": ["it broke", "I hate it"]}
    rows = [{"text": f"{t} {n}", "label": m} for m in moods for t in moods[m] for n in NOUNS]
    write_rows("moods.csv", rows)
    sasi("train", "moods.csv", "--method", "bow", "--out", "moods")
    train = ("train", "data.csv", "--method", "irony-svm", "--set", "cost=1", "--set", "k=100")
    assert sasi(*train, "--set", "sentiment_model=moods", "--out", "m").code == 0
    Path("moods").unlink()
    reasons = sasi("explain", "m", "just perfect but I hate it", "--json").json["reasons"]
    values = {reason["feature"]: reason["value"] for reason in reasons}
    assert values["positive clauses"] == values["shifts to negative"] == 1
    run = sasi(*train, "--set", "sentiment_model=m", "--out", "other")
    assert run.code == 2 and "not a sentiment model" in run.err


def test_a_missing_title_is_no_evidence():
    def effect_of_a_title(untitled):
        rows = [
            {"text": f"report {i}", "label": i % 2}
            | ({} if untitled(i) else {"title": f"the news {i}"})
            for i in range(200)
        ]
        model = fit_model(Plan("satire", {"cost": 1}), *prepared(rows))
        decisions = model.predict([{"text": "report", "title": "the news"}, "report"]).decisions
        return abs(decisions[0, 0] - decisions[1, 0])

    assert effect_of_a_title(lambda i: i % 2 == 0) == 0
    assert effect_of_a_title(lambda i: i % 4 == 0) < 0.1


@pytest.mark.parametrize(
    ("method", "setting", "message"),
    [
        ("irony-svm", "kernel=poly", "linear or rbf"),
        ("irony-svm", "lexicon=absent.csv", "cannot read absent.csv"),
        ("irony-svm", "vectors=slang.txt", "slang.txt, line 1"),
        ("irony-svm", "pooling=sum", "needs vectors"),
        ("bow", "min_q=5", "min_q and max_q"),
        ("satire", "cost=nan", "cost must be"),
    ],
)
def test_a_wrong_setting_is_refused(sasi, method, setting, message):
    run = sasi("train", "data.csv", "--method", method, "--set", setting, "--out", "m")
    assert run.code == 2 and message in run.err


def test_the_rbf_kernel_refuses_too_many_rows(sasi, monkeypatch):
    monkeypatch.setattr("sasi.papers.rbf_svm.MAX_ROWS", 50)
    run = sasi("train", "data.csv", "--method", "irony-svm", "--set", "kernel=rbf", "--out", "m")
    assert run.code == 2 and "kernel=linear" in run.err
