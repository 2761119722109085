"""An expanded file: the seed's own rows, then the added ones, each with its origin and scores."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from sasi.data.dataset import Data, yes_class
from sasi.data.labels import LabelScheme
from sasi.files.cells import as_whole
from sasi.files.chunks import Record
from sasi.files.columns import USUAL_NAMES, find_column, make_room, name_key, names_for
from sasi.files.rows import KEPT, Row
from sasi.training.expansion import Additions

_CARRIED = ("group", "product", "company", "book", "author", "stars", "title")
_OURS = "source round weight score place sentence_number seed_row model_label"


class SeedHeadings:
    """The headings of the first seed file."""

    def __init__(self, seed: Data) -> None:
        roles = ("text", "label", *_CARRIED)
        self._headings = {role: seed.columns.get(role) or USUAL_NAMES[role][0] for role in roles}
        self._names = {role: names_for(role, self._headings[role]) for role in roles}
        self.text, self.label = self._headings["text"], self._headings["label"]
        self._renamed = lru_cache(self._rename)

    def _rename(self, headings: tuple[Any, ...]) -> list[Any]:
        ours = set(map(name_key, _OURS.split()))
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
        carried = {self._headings[key]: as_whole(row[key]) for key in _CARRIED if key in row}
        if row.get("group") == row.get("product"):
            carried.pop("group", None)
        place = {"place": row.get("place"), "sentence_number": row.get("sentence")}
        carried |= {key[len(KEPT) :]: cell for key, cell in row.items() if key.startswith(KEPT)}
        return own | carried | own | {key: cell for key, cell in place.items() if cell}


def expanded_rows(seed: Data, additions: Additions) -> Iterator[Record]:
    scheme, layout = seed.scheme, SeedHeadings(seed)
    for index, source in enumerate(seed.sources):
        row = layout.seed_row(seed.originals[index], seed.labels[index])
        row |= {"source": str(source), "round": 0, "weight": seed.rows[index].get("weight", 1)}
        if additions.seed_scores is not None:
            row |= _score_cells(scheme, additions.seed_scores[index])
        yield row | {"place": seed.places[index]}
    for number, added in enumerate(additions.rounds, 1):
        labels = added.levels.tolist()
        if scheme.kind != "levels":
            labels = [scheme.classes[index] for index in added.classes]
        for index, found in enumerate(added.texts.rows):
            row = layout.corpus_row(found, labels[index])  # type: ignore[arg-type]
            row |= {"source": str(added.sources[index]), "round": number}
            row["weight"] = float(f"{added.weights[index]:.4g}")
            row |= _score_cells(scheme, added.scores[index])
            if (finder := added.finders[index]) >= 0:
                yield row | {"seed_row": seed.places[finder]}
            else:
                yield row | {"model_label": labels[index]}


def _score_cells(scheme: LabelScheme, scores: np.ndarray) -> Record:
    if np.isnan(scores).any():
        return {}
    cells = {"score": float(scores.max() if scheme.positive is None else scores[scheme.positive])}
    if scheme.positive is None or scheme.positive != yes_class(scheme):
        cells |= {f"score_{n}": s for n, s in zip(scheme.classes, scores.tolist(), strict=True)}
    return cells
