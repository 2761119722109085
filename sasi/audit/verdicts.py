"""Which class a scored file flags, going by its predictions and scores alone."""

from dataclasses import dataclass

import numpy as np

from sasi.data.labels import Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.progress import listed


@dataclass(frozen=True)
class Verdicts:
    flagged: np.ndarray
    # Within a verdict, higher means likelier to be positive.
    scores: np.ndarray
    # Each class that the file predicts, and whether it is the flagged one.
    classes: dict[Key, bool]

    @property
    def positive(self) -> Key | None:
        return next((name for name, flagged in self.classes.items() if flagged), None)


def read_verdicts(
    name: str, classes: list[Key], predicted: np.ndarray, scores: np.ndarray, positive: Key | None
) -> Verdicts:
    """`predicted` holds places in `classes`. Among many, `positive` is the one to audit."""
    high = _class_above_threshold(predicted, scores) if len(classes) == 2 else None
    sought = _sought_class(name, classes, None if high is None else classes[high], positive)
    flagged = predicted == (classes.index(sought) if sought in classes else -1)
    if len(classes) > 2:  # the score is the predicted class's, so doubt points to the sought one
        scores = np.where(flagged, scores, -scores)
    elif high is not None and sought != classes[high]:
        scores = -scores
    sides = {key: key == sought for key in [*classes, sought] if key is not None}
    return Verdicts(flagged, scores, sides)


def _class_above_threshold(predicted: np.ndarray, scores: np.ndarray) -> int | None:
    """Of two classes, the one whose scores all stand above the other's."""
    for high in (0, 1):
        above, below = scores[predicted == high], scores[predicted != high]
        if above.min() >= below.max() and above.max() > below.min():
            return high
    return None


def _sought_class(name: str, classes: list[Key], high: Key | None, asked: Key | None) -> Key | None:
    """The class to audit. None if no row is flagged, so that the file does not name it."""
    names = listed(map(repr, classes))
    answers = [yes_or_no(key) for key in classes]
    if asked is not None:
        if label_key(asked) in classes:
            return label_key(asked)
        if None not in answers and yes_or_no(asked) in answers:
            return classes[answers.index(yes_or_no(asked))]
        if len(classes) == 1:
            return label_key(asked)
        raise SasiError(f"{name} never predicts {asked!r}; give `positive=` one of {names}")
    if high is not None:
        return high
    if None not in answers and len(set(answers)) == len(answers):
        return classes[answers.index(True)] if True in answers else None
    if len(classes) == 1:
        raise SasiError(
            f"{name} predicts {names} for every row, so its scores do not show whether that is "
            "the class to find; name that class with `positive=`"
        )
    raise SasiError(
        f"{name} predicts {len(classes)} classes ({names}), and no threshold on the score parts "
        "them. An audit takes one class against the rest; name it with `positive=`"
    )
