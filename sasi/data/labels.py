"""What a column of labels means: levels 1-5 or classes, and which class is the one to find."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sasi.errors import SasiError
from sasi.files.cells import as_list, as_name, is_missing
from sasi.progress import listed
from sasi.stored import Stored

LEVELS = (1, 2, 3, 4, 5)
FIRST_POSITIVE_LEVEL = 3
MAX_CLASSES = 200
# As `positive=`: where nothing tells which class is sought, the last in sorted order, as in
# scikit-learn. For callers that speak of every class by its name.
LAST_IF_TIED = "(the last class, if tied)"

Key = int | float | str

_NUMBER = re.compile(r"[-+]?\d{1,18}(?:[.,]0+|\.\d+)?")
_EXPONENT = re.compile(r"[-+]?\d(?:[.,]\d+)?e[-+]\d\d")  # Excel's scientific format
_SARCASTIC = r"(?:sar[ck](?:[aá]s(?:m|tic[oa]?|tique|tisch))?|ir[oó]n(?:y|ic[oa]?|ique|isch))"
_YES = re.compile(
    r"1|y|yes|t|true|accept(?:ed)?|ja|oui|s[iíì]|sim|tak|да|是|はい|wahr|vrai|verdadero|"
    rf"(?:is[ _-]?)?{_SARCASTIC}"
)
_NO = re.compile(
    r"0|n|no|f|false|reject(?:ed)?|nein|nee|nej|non|n[aã]o|nie|нет|否|いいえ|falsch|faux|falso|"
    rf"(?:not|non|no|un|nicht|kein|pas)[ _-]?{_SARCASTIC}"
)
# These say "not sarcastic" beside one other class, and may be classes of their own among more.
_PLAIN = ("plain", "regular", "literal", "sincere", "serious", "genuine", "normal", "none")
_PAIRS = (("positive", "negative"), ("pos", "neg"))
# Marks for yes and no. Where two of them are the labels, the earlier one means yes.
_MARKS = (*"✓✔✅☑+", "x", *"✗✘❌☐-–—")
_CLEARLY_RARER = 1.5  # the other class has this many times the rows


def label_key(label: Any) -> Key:
    """What all spellings of a label share: `Yes` and `yes `; `1`, `1.0` and "1"."""
    spelling = as_name(label).casefold()
    if _EXPONENT.fullmatch(spelling):
        spelling = as_name(float(spelling.replace(",", ".")))
    if not _NUMBER.fullmatch(spelling):
        return spelling
    whole, _, fraction = spelling.replace(",", ".").partition(".")
    return float(spelling) if fraction.strip("0") else int(whole)


def yes_or_no(label: Any) -> bool | None:
    """Whether a label is a way to say "sarcastic" or "not sarcastic"; None if it is neither."""
    spelling = str(label_key(label))
    if _YES.fullmatch(spelling):
        return True
    return False if _NO.fullmatch(spelling) else None


def is_telling(name: Any) -> bool:
    """Whether the name of a class, a column or a file says "sarcastic" or the opposite in words."""
    key = label_key(name)
    return key in _PLAIN or (len(str(key)) > 1 and yes_or_no(name) is not None)


def are_levels(labels: Iterable[Any]) -> bool:
    keys = {label_key(label) for label in set(labels)}
    return len(keys) >= 3 and keys <= set(LEVELS)


@dataclass(frozen=True)
class LabelScheme(Stored, name="label-reading", saves="kind classes positive"):
    """How labels become classes. `positive` indexes `classes`, and is None among many."""

    kind: Literal["levels", "classes"]
    classes: tuple[Any, ...]
    positive: int | None

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", tuple(self.classes))  # JSON hands back a list

    def encode(self, values: Iterable[Any]) -> NDArray[np.int64]:
        """Each label's index in `classes`."""
        if self.kind == "levels":
            return (self.levels(values) >= FIRST_POSITIVE_LEVEL).astype(np.int64)
        return _indices(values, self.classes)

    def levels(self, values: Iterable[Any]) -> NDArray[np.int64]:
        """Each label's level. Of two classes, the positive one is 5 and the other 1."""
        if self.kind == "levels":
            return _indices(values, LEVELS) + 1
        if self.positive is None:
            raise SasiError(
                f"{len(self.classes)} classes have no levels; use levels or two classes"
            )
        return np.where(self.encode(values) == self.positive, LEVELS[-1], LEVELS[0])

    def describe(self) -> str:
        if self.kind == "levels":
            return "levels 1-5, of which 3-5 are positive"
        if self.positive is None:
            return f"{len(self.classes)} classes: {listed(map(repr, self.classes))}"
        found, other = self.classes[self.positive], self.classes[1 - self.positive]
        return f"two classes, {found!r} (positive) and {other!r}"


def read_labels(
    values: Iterable[Any], kind: str | None = None, positive: Any = LAST_IF_TIED
) -> LabelScheme:
    """Decide what the labels mean; `kind` and `positive` override. Missing ones are ignored."""
    if kind not in (None, "levels", "classes"):
        raise SasiError(f"`labels=` is 'levels' or 'classes', not {kind!r}")
    may_tie = positive is LAST_IF_TIED
    positive = None if may_tie else positive
    counts = _count_classes(as_list(values, "labels"))
    if not counts:
        raise SasiError("no row has a label; label some rows of each class")
    if kind == "levels" or (kind is None and are_levels(counts)):
        return _read_levels(counts, positive)
    if len(counts) == 1:
        raise SasiError(
            f"the labels hold one class only ({_tally(counts)}); label some rows of another class"
        )
    if len(counts) > MAX_CLASSES:
        raise SasiError(
            f"the labels hold {len(counts):,} classes, and the limit is {MAX_CLASSES:,}; "
            "name the right column with `label_column=`"
        )
    classes = tuple(sorted(counts))
    if len(classes) == 2:
        return LabelScheme("classes", classes, _choose_positive(classes, counts, positive, may_tie))
    if positive is not None:
        raise SasiError(
            f"`positive=` picks one of two classes, but there are {len(classes)} "
            f"({_tally(counts)}); leave it out, or merge classes"
        )
    return LabelScheme("classes", classes, None)


def read_yes_no(values: Iterable[Any], kind: str | None, positive: Any) -> LabelScheme:
    """As `read_labels`, where the labels must say sarcastic or not, and may all say the same."""
    counts = _count_classes(as_list(values, "labels"))
    keys = set(map(label_key, counts))
    positive = None if positive is LAST_IF_TIED else positive
    if keys == {1, 2} and kind is None and positive is None:
        raise SasiError(
            "the labels 1 and 2 may be levels, both plain, or two classes; "
            "give `labels='levels'`, or name the sarcastic one with `positive=`"
        )
    if kind == "levels" or (kind is None and positive is None and {1} != keys <= set(LEVELS)):
        return LabelScheme("levels", (0, 1), 1)
    if len(counts) > 2:
        raise SasiError(
            f"the labels must say sarcastic or not, but hold {len(counts):,} classes "
            f"({_tally(counts)}); use yes and no or levels 1-5, or name `label_column=`"
        )
    if len(counts) == 2:
        # Whoever labels the top of a ranking says yes to most, so the rarer class tells nothing.
        return read_labels(list(counts), kind, positive)
    [label] = counts
    if positive is not None:
        found: bool | None = _index(positive, (label,)) is not None
    elif (found := yes_or_no(label)) is None and label_key(label) not in _PLAIN:
        raise SasiError(
            f"every label is {label!r}, which may mean sarcastic or not; "
            "name the label that means sarcastic with `positive=`"
        )
    other = type(label)(not found) if label in (0, 1) else "no" if found else "yes"
    other = f"not {label}" if label_key(other) == label_key(label) else other
    return LabelScheme("classes", (other, label) if found else (label, other), 1)


def _count_classes(values: list[Any]) -> dict[Any, int]:
    """The rows of each class, under its first spelling."""
    try:
        seen = {label: n for label, n in Counter(values).items() if not is_missing(label)}
    except TypeError as error:
        raise SasiError("a label is a list or a mapping; give each text one label") from error
    # One sheet's yes and no are another's 1 and 0.
    words = " ".join(map(str, filter(yes_or_no, seen))).casefold()
    answers = None not in map(yes_or_no, seen) and not ("sarc" in words and "iron" in words)
    same = yes_or_no if answers else label_key
    first: dict[Any, Any] = {}
    counts: Counter[Any] = Counter()
    for label, rows in seen.items():
        plain = label.item() if isinstance(label, np.generic) else label
        counts[first.setdefault(same(label), plain)] += rows
    if all(isinstance(label, int | float) for label in counts):
        return counts
    return {str(label): rows for label, rows in counts.items()}


def _read_levels(counts: Mapping[Any, int], positive: Any) -> LabelScheme:
    if positive is not None:
        raise SasiError(
            "the labels are levels, of which 3-5 are positive; "
            "leave out `positive=`, or give `labels='classes'`"
        )
    scheme = LabelScheme("levels", (0, 1), 1)
    if len(set(scheme.encode(list(counts)))) == 1:
        raise SasiError(
            f"the levels make one class only ({_tally(counts)}); label some rows at 1-2 (plain) "
            "and some at 3-5 (sarcastic), or give `labels='classes'`"
        )
    return scheme


def _choose_positive(
    classes: tuple[Any, ...], counts: Mapping[Any, int], asked: Any, may_tie: bool
) -> int:
    if asked is not None:
        index = _index(asked, classes)
        if index is None:
            raise SasiError(f"`positive=` {asked} is not one of the labels ({_tally(counts)})")
        return index

    def claims(label: Any, other: Any) -> tuple[bool, ...]:
        """The reasons to seek `label` and not `other`, the strongest first."""
        key, rival = label_key(label), label_key(other)
        two_levels = key in LEVELS and rival in LEVELS  # then 1 is no "yes"
        return (
            key in LEVELS[2:] and rival in LEVELS[:2],
            yes_or_no(label) is True and not two_levels,
            yes_or_no(other) is False or rival in _PLAIN or (key, rival) in _PAIRS,
            key in _MARKS and rival in _MARKS[_MARKS.index(str(key)) + 1 :],
            bool(re.fullmatch(rf"(?:not|non|no|un)[ _-]?{re.escape(str(key))}", str(rival))),
            counts[label] * _CLEARLY_RARER <= counts[other],
        )

    first, second = claims(*classes), claims(*classes[::-1])
    if first == second and not may_tie:
        raise SasiError(
            f"nothing tells which class is the one to find, {classes[0]!r} or {classes[1]!r}; "
            "name it with `positive=`"
        )
    return int(second >= first)


def _index(label: Any, classes: tuple[Any, ...]) -> int | None:
    keys = [label_key(known) for known in classes]
    if label_key(label) in keys:
        return keys.index(label_key(label))
    answers = [yes_or_no(known) for known in classes]
    if None not in answers and yes_or_no(label) in answers:
        return answers.index(yes_or_no(label))
    return None


def _indices(values: Iterable[Any], classes: tuple[Any, ...]) -> NDArray[np.int64]:
    labels = as_list(values, "labels")
    indices = {}
    for label in dict.fromkeys(labels):
        if is_missing(label):
            raise SasiError("a label is missing; leave out the rows that have none")
        indices[label] = _index(label, classes)
        if indices[label] is None:
            raise SasiError(
                f"the label {label!r} is not one of {listed(map(repr, classes))}; "
                "correct it, or leave it empty"
            )
    return np.array([indices[label] for label in labels], dtype=np.int64)


def _tally(counts: Mapping[Any, int]) -> str:
    return listed(f"{rows:,} x {label!r}" for label, rows in counts.items())
