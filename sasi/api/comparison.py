"""What `evaluate` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sasi.api.keywords import job
from sasi.api.results import Result, Rows, Summarised
from sasi.errors import SasiError
from sasi.evaluation.metrics import json_number
from sasi.evaluation.results import Evaluation
from sasi.files.atomic import PathName, check_output, replacing
from sasi.files.chunks import Record
from sasi.files.reading import extension
from sasi.files.writing import encoder_for
from sasi.reports import tables
from sasi.reports.tables import Table

_TYPESET = {".md": Table.markdown, ".markdown": Table.markdown, ".tex": Table.latex}
_MAIN_FIGURES = ("precision", "recall", "f1", "macro_f1")


def _typeset(path: PathName | None) -> Any:
    return None if str(path).lower().endswith(".gz") else _TYPESET.get(extension(path or "-"))


def check_figures_file(path: PathName | None, inputs: Sequence[PathName], force: bool) -> None:
    check_output(path, inputs, force)
    try:
        encoder_for(None if _typeset(path) else path)
    except SasiError as error:
        raise SasiError(f"{error}; or .md or .tex") from None


@dataclass(repr=False)
class Differences(Summarised):
    """One method minus another, a row a figure: `differences["f1"]["p_value"]`."""

    keys: list[str]  # the columns that tell the rows apart

    def __getitem__(self, figure: str) -> Record:
        found = [row for row in self.rows if row["figure"] == figure]
        if len(found) != 1:
            names = ", ".join(dict.fromkeys(row["figure"] for row in self.rows))
            remedy = "pick a test first, or use to_frame()" if found else f"there are {names}"
            raise SasiError(f"there is no single difference in {figure!r}; {remedy}")
        return found[0]

    def to_frame(self) -> Any:
        return super().to_frame().set_index(self.keys)


class _Scoreboard(Result):
    """The figures of methods in one evaluation, or in several that some keys tell apart."""

    def _parts(self) -> Iterator[tuple[dict[str, str], Evaluation]]:
        raise NotImplementedError

    def tables(self) -> list[Table]:
        raise NotImplementedError

    def last_line(self) -> str | None:
        return None

    def records(self) -> list[Record]:
        return [
            {**keys, "method": name, **_figures(part, name)}
            for keys, part in self._parts()
            for name in part.results
        ]

    def to_frame(self) -> Any:
        """A pandas DataFrame, indexed by method; with several tests, by test first."""
        return super().to_frame().set_index([*next(self._parts())[0], "method"])

    @property
    def predictions(self) -> Rows:
        """Each tested row, with its fold and every method's answer and score."""
        return Rows(list(self.prediction_rows()), inputs=self.inputs)

    def prediction_rows(self) -> Iterator[Record]:
        raise NotImplementedError

    @job
    def compare(self, name: str, other: str) -> Differences:
        """The first method minus the second on the same rows, with 95% intervals and p-values."""
        rows, summaries = [], []
        for keys, part in self._parts():
            if missing := [each for each in (name, other) if each not in part.results]:
                known = ", ".join(map(repr, part.results))
                raise SasiError(f"there is no row {missing[0]!r} to compare; there are {known}")
            summaries.append(keys | (summary := part.difference_json(name, other)))
            for figure, (low, high) in summary["intervals"].items():
                row = {"figure": figure, "difference": summary[figure]}
                row |= {"standard_error": summary["standard_errors"][figure], "low": low}
                rows.append(keys | row | {"high": high, "p_value": summary["p_values"][figure]})
        whole = {"differences": summaries} if keys else summaries[0]
        return Differences(rows, whole, [*keys, "figure"], inputs=self.inputs)

    @job
    def save(self, path: PathName, force: bool = False) -> None:
        """Write the tables as .md or .tex, or the rows of `to_frame` as .csv and the like."""
        check_figures_file(path, self.inputs, force)
        if not (typeset := _typeset(path)):
            super().save(path, force)
            return
        with replacing(path) as file:
            file.write("\n".join(map(typeset, self.tables())).encode())

    def _head(self) -> list[list[str]]:
        table = self.tables()[0]
        return [table.headings, *table.rows]


def _figures(evaluation: Evaluation, name: str) -> Record:
    result, fresh = evaluation.results[name], evaluation.without_copies
    figures = dict(result.metrics.values)
    figures |= {f"{figure}_error": result.metrics.error(figure) for figure in figures}
    others = {
        "without_copies": fresh and fresh[name],
        "unexpanded": result.unexpanded and result.unexpanded.metrics,
        "at_prevalence": result.at_prevalence,
    }
    for kind, metrics in others.items():
        figures |= {f"{figure}_{kind}": metrics[figure] for figure in _MAIN_FIGURES if metrics}
    return {figure: json_number(value) for figure, value in figures.items()}


@dataclass(repr=False)
class Comparison(_Scoreboard):
    """Methods on the same rows. `result["hybrid"]` holds that row of `to_frame()`."""

    evaluation: Evaluation
    inputs: Sequence[PathName] = ()
    details: bool = False

    def _parts(self) -> Iterator[tuple[dict[str, str], Evaluation]]:
        if len(files := self.evaluation.by_file) > 1:
            return (({"test": name}, part) for name, part in files.items())
        return iter([({}, self.evaluation)])

    def __getitem__(self, name: str) -> Record:
        if name not in list(results := self.evaluation.results):
            raise SasiError(f"there is no row {name!r}; there are {', '.join(map(repr, results))}")
        return _figures(self.evaluation, name)

    def __contains__(self, name: object) -> bool:
        return name in list(self.evaluation.results)

    @property
    def tests(self) -> "dict[str, Comparison]":
        """The result on each test file alone."""
        files = self.evaluation.by_file.items()
        return {name: Comparison(part, self.inputs, self.details) for name, part in files}

    @property
    def folds(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each fold's training and test rows, counted from 0 among those with text and label."""
        return [(split.train.copy(), split.test.copy()) for split in self.evaluation.folds.splits]

    @property
    def notes(self) -> list[str]:
        return self.evaluation.notes

    def prediction_rows(self) -> Iterator[Record]:
        return self.evaluation.predictions()

    def to_json(self) -> dict[str, Any]:
        return self.evaluation.to_json()

    def tables(self) -> list[Table]:
        return tables.evaluation_tables(self.evaluation, self.details)

    def last_line(self) -> str | None:
        return None if self.details else tables.corpus_line(self.evaluation)


@dataclass(repr=False)
class CrossCorpus(_Scoreboard):
    """Methods trained on each corpus and tested on each: `result["train", "test"]`."""

    cells: dict[tuple[str, str], Evaluation]
    notes: list[str]
    inputs: Sequence[PathName] = ()
    details: bool = False

    def _parts(self) -> Iterator[tuple[dict[str, str], Evaluation]]:
        return (({"train": a, "test": b}, cell) for (a, b), cell in self.cells.items())

    def __getitem__(self, names: tuple[str, str]) -> Comparison:
        if names not in list(self.cells):
            raise SasiError(f"give a training and a test name, one of {list(self.cells)}")
        return Comparison(self.cells[names], self.inputs, self.details)

    def prediction_rows(self) -> Iterator[Record]:
        for (train, test), cell in self.cells.items():
            for row in cell.predictions():
                yield row | {"trained_on": train, "test_file": test}

    def to_json(self) -> dict[str, Any]:
        cells: dict[str, dict[str, Any]] = {}
        for (train, test), cell in self.cells.items():
            summary = cell.to_json()
            cells.setdefault(train, {})[test] = {k: v for k, v in summary.items() if k != "tests"}
        return {"matrix": cells, "notes": self.notes}

    def tables(self) -> list[Table]:
        return tables.matrix_tables(self.cells, self.details)
