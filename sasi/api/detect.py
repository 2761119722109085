"""A verdict on a text, with no labels and no file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, overload

from sasi.api.keywords import job
from sasi.api.planning import BUILTIN, open_model
from sasi.detector.languages import Census
from sasi.detector.model import Detector
from sasi.files.atomic import PathName
from sasi.files.rows import as_rows
from sasi.models.explanation import Explanation
from sasi.models.model import require_columns
from sasi.ranking.findings import Entry, Finding
from sasi.ranking.rows import finding_columns, reasons_of

Text = str | Mapping[str, Any]


@dataclass(frozen=True)
class Detection:
    """A text with none of the writer's own words has the score 0 and no sentence."""

    sarcastic: bool = False
    score: float = 0.0  # the probability of sarcasm
    sentence: str = ""  # the most sarcastic one
    reasons: tuple[str, ...] = ()
    cue: str = ""  # the words that are not meant
    complaint: str = ""  # the words that say what went wrong
    device: str = ""


def _detection(why: Explanation) -> Detection:
    sentence, cue, complaint = map(why.quoted, (why.sentence, why.cue, why.complaint))
    sarcastic, reasons = why.predicted == why.towards, tuple(reasons_of(why))
    return Detection(sarcastic, why.score, sentence, reasons, cue, complaint, why.device)


@lru_cache(maxsize=4)
def _builtin(encoder: str, prevalence: float | None) -> Detector:
    model = open_model(BUILTIN, encoder, prevalence)
    assert isinstance(model, Detector)
    return replace(model, caches=False)  # nothing of a caller's texts reaches the disk


@overload
def detect(  # type: ignore[overload-overlap]
    text: Text, *, prevalence: float | None = None, encoder: PathName | None = None
) -> Detection: ...
@overload
def detect(
    text: Iterable[Text], *, prevalence: float | None = None, encoder: PathName | None = None
) -> list[Detection]: ...
@job
def detect(
    text: Any, *, prevalence: float | None = None, encoder: PathName | None = None
) -> Detection | list[Detection]:
    """Whether a text is sarcastic, or each of several. A text may be a row with its `stars`.

    `prevalence` is the share of sarcasm that you expect, if it is not 4%.
    """
    is_one = isinstance(text, str | Mapping)
    model = replace(_builtin(str(encoder or ""), prevalence), census=Census())
    whys = model.explain(as_rows([text] if is_one else text))
    found = [_detection(why) if why else Detection() for why in whys]
    return found[0] if is_one else found


def open_judge(
    model: Any, encoder: PathName | None = None, prevalence: float | None = None
) -> Callable[[list[Any]], list[dict[str, Any]]]:
    """A function from texts or rows to what is said of each, for any number of threads.

    The model is warm when this returns. It downloads nothing later, and caches no vector.
    """
    fitted = open_model(model, encoder, prevalence)
    if isinstance(fitted, Detector):
        fitted = replace(fitted, caches=False, census=None)

    def judge(texts: list[Any]) -> list[dict[str, Any]]:
        # One by one, since each may name its columns and its scale of stars in its own way.
        records = (x if isinstance(x, Mapping) else {"text": x} for x in texts)
        rows: list[Any] = [as_rows([record], keep)[0] for record in records]
        require_columns(keep, rows)
        said = []
        for row, why in zip(rows, fitted.explain(rows), strict=True):
            score, predicted = (why.score, why.predicted) if why else (float("nan"), None)
            if row["text"] and not why and not isinstance(fitted, Detector):  # such as a network
                result = fitted.predict([row])
                score, predicted = (
                    float(result.scores[0]),
                    fitted.scheme.classes[result.classes[0]],
                )
            said.append(finding_columns(Finding(Entry(row, {}, "", 0), score, predicted, why=why)))
        return said

    keep = fitted.columns
    fitted.explain(["Oh great, the first request would have been slow."])
    return judge
