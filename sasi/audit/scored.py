"""The output of `score` or `find`, read as the rows of an audit."""

import re
import string
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sasi.audit.rows import AuditRows, key_hashes, row_keys
from sasi.audit.verdicts import Verdicts, read_verdicts
from sasi.data.groups import Grouper
from sasi.data.labels import MAX_CLASSES, Key, label_key, yes_or_no
from sasi.errors import SasiError
from sasi.files.cells import as_number, cell_text, is_missing
from sasi.files.chunks import Chunk, Record
from sasi.files.columns import find_column, no_such_column, text_roles
from sasi.files.inputs import Input
from sasi.files.rows import SAMPLE_ROWS, Columns, Row, as_text
from sasi.progress import log, track

_ADDED = (
    "predicted score level rank out_of scored_row in_training confirmed "
    "sentence sentence_number reasons cue complaint device"
)
_SCORED_ROW = re.compile(r"([0-9]{1,15})(?:\.0)?(?: of ([0-9]{1,15}))?")
_NOT_LETTERS = bytes(set(range(128)) - set(string.ascii_letters.encode()))


@dataclass(frozen=True)
class Scored:
    """A ranking flags no row, and its scores are its ranks, negated."""

    inputs: Sequence[Input]
    rows: AuditRows
    verdicts: Verdicts
    has_levels: bool
    unscored: int


class _Part:
    """A chunk's scored rows. `columns` has the heading of each added column, in their order."""

    def __init__(self, chunk: Chunk, columns: dict[str, str]) -> None:
        self.chunk, self.columns, self.is_ranking = chunk, columns, _is_ranking(columns)
        lines, self.all_records = chunk.parse()
        verdict = columns["rank" if self.is_ranking else "predicted"]
        kept = [at for at, x in enumerate(self.all_records) if not is_missing(x.get(verdict))]
        self.lines, self.records = [lines[at] for at in kept], [self.all_records[at] for at in kept]

    def rows(self, places: Sequence[int]) -> Sequence[Row]:
        records = [self.records[at] for at in places]
        parsed = [self.lines[at] for at in places], records
        rows = replace(self.chunk, parse=lambda: parsed).read().rows
        if not (self.is_ranking and "sentence_number" in self.columns):
            return rows
        sentences = (as_text(record.get(self.columns["sentence"])) for record in records)
        return [
            row | {"text": sentence, "source_text": row.get("source_text", row["text"])}
            for row, sentence in zip(rows, sentences, strict=True)
        ]

    def cells(self, name: str) -> list[Any]:
        column = self.columns.get(name, name)  # in JSON, only some rows have `in_training`
        return [record.get(column) for record in self.records]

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
    return first == "score" and "rank" in columns and bool({"sentence", "out_of"} & columns.keys())


def _parts(inputs: Sequence[Input], quiet: bool = True) -> Iterator[_Part]:
    for each in inputs:
        chosen = None
        for chunk in track(each.chunks(strict=each.first, quiet=True), "Reading scores"):
            added = {find_column(chunk.headings, [name]): name for name in _ADDED.split()}
            columns = {added[heading]: heading for heading in chunk.headings if heading in added}
            if not (_is_ranking(columns) or {"predicted", "score"} <= columns.keys()):
                raise SasiError(
                    f"{chunk.name} lacks the columns 'predicted' and 'score', or 'rank', 'score' "
                    "and 'sentence'; name the file that `sasi score` or `sasi find --all` wrote"
                )
            if chosen is None:
                chosen = _own_columns(each, chunk, columns)
                if not quiet:
                    each.announce(replace(chosen, keep=()))
            yield _Part(replace(chunk, columns=chosen), columns)


def _own_columns(given: Input, chunk: Chunk, columns: dict[str, str]) -> Columns:
    """Here `score` is no rating, and `sentence` is the model's choice from the text to show."""
    taken = {role: x for role, x in chunk.columns.taken.items() if x != columns["score"]}
    if _is_ranking(columns) and "sentence" in columns and given.options.text_column is None:
        taken = {role: x for role, x in taken.items() if not role.startswith("text")}
        texts = _quoted_columns(chunk, columns)
        taken = text_roles(texts) | {role: x for role, x in taken.items() if x not in texts}
    return replace(chunk.columns, taken=taken)


def _quoted_columns(chunk: Chunk, columns: dict[str, str]) -> list[str]:
    records, quote = chunk.read().records[:SAMPLE_ROWS], columns["sentence"]
    own = [heading for heading in chunk.headings if heading not in columns.values()]
    usual = [x for x in chunk.columns.texts if x not in columns.values()]
    quoting = {
        heading: {
            at
            for at, r in enumerate(records)
            if cell_text(r.get(quote)) in cell_text(r.get(heading))
        }
        for heading in [*own, *usual]
    }
    texts = usual if 2 * len(set().union(*map(quoting.__getitem__, usual))) > len(records) else []
    for heading in sorted(own, key=lambda x: -len(quoting[x])):
        more = quoting[heading].difference(*map(quoting.__getitem__, texts))
        is_title = texts and heading == chunk.columns.taken.get("title")
        if 10 * len(more) > len(records) and not is_title:
            texts = [x for x in quoting if x in (*texts, heading)]
    if own and not (texts or usual):
        raise no_such_column(chunk.name, own, "text", None)
    return texts or usual or [quote]


def _read_rows(inputs: Sequence[Input], places: Sequence[int]) -> Iterator[Row]:
    start = 0
    for part in _parts(inputs):
        stop = start + len(part.records)
        wanted = places[bisect_left(places, start) : bisect_left(places, stop)]
        yield from part.rows([place - start for place in wanted])
        start = stop


def first_format_marks(inputs: Sequence[Input]) -> np.ndarray:
    """The hashes of the texts' first letters on which the ids of older sheets depend."""
    cells = (x.get(str(p.chunk.text_column)) for p in _parts(inputs) for x in p.records)
    starts = (str(cell)[:200].encode("ascii", "ignore") for cell in cells)
    return np.fromiter((zlib.crc32(x.translate(None, _NOT_LETTERS)) for x in starts), np.int64)


def read_scored(inputs: Sequence[Input], positive: Any, groupers: Sequence[Grouper]) -> Scored:
    for each in inputs:
        if each.path and (each.path == "-" or Path(each.path).is_fifo()):
            raise SasiError(
                f"{each.name} can be read only once, and an audit comes back to its rows; "
                "save the scores in a file with `out=`"
            )
    names, positive = [x.name for x in inputs], None if positive is None else label_key(positive)
    name, numbering = ", ".join(names), _Numbering()
    classes: dict[Key, int] = {}
    codes, trained, scores, ranks = array("h"), array("b"), array("d"), array("d")
    key_parts, kinds, totals = [], set(), set[Any]()
    unscored, explained, has_levels = 0, True, False
    for part in _parts(inputs, quiet=False):
        rows = part.rows(range(len(part.records)))
        kinds.add(part.is_ranking)
        unscored += len(part.all_records) - len(rows)
        has_levels = "level" in part.columns and not part.is_ranking
        explained = explained and not any(map(is_missing, part.cells("reasons")))
        marks = part.cells("in_training")
        trained.extend(not is_missing(x) and yes_or_no(label_key(x)) is not False for x in marks)
        key_parts.append(row_keys(rows))
        for grouper in groupers:
            grouper.add(rows, part.records, part.chunk.name)
        if part.is_ranking:
            ranks.extend(part.numbers("rank"))
            totals.update(map(as_number, part.cells("out_of")))
        else:
            ranks.extend(
                as_number(x) or np.nan for x in part.cells("rank") if "rank" in part.columns
            )
            scores.extend(part.numbers("score"))
            codes.extend(_class_codes(part, classes))
            numbering.add(part.all_records, part.columns.get("scored_row"))
    if not trained:
        raise SasiError(f"{name} has no row with a prediction; score some texts first")
    if all(trained):
        raise SasiError(f"every row of {name} trained the model; score texts that did not")
    if len(kinds) > 1:
        raise SasiError(f"{name} mix the output of `score` and of `find`; audit each by itself")

    keys, places = np.concatenate(key_parts), np.asarray(ranks)
    if is_ranking := kinds.pop():
        whole = _is_whole_list(name, places, totals - {None})
        verdicts = Verdicts(
            np.zeros(len(keys), bool), -places, {} if positive is None else {positive: True}
        )
    else:
        values = np.asarray(scores)
        verdicts = read_verdicts(name, list(classes), np.asarray(codes), values, positive)
        is_part = verdicts.flagged.all() or _is_top(places, values, explained)
        whole = numbering.is_complete() if numbering.numbers else not is_part
    # Ties go by the rows' keys, so that they do not move when the file is sorted.
    ranked = np.lexsort((key_hashes(keys), -verdicts.scores, ~verdicts.flagged))
    read, flagged = partial(_read_rows, inputs), None if is_ranking else verdicts.flagged
    groups = {each.by: found for each in groupers if whole and (found := each.groups())}
    audited = AuditRows(
        names, keys, ranked, np.asarray(trained, bool), read, groups, flagged, whole
    )
    scored = Scored(inputs, audited, verdicts, has_levels, unscored)
    _describe(scored)
    return scored


def _describe(scored: Scored) -> None:
    rows, positive = scored.rows, scored.verdicts.positive
    if rows.flagged is None:
        log.info(f"{rows.name}: a ranking of {len(rows):,} rows")
    else:
        as_class = "" if positive is None else f" as {positive!r}"
        log.info(f"{rows.name}: {rows.flagged.sum():,} of {len(rows):,} rows are flagged{as_class}")
    if scored.unscored:
        log.info(f"{rows.name}: rows with no prediction, left out: {scored.unscored:,}")
    if trained := rows.trained.sum():
        log.info(f"{rows.name}: rows that trained the model, in no precision: {trained:,}")


class _Numbering:
    """`score` numbers its rows in the column `scored_row`, and calls the last "450 of 450"."""

    def __init__(self) -> None:
        self.numbers, self._totals = array("q"), list[int]()

    def add(self, records: list[Record], column: str | None) -> None:
        for record in records if column else ():
            if found := _SCORED_ROW.fullmatch(str(record.get(str(column))).strip()):
                self.numbers.append(int(found[1]))
                self._totals += [int(found[2])] if found[2] else []

    def is_complete(self) -> bool:
        if sum(self._totals) != len(self.numbers):
            return False
        expected = np.concatenate([np.arange(1, total + 1) for total in self._totals])
        return np.array_equal(np.sort(self.numbers), np.sort(expected))


def _class_codes(part: _Part, classes: dict[Key, int]) -> list[int]:
    spellings = list(map(str, part.cells("predicted")))
    code = {s: classes.setdefault(label_key(s), len(classes)) for s in dict.fromkeys(spellings)}
    if len(classes) > MAX_CLASSES:
        raise SasiError(
            f"{part.chunk.name}: 'predicted' holds over {MAX_CLASSES:,} different values; "
            "name the file that `sasi score` wrote"
        )
    return [code[spelling] for spelling in spellings]


def _is_whole_list(name: str, ranks: np.ndarray, totals: set[Any]) -> bool:
    if len(np.unique(ranks)) < len(ranks):
        raise SasiError(f"{name} has two rows of one rank; audit one list of `sasi find` at a time")
    return totals == {len(ranks)} and bool(ranks.max() == len(ranks) and ranks.min() == 1)


def _is_top(ranks: np.ndarray, scores: np.ndarray, explained: bool) -> bool:
    """A `rank` that follows the score is sasi's. Without one, the order and reasons may tell."""
    if len(np.unique(ranks[~np.isnan(ranks)])) < len(scores):
        return explained and bool((np.diff(scores) <= 0).all())
    return bool((np.diff(scores[ranks.argsort()]) <= 0).all())
