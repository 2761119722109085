"""An evaluation as tables of strings, for the terminal and for the report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from sasi.evaluation.metrics import Figures, Metrics
from sasi.evaluation.results import Evaluation

_HEADINGS = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "macro_f1": "macro-F1",
    "accuracy": "accuracy",
    "average_precision": "avg prec.",
    "top_5_accuracy": "top-5",
}
_OF_A_CLASS = ("precision", "recall", "f1")


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]


def short(value: float, sign: str = "") -> str:
    """Three decimals, without the zero before the point."""
    return "-" if math.isnan(value) else f"{value:{sign}z.3f}".replace("0.", ".")


def with_error(figures: Figures, name: str, sign: str = "") -> str:
    error = figures.error(name)
    return short(figures[name], sign) + ("" if math.isnan(error) else f"±{short(error)}")


def verdict(difference: Figures, better: str = "better", worse: str = "worse") -> str:
    """A difference in macro-F1 counts when it is more than twice its paired error."""
    value = difference["macro_f1"]
    if not value:
        return "the same"
    if abs(value) > 2 * difference.error("macro_f1") > 0:
        return better if value > 0 else worse
    return "too close to call"


def figures_table(title: str, metrics: Mapping[str, Metrics]) -> Table:
    first = next(iter(metrics.values()))
    names = [name for name in _HEADINGS if name in first.values]
    if len(first.support) > 2:
        names.remove("f1")  # it is the macro-F1
    rows = [[method, *(with_error(m, name) for name in names)] for method, m in metrics.items()]
    return Table(title, ["method", *(_HEADINGS[name] for name in names)], rows)


def main_table(evaluation: Evaluation) -> Table:
    reading = evaluation.reading
    if reading.positive is None:
        whose = f"Precision and recall are means over the {len(reading.classes)} classes"
    else:
        whose = f"Precision, recall and F1 are those of {class_names(evaluation)[reading.positive]}"
    title = f"{evaluation.folds.describe()}. {whose}; ± is one standard error."
    return figures_table(title, {name: evaluation[name] for name in evaluation.results})


def prevalence_table(evaluation: Evaluation) -> Table | None:
    results = evaluation.results
    shifted = {name: r.at_prevalence for name, r in results.items() if r.at_prevalence}
    if not shifted:
        return None
    share = results[next(iter(shifted))].plan.prevalence or 0
    return figures_table(f"The same if {share * 100:g}% of the texts are positive:", shifted)


def differences_table(evaluation: Evaluation) -> Table | None:
    best = evaluation.best
    rows = []
    for name in evaluation.results:
        if name != best:
            gap = evaluation.difference(name, best)
            cells = [with_error(gap, figure, "+") for figure in ("f1", "macro_f1")]
            rows.append([name, *cells, verdict(gap)])
    title = f"Paired differences from {best}, which has the highest macro-F1:"
    return Table(title, ["method", "F1", "macro-F1", "verdict"], rows) if rows else None


def expansion_table(evaluation: Evaluation) -> Table | None:
    rows = []
    for name, result in evaluation.results.items():
        if result.had_corpus and result.unexpanded and (gain := result.gain):
            cells = [name, f"{sum(result.added_rows) / len(result.added_rows):,.0f}"]
            for figure in ("f1", "macro_f1"):
                cells += [short(result.unexpanded.metrics[figure]), short(result.metrics[figure])]
                cells.append(with_error(gain, figure, "+"))
            rows.append(cells)
    headings = [
        "method",
        "added",
        "F1 without",
        "with",
        "change",
        "macro without",
        "with",
        "change",
    ]
    title = "Without and with the corpus, and the rows that it added to an average fold:"
    return Table(title, headings, rows) if rows else None


def classes_table(evaluation: Evaluation) -> Table:
    rows = [
        [name, label, f"{metrics.support[key]:,}", *(with_error(figures, f) for f in _OF_A_CLASS)]
        for name, metrics in ((name, evaluation[name]) for name in evaluation.learned)
        for label, (key, figures) in zip(
            class_names(evaluation), metrics.per_class.items(), strict=True
        )
    ]
    return Table("By class:", ["method", "class", "rows", "precision", "recall", "F1"], rows)


def class_names(evaluation: Evaluation) -> list[str]:
    reading = evaluation.reading
    if reading.kind == "levels":
        return ["levels 1-2", "levels 3-5"]
    return [name if isinstance(name, str) else f"class {name}" for name in reading.classes]


def all_tables(evaluation: Evaluation) -> list[Table]:
    makers = (main_table, prevalence_table, expansion_table, differences_table, classes_table)
    return [table for make in makers if (table := make(evaluation))]
