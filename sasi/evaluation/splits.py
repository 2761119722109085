"""Which rows train and which test: folds, the user's own folds or a test file, without leaks."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.dataset import Data
from sasi.data.folds import assign_folds, check_folds
from sasi.data.labels import label_key
from sasi.data.targets import Split, Targets
from sasi.errors import SasiError
from sasi.features.metadata import Stacked
from sasi.features.texts import Texts, TextSettings
from sasi.files.cells import group_key
from sasi.files.rows import LINKING_KEYS
from sasi.models.model import Model, has_seen
from sasi.text.copies import KnownTexts, copy_groups
from sasi.training.plan import Plan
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
    # With test files, for each row of `testing`: the file's name, whether the text is a copy or
    # near copy of a training text, and whether its group has training rows.
    files: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    copied: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    related: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    @property
    def has_test_file(self) -> bool:
        return self.testing is not self.training

    @property
    def repeats(self) -> int:
        return len(self.splits) // len(self.names)

    @cached_property
    def tested(self) -> np.ndarray:
        return np.sort(np.concatenate([split.test for split in self.splits[: len(self.names)]]))

    def only(self, chosen: np.ndarray) -> "Folds":
        """The same training, tested on the rows of `testing` that are marked."""
        return replace(self, splits=[Split(s.train, s.test[chosen[s.test]]) for s in self.splits])

    @property
    def assignment(self) -> np.ndarray:
        """Repeats x `tested`: the index in `names` of the fold that tests the row."""
        folds = np.empty((self.repeats, len(self.testing.targets)), np.intp)
        for index, split in enumerate(self.splits):
            repeat, fold = divmod(index, len(self.names))
            folds[repeat, split.test] = fold
        return folds[:, self.tested]

    def describe(self) -> str:
        if self.has_test_file:
            return (
                f"{len(self.tested):,} test rows, after training on {len(self.splits[0].train):,}"
            )
        repeats = f", {self.repeats} times over" * (self.repeats > 1)
        return f"{len(self.tested):,} rows in {len(self.names)} folds{repeats}"


@dataclass(frozen=True)
class Splitting:
    """How to split the rows when there is no test file."""

    folds: int = 5
    repeats: int = 1
    fold_column: str | None = None
    random_state: int = 0


def make_folds(
    dataset: Data,
    tests: Mapping[str, Data],
    way: Splitting,
    settings: TextSettings,
    plans: Iterable[Plan],
) -> Folds:
    """`tests` have the dataset's label scheme. No row tests that a plan's saved model learned."""
    if tests and way.fold_column:
        raise SasiError("`test=` and `fold_column=` both say what to test on; give one of them")
    if way.repeats > 1 and (tests or way.fold_column):
        raise SasiError("`repeats=` draws new folds, so it excludes `test=` and `fold_column=`")
    if way.repeats < 1:
        raise SasiError(f"`repeats=` is 1 or more, not {way.repeats}")
    training = Tokenised.of(dataset, settings)
    testing = Tokenised.of(_joined(list(tests.values())), settings) if tests else training
    notes = _check_testable(testing)
    seen = _rows_seen(plans, testing.texts)
    if seen.any():
        notes.append(f"{seen.sum():,} rows do not test, since a saved model learned them.")
    rows = np.flatnonzero(testing.targets.validates & ~seen)
    if tests:
        files = np.repeat(list(tests), [len(test) for test in tests.values()])
        return _held_out(training, testing, rows, files, notes)
    if way.fold_column:
        return _given_folds(training, rows, way.fold_column, notes)
    _check_fits(way.folds * way.repeats, "lower `folds=` or `repeats=`")
    targets = training.targets
    classes, clusters = targets.classes[rows], targets.clusters[rows]
    check_folds(classes, clusters, way.folds, targets.scheme.classes)
    splits = []
    for repeat in range(way.repeats):
        fold_of = assign_folds(classes, clusters, way.folds, way.random_state + repeat)
        for test in (rows[fold_of == fold] for fold in range(way.folds)):
            apart = ~np.isin(targets.clusters, targets.clusters[test])
            splits.append(Split(np.flatnonzero(apart), test))
    return Folds(training, training, splits, list(range(1, way.folds + 1)), notes)


def _joined(parts: list[Data]) -> Data:
    """The rows of all parts, one part after another."""
    lists = [each.name for each in fields(Data) if isinstance(getattr(parts[0], each.name), list)]
    joined: dict[str, Any] = {n: [x for part in parts for x in getattr(part, n)] for n in lists}
    return replace(parts[0], **joined)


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


def _held_out(
    training: Tokenised, testing: Tokenised, test: np.ndarray, files: np.ndarray, notes: list[str]
) -> Folds:
    if empty := set(files.tolist()) - set(files[test].tolist()):
        raise SasiError(f"{min(empty)}: none of its rows may test; leave it out of `test=`")
    # What expansion added came from a corpus, and a corpus is cleared of test texts.
    leaked = training.targets.added.copy()
    leaked[leaked] = copies_of(testing.texts, training.texts.take(np.flatnonzero(leaked)))
    if leaked.any():
        notes.append(f"Left out of training: {leaked.sum():,} expanded rows that are test texts.")
    train = np.flatnonzero(~leaked)
    learned = training.texts.take(train)
    copied, related = copies_of(learned, testing.texts), _shared_groups(learned, testing.texts)
    return Folds(training, testing, [Split(train, test)], ["test"], notes, files, copied, related)


def column_of(dataset: Data, column: str, option: str) -> list[Any]:
    """The cells of a column that every row must fill."""
    cells = dataset.column(column)
    if all(cell is None for cell in cells):
        headings = ", ".join(map(str, dataset.originals[0]))
        raise SasiError(
            f"{dataset.places[0]}: no column {column!r} for `{option}=`; there are {headings}"
        )
    if None in cells:
        raise SasiError(f"{dataset.places[cells.index(None)]}: {column!r} is empty; fill it in")
    return cells


def _given_folds(side: Tokenised, rows: np.ndarray, column: str, notes: list[str]) -> Folds:
    targets = side.targets
    keys = list(map(label_key, column_of(side.dataset.take(rows), column, "fold_column")))
    names: list[object] = [*sorted(set(keys), key=lambda key: (isinstance(key, str), key))]
    if len(names) < 2:
        raise SasiError(f"the column {column!r} names one fold only, {names[0]!r}; two are needed")
    _check_fits(len(names), f"check that {column!r} is the column of folds")
    index = {name: fold for fold, name in enumerate(names)}
    fold_of = np.array([index[key] for key in keys])
    copies = copy_groups(side.texts.sketches)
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
            f"The column {column!r} parts {parted:,} groups or sets of copies. Near copies of a "
            "test text are left out of training; the other rows of its group are not."
        )
    return Folds(side, side, splits, names, notes)


def copies_of(known: Texts, texts: Texts) -> np.ndarray:
    """Whether each text is a copy or near copy of a known one."""
    return KnownTexts(known.sketches).holds(texts.sketches)


def _shared_groups(known: Texts, texts: Texts) -> np.ndarray:
    """Whether each text is of a product, group or review that a known one is of."""
    shared = np.zeros(len(texts), bool)
    for key in LINKING_KEYS:
        names = {group_key(name) for name in set(known.column(key, ""))} - {""}
        shared |= np.array([group_key(name) in names for name in texts.column(key, "")], bool)
    return shared


def _rows_seen(plans: Iterable[Plan], texts: Texts) -> np.ndarray:
    """The texts that the plans' stacked models and saved teachers learned."""
    saved = {
        id(model): (f"the model {name}", model)
        for plan in plans
        for name, model in [
            *plan.stack.items(),
            (plan.expansion.teacher, plan.expansion.teacher_model),
        ]
        if model
    }
    seen = np.zeros(len(texts), bool)
    for name, model in saved.values():
        if not _knows_its_texts(model):
            raise SasiError(
                f"{name} is of format 1, or stacks one that is, so it does not record which texts "
                "it learned and cannot be tested fairly; train it again"
            )
        seen |= has_seen(model, texts)
        refuse_if_most(name, seen)
    return seen


def _knows_its_texts(model: Model) -> bool:
    stacked = (view.model for view in getattr(model, "views", ()) if isinstance(view, Stacked))
    return bool(model.trained_on) and all(map(_knows_its_texts, stacked))


def refuse_if_most(name: str, seen: np.ndarray) -> None:
    if 2 * seen.sum() > len(seen):
        raise SasiError(
            f"{name} was trained on {seen.sum():,} of the {len(seen):,} rows to be tested, so the "
            "figures would not be honest. Leave it out, or test on other texts with `test=`"
        )
