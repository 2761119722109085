"""An evaluation as tables of strings, for the terminal, the report, Markdown and LaTeX."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from sasi.evaluation.metrics import Figures, Metrics
from sasi.evaluation.results import FIGURE_NAMES, Evaluation, verdict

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
_NUMBER = re.compile(r"[-+±\d., ]*")
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # at a row's start, the line break would take them
    | {mark: f"${mark}$" for mark in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"±": r"$\pm$"}
)


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        def line(cells: Iterable[str]) -> str:
            return "| " + " | ".join(map(_in_markdown, cells)) + " |"

        rule = "|" + "|".join("--:" if right else ":--" for right in self._numeric()) + "|"
        lines = [_in_markdown(self.title), "", line(self.headings), rule, *map(line, self.rows)]
        return "\n".join(lines) + "\n"

    def latex(self) -> str:
        """It needs no package."""

        def line(cells: Iterable[str]) -> str:
            return " & ".join(map(_in_latex, cells)) + r" \\"

        columns = "".join("r" if right else "l" for right in self._numeric())
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_in_latex(self.title.removesuffix(':'))}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\hline", line(self.headings), r"\hline", *map(line, self.rows), r"\hline"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _numeric(self) -> list[bool]:
        columns = range(len(self.headings))
        return [all(_NUMBER.fullmatch(row[column]) for row in self.rows) for column in columns]


def _on_one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _in_markdown(text: str) -> str:
    """Entities, since not every dialect honours a backslash before a tag or a dollar."""
    text = re.sub(r"[&<>$]", lambda found: f"&#{ord(found[0])};", _on_one_line(text))
    return re.sub(r"[\\`*_\[\]|~]", r"\\\g<0>", text)


def _in_latex(text: str) -> str:
    return _on_one_line(text).translate(_LATEX)


def short(value: float, sign: str = "") -> str:
    """Three decimals, without the zero before the point."""
    return "-" if math.isnan(value) else f"{value:{sign}z.3f}".replace("0.", ".")


def with_error(figures: Figures, name: str, sign: str = "") -> str:
    error = figures.error(name)
    return short(figures[name], sign) + ("" if math.isnan(error) else f"±{short(error)}")


def _figures_table(title: str, metrics: Mapping[str, Metrics]) -> Table:
    first = next(iter(metrics.values()))
    names = [name for name in _HEADINGS if name in first.values]
    if len(first.support) > 2:
        names.remove("f1")  # it is the macro-F1
    rows = [[method, *(with_error(m, name) for name in names)] for method, m in metrics.items()]
    return Table(title, ["method", *(_HEADINGS[name] for name in names)], rows)


def _of_all(title: str, evaluation: Evaluation) -> Table:
    return _figures_table(title, {name: evaluation[name] for name in evaluation.results})


def main_table(evaluation: Evaluation) -> Table:
    scheme = evaluation.scheme
    if scheme.positive is None:
        whose = f"Means over the {len(scheme.classes)} classes"
    else:
        whose = f"Finding {class_names(evaluation)[scheme.positive]}"
    return _of_all(f"{evaluation.folds.describe()}. {whose}; ± is one standard error.", evaluation)


def published_table(evaluation: Evaluation) -> Table | None:
    rows = [
        [name, with_error(evaluation[name], "f1") if name in evaluation.results else "-", short(f1)]
        for name, f1 in evaluation.published.items()
    ]
    title = "Beside the SASI papers, whose figures are from other data (their own Amazon reviews):"
    return Table(title, ["method", "F1 here", "F1 in the papers"], rows) if rows else None


def rates_table(evaluation: Evaluation) -> Table | None:
    if evaluation.scheme.positive is None:
        return None
    rates = "false_positive_rate", "false_negative_rate"
    rows = [[n, *(with_error(evaluation[n], rate) for rate in rates)] for n in evaluation.results]
    title = "The share of negative rows that are flagged, and of positive rows that are missed:"
    return Table(title, ["method", "false positive rate", "false negative rate"], rows)


def copies_table(evaluation: Evaluation) -> Table | None:
    if not (fresh := evaluation.without_copies):
        return None
    return _of_all(f"Without the {evaluation.copies:,} copies of training texts:", fresh)


def files_table(evaluation: Evaluation) -> Table | None:
    """Each test file by itself."""
    if len(evaluation.by_file) < 2:
        return None
    parts = {
        name: _brief_table(each, evaluation.copies > 0) for name, each in evaluation.by_file.items()
    }
    rows = [[name, *row] for name, part in parts.items() for row in part.rows]
    title = "Each test file by itself; ± is one standard error:"
    return Table(title, ["test", *next(iter(parts.values())).headings], rows)


def _brief_table(evaluation: Evaluation, copies: bool) -> Table:
    """Where there are copies, the figures without them take the place of the lesser ones."""
    table = main_table(evaluation)
    if not copies:
        return table
    fresh = evaluation.without_copies if evaluation.copies else evaluation
    figures = sorted(evaluation.judged_by)
    kept = table.headings.index("macro-F1") + 1
    rows = [
        [*row[:kept], *(with_error(fresh[row[0]], f) if fresh else "-" for f in figures)]
        for row in table.rows
    ]
    more = [f"{FIGURE_NAMES[figure]} w/o copies" for figure in figures]
    return Table(table.title, table.headings[:kept] + more, rows)


def prevalence_table(evaluation: Evaluation) -> Table | None:
    results = evaluation.results
    shifted = {name: r.at_prevalence for name, r in results.items() if r.at_prevalence}
    if not shifted:
        return None
    share = results[next(iter(shifted))].plan.prevalence or 0
    return _figures_table(f"The same if {share * 100:g}% of the texts are positive:", shifted)


def differences_table(evaluation: Evaluation, brief: bool = False) -> Table | None:
    """In brief, the strongest baseline stands for them all."""
    base, judged_by = evaluation.whole or evaluation.best, evaluation.judged_by
    figure, rows = judged_by[0], []
    baselines = [name for name in evaluation.results if name not in evaluation.learned]
    weaker = sorted(baselines, key=lambda name: evaluation[name][figure])[:-1] if brief else []
    for name in evaluation.results:
        if name not in (base, *weaker):
            gap = evaluation.difference(name, base)
            interval = " to ".join(short(end, "+") for end in gap.interval(figure))
            chance = "<.001" if gap.p_value(figure) < 0.001 else short(gap.p_value(figure))
            said = verdict(gap, judged_by)
            rows.append([name, with_error(gap, figure, "+"), interval, chance, said])
    why = "" if evaluation.whole else f", the best by {FIGURE_NAMES[figure]}"
    headings = ["method", FIGURE_NAMES[figure], "95% interval", "p", "verdict"]
    return Table(f"Paired differences from {base}{why}:", headings, rows) if rows else None


def gains(evaluation: Evaluation) -> dict[str, Figures]:
    results = evaluation.results.items()
    return {name: gain for name, r in results if r.had_corpus and (gain := r.gain)}


def expansion_table(evaluation: Evaluation) -> Table | None:
    rows = []
    for name, gain in gains(evaluation).items():
        added = [fold["added_rows"] for fold in evaluation.results[name].expansions] or [0]
        cells = [name, f"{sum(added) / len(added):,.0f}"]
        for figure in ("f1", "macro_f1"):
            value = evaluation[name][figure]
            cells += [short(value - gain[figure]), short(value), with_error(gain, figure, "+")]
        rows.append(cells)
    headings = ["method", "added", "F1 without", "with", "change"]
    headings += ["macro without", "with", "change"]
    title = "Without and with the corpus, and the rows that it added to an average fold:"
    return Table(title, headings, rows) if rows else None


def corpus_line(evaluation: Evaluation) -> str | None:
    """`expansion_table` in brief."""
    figure = evaluation.judged_by[0]
    changes = [f"{name} {with_error(g, figure, '+')}" for name, g in gains(evaluation).items()]
    line = f"Change in {FIGURE_NAMES[figure]} with the corpus: {', '.join(changes)}."
    return line if changes else None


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
    scheme = evaluation.scheme
    if scheme.kind == "levels":
        return ["levels 1-2", "levels 3-5"]
    return [name if isinstance(name, str) else f"class {name}" for name in scheme.classes]


def further_tables(evaluation: Evaluation) -> list[Table | None]:
    makers = published_table, copies_table, files_table, rates_table, prevalence_table
    return [make(evaluation) for make in makers]


def evaluation_tables(evaluation: Evaluation, details: bool) -> list[Table]:
    files = files_table(evaluation)
    if details:
        found = [main_table(evaluation), *further_tables(evaluation), expansion_table(evaluation)]
        found += [differences_table(evaluation), classes_table(evaluation)]
    else:
        main = files or _brief_table(evaluation, bool(evaluation.without_copies))
        found = [main, published_table(evaluation), prevalence_table(evaluation)]
        found += [] if files else [differences_table(evaluation, brief=True)]
    for name, each in evaluation.by_file.items() if files else ():
        if table := differences_table(each, brief=not details):
            found.append(replace(table, title=f"{name}. {table.title}"))
    return [table for table in found if table]


def matrix_tables(cells: Mapping[tuple[str, str], Evaluation], details: bool) -> list[Table]:
    """For each figure, what a method trains on down and what it is tested on across."""
    trains, tests = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    methods = dict.fromkeys(name for each in cells.values() for name in each.results)

    def cell(train: str, test: str, method: str, figure: str) -> str:
        each = cells[train, test]
        each = each.without_copies or each
        fair = method in each.results and not each.copies
        return with_error(each[method], figure) if fair else "-"

    return [
        Table(
            f"{_HEADINGS[figure]} on each corpus, without copies of training texts; "
            "± is one standard error:",
            ["method", "trained on", *tests],
            [
                [method, train, *(cell(train, test, method, figure) for test in tests)]
                for method in methods
                for train in trains
            ],
        )
        for figure in ["macro_f1", *["f1", "precision", "recall"] * details]
    ]
