"""A scored file as the audit needs it: each row's verdict and score, and none of its texts."""

import string
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sasi.data.labels import MAX_CLASSES, Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.files.cells import as_number, is_missing
from sasi.files.columns import find_column
from sasi.files.reading import PathName, display_name, read_chunks
from sasi.progress import track

_NOT_LETTERS = bytes(set(range(128)) - set(string.ascii_letters.encode()))


@dataclass(frozen=True)
class Verdicts:
    """The rows that have a prediction, in the file's order."""

    name: str
    flagged: np.ndarray
    # Within a verdict, higher means likelier to be positive.
    scores: np.ndarray
    # Each class that the file predicts, and whether it is the flagged one.
    classes: dict[Key, bool]
    has_levels: bool
    # Whether the file is a selection of likely rows, which cannot show what was missed.
    selection: bool
    unscored: int
    # The highest hash of a text's letters. It tells files apart, and survives a spreadsheet.
    text_mark: int

    @property
    def positive(self) -> Key | None:
        return next((name for name, flagged in self.classes.items() if flagged), None)


class ScoredRow(NamedTuple):
    """Cells as they stand in the file, except that a missing verdict is None."""

    headings: tuple[str, ...]
    line: int
    text: Any
    verdict: Any
    score: Any


def scored_rows(path: PathName, text_column: str | None) -> Iterator[ScoredRow]:
    for chunk in track(read_chunks(path, text_column=text_column), "Reading scores"):
        predicted, score = (find_column(chunk.headings, [n]) for n in ("predicted", "score"))
        if predicted is None or score is None:
            raise SasiError(
                f"{chunk.name} lacks the columns 'predicted' and 'score'; "
                "name the file that `sasi score` wrote"
            )
        for line, record in zip(*chunk.parse(), strict=True):
            text, verdict = record.get(str(chunk.text_column)), record.get(predicted)
            verdict = None if is_missing(verdict) else verdict
            yield ScoredRow(chunk.headings, line, text, verdict, record.get(score))


def read_verdicts(
    path: PathName, text_column: str | None = None, positive: str | None = None
) -> Verdicts:
    """Read a file that `sasi score` wrote. Among many classes, `positive` is the one to audit."""
    name = display_name(path)
    keys: dict[Key, int] = {}
    code_of: dict[str, int] = {}
    codes, values = array("h"), array("d")
    unscored = text_mark = 0
    headings: tuple[str, ...] = ()
    for row in scored_rows(path, text_column):
        headings, line, text, verdict, cell = row
        if verdict is None:
            unscored += 1
            continue
        if (score := as_number(cell)) is None:
            raise SasiError(
                f"{name}, line {line}: the score {cell!r} is not a number; score the file again"
            )
        if (spelling := str(verdict)) not in code_of:
            code_of[spelling] = keys.setdefault(label_key(spelling), len(keys))
            if len(keys) > MAX_CLASSES:
                raise SasiError(
                    f"{name}, line {line}: 'predicted' holds over {MAX_CLASSES:,} different "
                    "values; name the file that `sasi score` wrote"
                )
        codes.append(code_of[spelling])
        values.append(score)
        start = str(text)[:200].encode("ascii", "ignore")
        text_mark = max(text_mark, zlib.crc32(start.translate(None, _NOT_LETTERS)))
    if not codes:
        raise SasiError(f"{name} has no row with a prediction; score some texts first")

    predicted, scores, classes = np.asarray(codes), np.asarray(values), list(keys)
    high = _class_above_threshold(predicted, scores) if len(classes) == 2 else None
    sought = _sought_class(name, classes, None if high is None else classes[high], positive)
    flagged = predicted == keys.get(sought, -1) if sought is not None else predicted < 0
    ranked = find_column(headings, ["reasons"]) and (np.diff(scores) <= 0).all()
    if len(classes) > 2:  # the score is the predicted class's, so doubt points to the sought one
        scores = np.where(flagged, scores, -scores)
    elif high is not None and sought != classes[high]:
        scores = -scores
    return Verdicts(
        name,
        flagged,
        scores,
        classes={key: key == sought for key in [*classes, sought] if key is not None},
        has_levels=find_column(headings, ["level"]) is not None,
        selection=bool(ranked or flagged.all()),
        unscored=unscored,
        text_mark=text_mark,
    )


def _class_above_threshold(predicted: np.ndarray, scores: np.ndarray) -> int | None:
    """Of two classes, the one whose scores all stand above the other's."""
    for high in (0, 1):
        above, below = scores[predicted == high], scores[predicted != high]
        if above.min() >= below.max() and above.max() > below.min():
            return high
    return None


def _sought_class(name: str, classes: list[Key], high: Key | None, asked: str | None) -> Key | None:
    """The class to audit. None if no row is flagged, so that the file does not name it."""
    listed = ", ".join(map(repr, classes[:20])) + ", ..." * (len(classes) > 20)
    answers = [yes_or_no(key) for key in classes]
    if asked is not None:
        if label_key(asked) in classes:
            return label_key(asked)
        if None not in answers and yes_or_no(asked) in answers:
            return classes[answers.index(yes_or_no(asked))]
        if len(classes) == 1:
            return label_key(asked)
        raise SasiError(f"{name} never predicts {asked!r}; give `positive=` one of {listed}")
    if high is not None:
        return high
    if None not in answers and len(set(answers)) == len(answers):
        return classes[answers.index(True)] if True in answers else None
    if len(classes) == 1:
        raise SasiError(
            f"{name} predicts {listed} for every row, so its scores do not show whether that is "
            "the class to find; name that class with `positive=`"
        )
    raise SasiError(
        f"{name} predicts {len(classes)} classes ({listed}), and no threshold on the score parts "
        "them. An audit takes one class against the rest; name it with `positive=`"
    )
