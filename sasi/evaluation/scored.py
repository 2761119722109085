"""The output of `score` or `find` as the audit needs it: a few numbers a row, and no text."""

import string
import sys
import zlib
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sasi.data.labels import MAX_CLASSES, Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.evaluation.sample import Sample, Strata, families_of
from sasi.evaluation.shares import Grouping
from sasi.evaluation.verdicts import Verdicts, read_verdicts
from sasi.features.texts import Texts
from sasi.files.cells import as_name, as_number, cell_text, is_missing
from sasi.files.chunks import Chunk, Record
from sasi.files.columns import find_column, no_such_column
from sasi.files.inputs import Input
from sasi.files.rows import SAMPLE_ROWS, Row, as_text, kept_key
from sasi.progress import track
from sasi.scoring.ranking import IN_TRAINING

_NOT_LETTERS = bytes(set(range(128)) - set(string.ascii_letters.encode()))
_COMPARED = 20_000  # rows at the start of a draw, among which copies are sought
_ADDED = f"predicted score level rank out_of reasons sentence sentence_number {IN_TRAINING}".split()


def _text_mark(text: Any) -> int:
    """A hash of a text's first letters, which survives a spreadsheet."""
    return zlib.crc32(str(text)[:200].encode("ascii", "ignore").translate(None, _NOT_LETTERS))


@dataclass(frozen=True)
class Scored:
    """The rows that can be audited, in the file's order. A ranking flags none."""

    name: str
    verdicts: Verdicts
    is_ranking: bool
    has_levels: bool
    whole: bool  # a part of an export cannot show what was missed
    unscored: int
    in_training: int
    marks: np.ndarray
    sketches: np.ndarray
    stars: np.ndarray  # NaN where the sheet shows none
    grouping: Grouping | None

    def __len__(self) -> int:
        return len(self.marks)

    @property
    def strata(self) -> Strata:
        if self.is_ranking:
            return Strata.of_ranking(len(self))
        return Strata.of_verdicts(len(self), int(self.verdicts.flagged.sum()))

    def ranked(self, ties_by_text: bool = True) -> np.ndarray:
        """The rows by verdict and score. Ties by text do not move when the file is sorted."""
        ties = [self.sketches[:, 0]] * ties_by_text
        return np.lexsort((*ties, -self.verdicts.scores, ~self.verdicts.flagged))

    def sample(self, random_state: int) -> Sample:
        families = np.arange(len(self))
        first = Sample(self.strata, families, random_state).order[:_COMPARED]
        rows = self.ranked()[first]
        families[first] = -1 - families_of(self.sketches[rows], self.stars[rows])
        return Sample(self.strata, families, random_state)


@dataclass(frozen=True)
class Part:
    """A chunk's rows that can be audited, and what was left out."""

    chunk: Chunk
    columns: dict[str, str]  # the heading of each added column that it has, in the file's order
    lines: list[int]
    records: list[Record]
    rows: list[Row]
    unscored: int
    trained: list[Record]

    @property
    def is_ranking(self) -> bool:
        return _is_ranking(self.columns)

    def cells(self, name: str) -> list[Any]:
        return [record.get(self.columns.get(name, "")) for record in self.records]

    def numbers(self, name: str) -> list[float]:
        numbers = list(map(as_number, cells := self.cells(name)))
        if None in numbers:
            at = numbers.index(None)
            raise SasiError(
                f"{self.chunk.name}, {self.chunk.unit} {self.lines[at]}: the {name} "
                f"{cells[at]!r} is not a number; score the file again"
            )
        return [number for number in numbers if number is not None]


def _is_ranking(columns: dict[str, str]) -> bool:
    """Either output may hold the other's columns, but only `score` puts `predicted` first."""
    first = next((name for name in columns if name in ("predicted", "score")), None)
    return first == "score" and {"rank", "sentence"} <= columns.keys()


def read_parts(inputs: Sequence[Input], quiet: bool = False) -> Iterator[Part]:
    for each in inputs:
        chosen = None
        for chunk in track(each.chunks(strict=each.first, quiet=True), "Reading scores"):
            added = {find_column(chunk.headings, [name]): name for name in _ADDED}
            columns = {added[heading]: heading for heading in chunk.headings if heading in added}
            columns.setdefault(IN_TRAINING, IN_TRAINING)  # in JSON, only some rows have it
            if not (_is_ranking(columns) or {"predicted", "score"} <= columns.keys()):
                raise SasiError(
                    f"{chunk.name} lacks the columns 'predicted' and 'score', or 'rank', 'score' "
                    "and 'sentence'; name the file that `sasi score` or `sasi find --all` wrote"
                )
            if chosen is None:
                chosen = chunk.columns
                if chosen.taken.get("stars") == columns["score"]:  # here it is no rating
                    taken = {role: x for role, x in chosen.taken.items() if role != "stars"}
                    chosen = replace(chosen, taken=taken)
                if _is_ranking(columns) and each.options.text_column is None:
                    chosen = replace(chosen, taken=chosen.taken | {"text": _review(chunk, columns)})
                if not quiet:
                    each.announce(replace(chosen, keep=()))
            yield _part(replace(chunk, columns=chosen), columns)


def _review(chunk: Chunk, columns: dict[str, str]) -> str:
    """The column that `sentence` quotes. That is the model's choice, so a sheet shows the whole."""
    records, quote = chunk.read().records[:SAMPLE_ROWS], columns["sentence"]

    def quoted(heading: str) -> int:
        return sum(cell_text(r.get(quote)) in cell_text(r.get(heading)) for r in records)

    usual = chunk.text_column if chunk.text_column not in columns.values() else None
    own = [heading for heading in chunk.headings if heading not in columns.values()]
    for heading in filter(None, [usual, *sorted(own, key=quoted, reverse=True)]):
        if 2 * quoted(heading) > len(records):
            return heading
    if own and not usual:
        raise no_such_column(chunk.name, own, "text", None)
    return usual or quote


def _part(chunk: Chunk, columns: dict[str, str]) -> Part:
    batch, ranking = chunk.read(), _is_ranking(columns)
    kept, trained, unscored = [], [], 0
    for at, record in enumerate(batch.records):
        seen = record.get(columns[IN_TRAINING])
        if is_missing(record.get(columns["rank" if ranking else "predicted"])):
            unscored += 1
        elif not is_missing(seen) and yes_or_no(label_key(seen)) is not False:
            trained.append(record)
        else:
            kept.append(at)
    records, rows = [batch.records[at] for at in kept], [batch.rows[at] for at in kept]
    if ranking and "sentence_number" in columns:
        sentences = (as_text(record.get(columns["sentence"])) for record in records)
        rows = [
            row | {"text": sentence, "source_text": row.get("source_text", row["text"])}
            for row, sentence in zip(rows, sentences, strict=True)
        ]
    return Part(chunk, columns, [batch.lines[at] for at in kept], records, rows, unscored, trained)


def read_scored(inputs: Sequence[Input], positive: Any = None, by: str | None = None) -> Scored:
    name, positive = ", ".join(each.name for each in inputs), _key(positive)
    classes: dict[Key, int] = {}
    codes, marks = array("h"), array("q")
    scores, stars, ranks, trained_ranks = (array("d") for _ in range(4))
    sketches, groups, kinds = [], [], set()
    totals: set[float | None] = set()
    unscored, explained, has_levels = 0, True, False
    for part in read_parts(inputs):
        kinds.add(part.is_ranking)
        unscored += part.unscored
        has_levels = "level" in part.columns and not part.is_ranking
        explained = explained and not any(map(is_missing, part.cells("reasons")))
        trained_ranks.extend(_ranks(part, part.trained))
        marks.extend(_text_mark(record.get(str(part.chunk.text_column))) for record in part.records)
        sketches.append(Texts([row["text"] for row in part.rows]).sketches)
        groups += _group_names(part, by) if by else []
        if part.is_ranking:
            ranks.extend(part.numbers("rank"))
            stars.extend(row.get("stars", np.nan) for row in part.rows)
            totals.update(map(as_number, part.cells("out_of")))
        else:
            ranks.extend(_ranks(part, part.records))
            scores.extend(part.numbers("score"))
            codes.extend(_class_codes(part, classes))
    if not marks:
        if trained_ranks:
            raise SasiError(f"every row of {name} trained the model; score texts that did not")
        raise SasiError(f"{name} has no row with a prediction; score some texts first")
    if len(kinds) > 1:
        raise SasiError(f"{name} mix the output of `score` and of `find`; audit each by itself")

    if is_ranking := kinds.pop():
        whole = _is_whole_list(name, np.r_[ranks, trained_ranks], totals - {None})
        sides = {} if positive is None else {positive: True}
        verdicts = Verdicts(np.zeros(len(ranks), bool), -np.asarray(ranks), sides)
    else:
        values = np.asarray(scores)
        verdicts = read_verdicts(name, list(classes), np.asarray(codes), values, positive)
        whole = not (verdicts.flagged.all() or _is_top(np.asarray(ranks), values, explained))
    return Scored(
        name,
        verdicts,
        is_ranking,
        has_levels,
        whole,
        unscored,
        len(trained_ranks),
        np.asarray(marks),
        np.concatenate(sketches),
        np.asarray(stars) if is_ranking else np.full(len(marks), np.nan),
        Grouping.of(groups) if by else None,
    )


def _key(label: Any) -> Key | None:
    return None if label is None else label_key(label)


def _ranks(part: Part, records: list[Record]) -> list[float]:
    if (column := part.columns.get("rank")) is None:
        return [np.nan] * len(records)
    return [as_number(record.get(column)) or np.nan for record in records]


def _class_codes(part: Part, classes: dict[Key, int]) -> list[int]:
    spellings = list(map(str, part.cells("predicted")))
    code = {s: classes.setdefault(label_key(s), len(classes)) for s in dict.fromkeys(spellings)}
    if len(classes) > MAX_CLASSES:
        raise SasiError(
            f"{part.chunk.name}: 'predicted' holds over {MAX_CLASSES:,} different values; "
            "name the file that `sasi score` wrote"
        )
    return [code[spelling] for spelling in spellings]


def _group_names(part: Part, by: str) -> list[str]:
    """`stars` and `product` are those of the row, whatever their columns are called."""
    roles = {"stars": ["stars"], "product": ["product", "product_id"]}.get(by, [])
    taken = part.chunk.columns.taken
    column = next((taken[key] for key in [*roles, kept_key(by)] if key in taken), None)
    if column is None:
        shown = ", ".join(repr(heading[:40]) for heading in part.chunk.columns.headings[:40])
        raise SasiError(f"{part.chunk.name} has no column {by!r}; give `by=` one of {shown}")
    cells = [record.get(column) for record in part.records]
    if column == taken.get("stars"):
        cells = [row.get("stars", cell) for row, cell in zip(part.rows, cells, strict=True)]
    return ["" if is_missing(cell) else sys.intern(as_name(cell)) for cell in cells]


def _is_whole_list(name: str, ranks: np.ndarray, totals: set[float | None]) -> bool:
    if len(np.unique(ranks)) < len(ranks):
        raise SasiError(f"{name} has two rows of one rank; audit one list of `sasi find` at a time")
    return (
        totals <= {len(ranks)} and ranks.max() - ranks.min() == len(ranks) - 1 and ranks.min() <= 1
    )


def _is_top(ranks: np.ndarray, scores: np.ndarray, explained: bool) -> bool:
    """A `rank` that follows the score is sasi's. Without one, the order and reasons may tell."""
    if np.isnan(ranks).any() or len(np.unique(ranks)) < len(ranks):
        return explained and bool((np.diff(scores) <= 0).all())
    return bool((np.diff(scores[ranks.argsort()]) <= 0).all())
