"""Labelled rows, from files or from Python, and where each row and its label came from."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sasi.data.labelled import (
    ADDED_SOURCES,
    PICKED,
    SEED,
    SOFT_SOURCES,
    SUGGESTED,
    LabelledFile,
    answers_as_levels,
    find_labels,
    read_file,
    refuse_stray_labels,
)
from sasi.data.labels import (
    LEVELS,
    LabelScheme,
    are_levels,
    label_key,
    read_labels,
    read_yes_no,
    yes_or_no,
)
from sasi.data.targets import Targets
from sasi.errors import SasiError
from sasi.files.cells import as_number, group_key, is_missing
from sasi.files.chunks import Record
from sasi.files.columns import ReadOptions, cell_at, find_column
from sasi.files.inputs import as_inputs, check_named
from sasi.files.rows import Row
from sasi.progress import counted, first_few, log


@dataclass(frozen=True)
class Data:
    """The rows that have a text and a label. The first four lists are parallel.

    A label is a level, or one of `scheme.classes`. A place is "name:line".
    """

    rows: list[Row]
    labels: list[Any]
    originals: list[Record]
    places: list[str]
    scheme: LabelScheme
    unlabelled: list[Row] = field(default_factory=list)
    skipped: int = 0
    columns: dict[str, str] = field(default_factory=dict)  # the first file's headings, by role

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def digest(self) -> str:
        """A hash of the rows and labels, the same in whatever format they were saved."""
        content = [
            [_learnt_from(row), label_key(label)]
            for row, label in zip(self.rows, self.labels, strict=True)
        ]
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def line(self, row: int) -> int:
        """Where a row stands in its file, frame or list, from 1."""
        return int(self.places[row].rpartition(":")[2])

    def column(self, name: str) -> list[Any]:
        """Any column, by its name, dotted name or number; None where a row lacks it."""
        layouts = dict.fromkeys(map(tuple, self.originals))
        headings = {layout: find_column(layout, [name]) for layout in layouts}
        cells = (cell_at(record, headings[tuple(record)] or name) for record in self.originals)
        return [None if is_missing(cell) else cell for cell in cells]

    @cached_property
    def sources(self) -> np.ndarray:
        """Where each label came from: a person's own choice of row, `suggest`, or expansion."""
        named = np.array([row.get("source", SEED) for row in self.rows])
        return np.where(named == PICKED, SUGGESTED, named)

    def targets(self, clusters: np.ndarray) -> Targets:
        """What to learn. `clusters` number the rows that must stay in one fold."""
        weights = np.array([row.get("weight", 1.0) for row in self.rows], float)
        added = np.isin(self.sources, ADDED_SOURCES)
        targets = Targets.of(self.scheme, self.labels, clusters, weights)
        targets = replace(targets, added=added, validates=self.sources == SEED)
        return self._as_expanded(targets) if added.any() else targets

    def _as_expanded(self, targets: Targets) -> Targets:
        """Scores stand in for a model's labels, except where a person has changed the label."""
        scores, added = self._written_scores(), targets.added
        pairs = zip(self.labels, self.column("model_label"), strict=True)
        unchanged = np.array([label_key(label) == label_key(given) for label, given in pairs])
        soft = np.isin(self.sources, SOFT_SOURCES) & unchanged & ~np.isnan(scores[:, 0])
        # As in expansion, an added row belongs with the seed row that found it, and no other.
        places = zip(self.column("place"), targets.clusters.tolist(), added, strict=True)
        cluster_at = {place: cluster for place, cluster, late in places if place and not late}
        finders = enumerate(self.column("seed_row"), len(self))
        clusters = [cluster_at.get(place, own) for own, place in finders]
        return replace(
            targets,
            shares=np.where(soft[:, None], scores, targets.shares),
            clusters=np.where(added, clusters, targets.clusters),
            teacher_scores=np.where(added[:, None], np.nan, scores),
        )

    def _written_scores(self) -> np.ndarray:
        """Rows x classes, as `sasi expand` wrote them; NaN where it did not."""

        def numbers(name: str) -> np.ndarray:
            return np.array(list(map(as_number, self.column(name))), float)

        scores = np.column_stack([numbers(f"score_{name}") for name in self.scheme.classes])
        if np.isnan(scores).all() and (yes := yes_class(self.scheme)) is not None:
            scores[:, yes] = numbers("score")
            scores[:, 1 - yes] = (1 - scores[:, yes]).round(12)
        scores[~((scores > 0) & (scores < 1)).all(axis=1)] = np.nan
        return scores

    def take(self, indices: Iterable[int]) -> "Data":
        """Those rows, under the same scheme and with the same unlabelled ones."""
        chosen = list(indices)
        return replace(
            self,
            rows=[self.rows[index] for index in chosen],
            labels=[self.labels[index] for index in chosen],
            originals=[self.originals[index] for index in chosen],
            places=[self.places[index] for index in chosen],
        )


def _learnt_from(row: Row) -> Row:
    kept = {key: cell for key, cell in row.items() if key not in ("date", "id", "stars_out_of")}
    return kept | {"text": " ".join(row["text"].split())}


def yes_class(scheme: LabelScheme) -> int | None:
    """Of two classes, the one that a file's `score` is about, however its labels are read."""
    answers = [yes_or_no(name) for name in scheme.classes]
    return answers.index(True) if len(answers) == 2 and True in answers else None


def read_labelled(
    data: Any,
    *,
    labels: str | None = None,
    positive: Any = None,
    scheme: LabelScheme | None = None,
    strict: bool = True,
    yes_no: bool = False,
    **options: Any,
) -> Data:
    """Read labelled files, each by its own columns. `scheme` is a training file's, for a test.

    A file that lacks a named column falls to the usual names. Unless `strict` is off, at least
    one file must have it. A test file need not, since the name may be the training file's.
    With `yes_no` the labels must say sarcastic or not, and may all say the same.
    """
    inputs = as_inputs(data, ReadOptions(**options))
    files = list(map(read_file, inputs))
    if strict and scheme is None:
        check_named(inputs)
    find_labels(files, strict=scheme is None)
    names = first_few([each.name for each in inputs])
    if not any(file.distinct for file in files):
        raise SasiError(f"{names}: no row has both a text and a label; fill in the label column")
    kind = scheme.kind if scheme else labels
    # Alone, 1 and 5 stay two classes; beside another file's yes and no they must be levels.
    scales = [set(map(label_key, file.distinct)) for file in files]
    ends = any({1} != keys <= set(LEVELS) and keys - {1, 2} for keys in scales)
    scaled = any(map(are_levels, scales)) or (
        ends and positive is None and len(set().union(*scales)) > 2
    )
    if kind == "levels" or (kind is None and scaled):
        for file in files:
            answers_as_levels(file)
    if kind is None:
        refuse_stray_labels(files)
    if scheme is None:
        try:
            read = read_yes_no if yes_no else read_labels
            scheme = read([x for file in files for x in file.labels], labels, positive)
        except SasiError as error:
            raise SasiError(f"{names}: {error}") from None
    dataset = _join(files, scheme)
    log.info(f"{names}: {counted(len(dataset), 'labelled row')}, read as {scheme.describe()}")
    if dataset.skipped:
        log.info(f"{names}: skipped {counted(dataset.skipped, 'row')} with no text")
    if dataset.unlabelled:
        log.info(
            f"{names}: {counted(len(dataset.unlabelled), 'row')} with no label, taken as unlabelled"
        )
    return dataset


def _join(files: list[LabelledFile], scheme: LabelScheme) -> Data:
    skipped = sum(file.skipped for file in files)
    dataset = Data([], [], [], [], scheme, [], skipped, files[0].columns.taken)
    groups: dict[str, str] = {}
    for row in (row for file in files for row in file.rows if "group" in row):
        # `Kettle` and `kettle` must not fall into different folds.
        row["group"] = groups.setdefault(group_key(row["group"]), row["group"])
    for file in files:
        spellings = {label: _spelling(label, scheme, file) for label in file.distinct}
        for index, label in enumerate(file.labels):
            if label is None:
                dataset.unlabelled.append(file.rows[index])
                continue
            dataset.rows.append(file.rows[index])
            dataset.labels.append(spellings[label])
            dataset.originals.append(file.records[index])
            dataset.places.append(f"{file.given.name}:{file.lines[index]}")
    return dataset


def _spelling(label: Any, scheme: LabelScheme, file: LabelledFile) -> Any:
    try:
        if scheme.kind == "levels":
            return int(scheme.levels([label])[0])
        return scheme.classes[scheme.encode([label])[0]]
    except SasiError as error:
        line = file.lines[file.labels.index(label)]
        raise SasiError(f"{file.where(line)}: {error}") from None
