"""The ranked list as a person reads it: confirmed rows apart, filtered, and with reasons."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sasi.data.dataset import PICKED
from sasi.files.cells import as_name, group_key
from sasi.files.chunks import Record
from sasi.labelling.pile import Pile, Standing
from sasi.labelling.store import Question, product_of
from sasi.ranking import findings
from sasi.ranking.rows import ranked_records
from sasi.reports.page import Quote, quote_finding


@dataclass(frozen=True)
class Filter:
    """An empty field lets all through. `search` and `product` match any part, in any case."""

    search: str = ""
    product: str = ""
    stars: str = ""
    device: str = ""


@dataclass(frozen=True)
class Hit:
    """A row of the list. `rank` counts from 1 among the confirmed, or among the others."""

    pile: Pile
    row: int
    rank: int
    sentence: str
    confirmed: bool

    @cached_property
    def question(self) -> Question:
        row = self.pile.entries[self.row].row
        review = row.get("source_text") or row["text"]
        return Question(row | {"text": self.sentence, "source_text": review}, PICKED)


def hits_of(
    pile: Pile, standing: Standing, labels: Collection[Question], wanted: Filter
) -> tuple[list[Hit], list[Hit]]:
    """The confirmed rows, and those that have no label. Near copies stand once."""
    best, said = pile.sentences, {}
    # A labelled sentence says more than a verdict on its whole review, so it comes last.
    for label in sorted(labels, key=lambda label: not label.audited):
        if label.sarcastic and (row := pile.row_of(label)) is not None:
            said[row] = best[row] if label.audited else label.text
    confirmed: list[Hit] = []
    others: list[Hit] = []
    listed, ranks = pile.covered(standing, labels), [0, 0]
    passes = _Sieve(pile, standing, wanted)
    for row in standing.rows:
        if (sure := row in said) or pile.families[row] not in listed:
            listed.add(pile.families[row])
            ranks[sure] += 1
            if passes(row, sentence := said.get(row, best[row])):
                (confirmed if sure else others).append(Hit(pile, row, ranks[sure], sentence, sure))
    return confirmed, others


class _Sieve:
    def __init__(self, pile: Pile, standing: Standing, wanted: Filter) -> None:
        self._pile, self._standing, self._wanted = pile, standing, wanted
        self._words, self._product = wanted.search.casefold().split(), group_key(wanted.product)
        # A whole name means that product alone, though it be part of another's.
        self._whole = self._product in map(group_key, pile.products)

    def __call__(self, place: int, sentence: str) -> bool:
        row, wanted = self._pile.entries[place].row, self._wanted
        if wanted.stars and as_name(row.get("stars")) != wanted.stars:
            return False
        if wanted.device and self._standing.devices.get(sentence) != wanted.device:
            return False
        if self._product:
            product = group_key(product_of(row) or "")
            if not (product == self._product if self._whole else self._product in product):
                return False
        if not self._words:
            return True
        text = f"{row['text']} {row.get('title', '')} {product_of(row) or ''}".casefold()
        return all(word in text for word in self._words)


def _findings(standing: Standing, hits: Sequence[Hit]) -> Iterator[findings.Finding]:
    plain = [hit.pile.ranker.finding(standing.ranked, hit.row) for hit in hits]
    return findings.explained(standing.ranked.model, plain)


def explained(standing: Standing, hits: Sequence[Hit]) -> list[Quote]:
    return list(map(quote_finding, _findings(standing, hits)))


def records_of(standing: Standing, hits: Sequence[Hit], whys: Sequence[Quote]) -> Iterator[Record]:
    """Rows as `find` writes them."""
    records = ranked_records(_findings(standing, hits), len(standing.rows))
    for hit, record in zip(hits, records, strict=True):
        yield record | {"confirmed": "yes" if hit.confirmed else ""}
