import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from sasi.data.labels import LabelScheme, read_labels
from sasi.errors import SasiError
from sasi.files.cells import is_missing


@pytest.mark.parametrize(
    ("values", "classes", "positive"),
    [
        (["Yes", "yes ", "YES", "no"], ("Yes", "no"), "Yes"),
        ([1, 1.0, "1", 0], (0, 1), 1),
        ([1.0, 1.0, 0.0], (0.0, 1.0), 1.0),
        ([True, True, False], (False, True), True),
        ([1, 1, -1], (-1, 1), 1),
        (["sarc", "sarc", "notsarc"], ("notsarc", "sarc"), "sarc"),
        (["sarcastic", "sarcastic", "not_sarcastic"], ("not_sarcastic", "sarcastic"), "sarcastic"),
        (["rude", "rude", "not-rude"], ("not-rude", "rude"), "rude"),
        (["ham", "spam", "spam"], ("ham", "spam"), "ham"),
        (["#fail", "#fail", "none"], ("#fail", "none"), "#fail"),
        (["b", "a"], ("a", "b"), "b"),
        (["a", "b"], ("a", "b"), "b"),
        (["yes", "no", 1, 0, "TRUE"], ("no", "yes"), "yes"),
    ],
)
def test_two_classes_keep_their_spelling_and_type(values, classes, positive):
    scheme = read_labels(values)
    assert repr(scheme.classes) == repr(classes)
    assert scheme.classes[scheme.positive] == positive
    assert set(scheme.encode(values)) == {0, 1}
    assert f"{positive!r} (positive)" in scheme.describe()


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pd.Categorical, iter])
@pytest.mark.parametrize("values", [[10, 2, 0], ["b", "C", "a"], [True, False]])
def test_classes_are_sorted_as_numpy_does_and_survive_json(container, values):
    scheme = read_labels(container(values))
    assert repr(list(scheme.classes)) == repr(np.unique(values).tolist())
    assert LabelScheme(**json.loads(json.dumps(asdict(scheme)))) == scheme


def test_levels():
    values = [1, "2", 3.0, "4,0", "5.0"]
    scheme = read_labels([*values, None, ""])
    assert scheme == LabelScheme("levels", (0, 1), 1)
    assert scheme.levels(values).tolist() == [1, 2, 3, 4, 5]
    assert scheme.encode(values).tolist() == [0, 0, 1, 1, 1]


def test_overrides():
    assert read_labels([1, 5]).kind == "classes"
    assert read_labels([1, 5], kind="levels").kind == "levels"
    assert read_labels([1, 2, 3], kind="classes") == LabelScheme("classes", (1, 2, 3), None)
    assert read_labels([0, 1], positive="0").positive == 0
    assert read_labels(["a", "b"], positive="A").levels(["a", "b"]).tolist() == [5, 1]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["yes", "YES", None], {}, "2 x 'yes'"),
        ([3, 4, 5, 5], {}, "2 x 5"),
        ([None], {}, "no row has a label"),
        ([0, 1], {"positive": "x"}, "positive=` x"),
        (list("abc"), {"positive": "a"}, "two classes"),
        ([1, 2, 3], {"positive": 1}, "labels='classes'"),
        ([0, 1, 5], {"kind": "levels"}, "label 0"),
        ([0, 1], {"kind": "level"}, "'levels' or 'classes'"),
        ([[0], [1]], {}, "one label"),
        (range(2000), {}, "label_column="),
    ],
)
def test_unusable_labels(values, options, message):
    with pytest.raises(SasiError, match=message):
        read_labels(values, **options)


def test_encoding_takes_other_spellings_but_no_other_class():
    scheme = read_labels([0, 1])
    assert scheme.encode(["sarc", "No", "1.0"]).tolist() == [1, 0, 1]
    with pytest.raises(SasiError, match="'maybe' is not one of 0, 1"):
        scheme.encode(["maybe"])


def test_missing():
    assert all(map(is_missing, [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, "", " \t"]))
    assert not any(map(is_missing, [0, 0.0, False, "NA", "None"]))
