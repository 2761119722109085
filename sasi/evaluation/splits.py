"""Which rows train and which test: folds, the user's own folds, or a test file."""

from dataclasses import dataclass

import numpy as np

from sasi.data.dataset import Data
from sasi.data.folds import assign_folds, check_folds
from sasi.data.labels import label_key
from sasi.data.targets import Split, Targets
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.training.seed import Seed

MOST_FITS = 1000  # folds times repeats


@dataclass(frozen=True)
class Tokenised:
    """Labelled rows, tokenised once."""

    dataset: Data
    texts: Texts
    targets: Targets

    @staticmethod
    def of(dataset: Data, settings: TextSettings) -> "Tokenised":
        seed = Seed.of(dataset, settings)
        return Tokenised(dataset, seed.texts, seed.targets)


@dataclass(frozen=True)
class Folds:
    """A split's `train` indexes `training.dataset` and its `test` indexes `testing.dataset`.

    Without a test file the two sides are one. The splits run repeat by repeat, and each repeat
    tests every row of `tested` once.
    """

    training: Tokenised
    testing: Tokenised
    splits: list[Split]
    names: list[object]  # of one repeat's folds
    notes: list[str]
    overlap: int | None = None  # the rows of a test file whose text is also a training text

    @property
    def has_test_file(self) -> bool:
        return self.testing is not self.training

    @property
    def repeats(self) -> int:
        return len(self.splits) // len(self.names)

    @property
    def tested(self) -> np.ndarray:
        return np.flatnonzero(self.testing.targets.validates)

    @property
    def assignment(self) -> np.ndarray:
        """Repeats x `tested`: the index in `names` of the fold that tests the row."""
        folds = np.empty((self.repeats, len(self.testing.targets)), np.intp)
        for index, split in enumerate(self.splits):
            repeat, fold = divmod(index, len(self.names))
            folds[repeat, split.test] = fold
        return folds[:, self.tested]

    def all_texts(self) -> Texts:
        """Every training text and then, if there is a test file, every test text."""
        texts = self.training.texts
        return texts.extend(self.testing.texts) if self.has_test_file else texts

    def describe(self) -> str:
        if self.has_test_file:
            return (
                f"{len(self.tested):,} test rows, after training on {len(self.splits[0].train):,}"
            )
        repeats = f", {self.repeats} times over" * (self.repeats > 1)
        return f"{len(self.tested):,} rows in {len(self.names)} folds{repeats}"


def make_folds(
    dataset: Data,
    test: Data | None = None,
    folds: int = 5,
    repeats: int = 1,
    fold_column: str | None = None,
    settings: TextSettings | None = None,
    random_state: int = 0,
) -> Folds:
    """Split the rows as `sasi eval` does. Read `test` with `reading=dataset.reading`."""
    if test is not None and fold_column:
        raise SasiError("`test=` and `fold_column=` both say what to test on; give one of them")
    if repeats > 1 and (test is not None or fold_column):
        raise SasiError(
            "`repeats=` draws new folds, so it cannot go with `test=` or `fold_column=`"
        )
    if repeats < 1:
        raise SasiError(f"`repeats=` is 1 or more, not {repeats}")
    settings = settings or TextSettings()
    training = Tokenised.of(dataset, settings)
    testing = training if test is None else Tokenised.of(test, settings)
    notes = _check_testable(testing)
    if test is not None:
        return _held_out(training, testing, notes)
    if fold_column:
        return _given_folds(training, fold_column, notes)
    _check_fits(folds * repeats, "lower `folds=` or `repeats=`")
    targets = training.targets
    rows = np.flatnonzero(targets.validates)
    classes, clusters = targets.classes[rows], targets.clusters[rows]
    check_folds(classes, clusters, folds, targets.reading.classes)
    splits = []
    for repeat in range(repeats):
        fold_of = assign_folds(classes, clusters, folds, random_state + repeat)
        splits += [_split(rows[fold_of == fold], targets.clusters) for fold in range(folds)]
    return Folds(training, training, splits, list(range(1, folds + 1)), notes)


def _split(test: np.ndarray, clusters: np.ndarray) -> Split:
    """Every row trains, unless it shares a cluster with a tested one."""
    return Split(np.flatnonzero(~np.isin(clusters, clusters[test])), test)


def _check_fits(fits: int, remedy: str) -> None:
    if fits > MOST_FITS:
        raise SasiError(f"that makes {fits:,} folds, and the limit is {MOST_FITS:,}; {remedy}")


def _check_testable(side: Tokenised) -> list[str]:
    added, validates = side.targets.added, side.targets.validates
    if added.any():
        raise SasiError(
            f"{side.dataset.places[added.argmax()]}: this row and {added.sum() - 1:,} more were "
            "labelled by `sasi expand`, from the very rows that a test would hold out, so the "
            "figures would not be honest. Run `sasi eval SEED --corpus CORPUS` on the files that "
            "you expanded; it expands inside each fold"
        )
    if not validates.any():
        raise SasiError(
            f"{side.dataset.places[0]}: all {len(added):,} rows were picked by `sasi suggest`, and "
            "such rows train but never test. Name the seed as well: `sasi eval SEED THIS_FILE`"
        )
    if suggested := np.count_nonzero(~validates):
        return [f"Rows picked by `sasi suggest` are no fair sample, so {suggested:,} never test."]
    return []


def _held_out(training: Tokenised, testing: Tokenised, notes: list[str]) -> Folds:
    if testing.dataset.reading != training.dataset.reading:
        raise SasiError("the test rows' labels were read another way; pass reading=dataset.reading")
    test = np.flatnonzero(testing.targets.validates)
    seen, asked = training.texts.fingerprints, testing.texts.fingerprints[test]
    # What expansion added came from a corpus, and a corpus is cleared of test texts.
    leaked = training.targets.added & np.isin(seen, asked)
    if leaked.any():
        notes.append(f"Left out of training: {leaked.sum():,} expanded rows that are test texts.")
    overlap = int(np.isin(asked, seen[~leaked]).sum())
    notes.append(
        f"{overlap:,} of the {len(test):,} test texts also stand in the training data"
        + (", which can flatter the figures." if overlap else ".")
    )
    split = Split(np.flatnonzero(~leaked), test)
    return Folds(training, testing, [split], ["test"], notes, overlap)


def _given_folds(side: Tokenised, column: str, notes: list[str]) -> Folds:
    dataset, targets = side.dataset, side.targets
    rows = np.flatnonzero(targets.validates)
    cells = dataset.column(column)
    if all(cell is None for cell in cells):
        headings = ", ".join(map(str, dataset.originals[0]))
        raise SasiError(
            f"{dataset.places[0]}: no column {column!r} for `fold_column=`; there are {headings}"
        )
    if missing := [row for row in rows if cells[row] is None]:
        raise SasiError(f"{dataset.places[missing[0]]}: {column!r} is empty; give the row a fold")
    keys = [label_key(cells[row]) for row in rows]
    names: list[object] = [*sorted(set(keys), key=lambda key: (isinstance(key, str), key))]
    if len(names) < 2:
        raise SasiError(f"the column {column!r} names one fold only, {names[0]!r}; two are needed")
    _check_fits(len(names), f"check that {column!r} is the column of folds")
    index = {name: fold for fold, name in enumerate(names)}
    fold_of = np.array([index[key] for key in keys])
    copies = side.texts.fingerprints
    splits = []
    for fold, name in enumerate(names):
        test = rows[fold_of == fold]
        # The user's folds may part a group, but no fold learns a text that it is tested on.
        related = ~targets.validates & np.isin(targets.clusters, targets.clusters[test])
        train = np.flatnonzero(~np.isin(copies, copies[test]) & ~related)
        if len(np.unique(targets.classes[train])) < 2:
            raise SasiError(
                f"outside fold {name!r} of {column!r} the rows are of one class at most; "
                "spread each class over several folds"
            )
        splits.append(Split(train, test))
    clusters = targets.clusters[rows]
    if parted := np.count_nonzero(np.bincount(np.unique([clusters, fold_of], axis=1)[0]) > 1):
        notes.append(
            f"The column {column!r} parts {parted:,} groups or sets of copies. Copies of a test "
            "text are left out of training; the other rows of its group are not."
        )
    return Folds(side, side, splits, names, notes)
