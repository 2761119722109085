"""An expanded file: the seed's own rows, then the added ones, each with its origin and scores."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sasi.data.dataset import Dataset
from sasi.data.labels import LabelReading, yes_or_no
from sasi.files.cells import as_number
from sasi.files.chunks import Record
from sasi.files.columns import USUAL_NAMES, find_column, make_room, name_key, names_for
from sasi.files.rows import Row
from sasi.training.rounds import SEED, SUGGESTED, Additions

_CARRIED = ("group", "product", "company", "book", "author", "stars", "title")
_OURS = ("source", "round", "score", "place", "sentence_number", "seed_row", "model_label")


class SeedHeadings:
    """The headings of the first seed file. The options are the user's --text-column and so on."""

    def __init__(
        self,
        seed: Sequence[Record],
        text_column: str | None = None,
        label_column: str | None = None,
        group_column: str | None = None,
    ) -> None:
        asked = {"text": text_column, "label": label_column, "group": group_column}
        roles = ("text", "label", "weight", *_CARRIED)
        self._names = {role: names_for(role, asked.get(role)) for role in roles}
        self._headings = {
            role: find_column(seed[0], names) or USUAL_NAMES[role][0]
            for role, names in self._names.items()
        }
        self.text, self.label, self.weight = (self._headings[role] for role in roles[:3])
        self._renamed = lru_cache(self._rename)

    def _rename(self, headings: tuple[Any, ...]) -> list[Any]:
        ours = set(map(name_key, _OURS))
        clashing = (own for own in headings if name_key(own) in ours)
        names = dict(zip(headings, make_room(headings, clashing), strict=True))
        for role in reversed(self._names):
            names[find_column(headings, self._names[role])] = self._headings[role]
        return [names[heading] for heading in headings]

    def seed_row(self, record: Record, label: Any) -> Record:
        """A column that has a name of ours is kept as input_<name>."""
        row = dict(zip(self._renamed(tuple(record)), record.values(), strict=True))
        return row | {self.label: label}

    def corpus_row(self, row: Row, label: Any) -> Record:
        own = {self.text: row["text"], self.label: label}
        carried = {self._headings[key]: row[key] for key in _CARRIED if key in row}
        if "stars" in row and row["stars"] % 1 == 0:
            carried[self._headings["stars"]] = int(row["stars"])
        if row.get("group") == row.get("product"):
            carried.pop("group", None)
        place = {"place": row.get("place"), "sentence_number": row.get("sentence")}
        return own | carried | own | {key: cell for key, cell in place.items() if cell}


def sources_of(dataset: Dataset) -> np.ndarray:
    return np.array([str(source).strip().casefold() for source in dataset.column("source")])


def expanded_rows(seed: Dataset, layout: SeedHeadings, growth: Additions) -> Iterator[Record]:
    reading = seed.reading
    for index, source in enumerate(sources_of(seed)):
        row = layout.seed_row(seed.originals[index], seed.labels[index])
        row |= {"source": SUGGESTED if source == SUGGESTED else SEED, "round": 0}
        if "weight" not in seed.rows[index]:
            row[layout.weight] = 1
        if growth.seed_scores is not None:
            row |= _score_cells(reading, growth.seed_scores[index])
        yield row | {"place": seed.places[index]}
    for number, added in enumerate(growth.rounds, 1):
        labels = added.levels.tolist()
        if reading.kind != "levels":
            labels = [reading.classes[index] for index in added.classes]
        for index, found in enumerate(added.texts.rows):
            row = layout.corpus_row(found, labels[index])  # type: ignore[arg-type]
            row |= {"source": str(added.sources[index]), "round": number}
            row[layout.weight] = float(f"{added.weights[index]:.4g}")
            row |= _score_cells(reading, added.scores[index])
            if (finder := added.finders[index]) >= 0:
                yield row | {"seed_row": seed.places[finder]}
            else:
                yield row | {"model_label": labels[index]}


def _yes_class(reading: LabelReading) -> int | None:
    """Of two classes, the one that any reading of the file will know `score` to speak of."""
    answers = [yes_or_no(name) for name in reading.classes]
    return answers.index(True) if len(answers) == 2 and True in answers else None


def _score_cells(reading: LabelReading, scores: np.ndarray) -> Record:
    if np.isnan(scores).any():
        return {}
    cells = {"score": float(scores.max() if reading.positive is None else scores[reading.positive])}
    if reading.positive is None or reading.positive != _yes_class(reading):
        cells |= {f"score_{n}": s for n, s in zip(reading.classes, scores.tolist(), strict=True)}
    return cells


def read_scores(dataset: Dataset) -> np.ndarray:
    """Rows x classes: the teacher's scores as `expanded_rows` wrote them; NaN where it did not."""

    def numbers(name: str) -> np.ndarray:
        cells = dataset.column(name)
        return np.array([None if cell is None else as_number(cell) for cell in cells], float)

    scores = np.column_stack([numbers(f"score_{name}") for name in dataset.reading.classes])
    if np.isnan(scores).all() and (yes := _yes_class(dataset.reading)) is not None:
        scores[:, yes] = numbers("score")
        scores[:, 1 - yes] = (1 - scores[:, yes]).round(12)
    scores[~((scores > 0) & (scores < 1)).all(axis=1)] = np.nan
    return scores
