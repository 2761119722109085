"""The differences in the share flagged that are beyond chance, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sasi.progress import beginning
from sasi.summary.groups import Group, Timeline, grouped, names_of, percent
from sasi.summary.tally import Tally, cells_of

if TYPE_CHECKING:
    from sasi.summary.themes import Theme

_LEVEL = 0.05  # the chance that any of a family of differences is called real when none is
_FEWEST_TESTED = 5  # flagged rows, on both sides together
_TESTED_PRODUCTS = 30  # the largest
_MOST_SAID, _LONGEST_NAME = 5, 80


def beyond_chance(pairs: Sequence[tuple[Group, Group]]) -> list[int]:
    """The pairs whose shares differ, surest first, by Fisher's test with Holm's correction."""
    from scipy.stats import fisher_exact

    chances = sorted(
        (fisher_exact([[g.flagged, g.rows - g.flagged] for g in pair]).pvalue, place)
        for place, pair in enumerate(pairs)
        if sum(g.flagged for g in pair) >= _FEWEST_TESTED and all(g.rows for g in pair)
    )
    found: list[int] = []
    for chance, place in chances:
        if chance > _LEVEL / (len(chances) - len(found)):
            break
        found.append(place)
    return found


def _largest(products: Sequence[Group]) -> list[Group]:
    return sorted(products, key=lambda group: -group.rows)[:_TESTED_PRODUCTS]


def standing_out(products: Sequence[Group]) -> str:
    rows, flagged = sum(g.rows for g in products), sum(g.flagged for g in products)
    pairs = [(g, Group("", rows - g.rows, flagged - g.flagged)) for g in _largest(products)]
    found = (pairs[place] for place in beyond_chance(pairs))
    high = [own for own, rest in found if own.share > rest.share][:_MOST_SAID]
    if not high:
        tested = (
            f"None of the {len(pairs)} largest products" if products[len(pairs) :] else "No product"
        )
        return f"{tested} has a higher share flagged than chance would explain."
    named = ", ".join(f"{beginning(g.name, _LONGEST_NAME)} ({percent(g.share)})" for g in high)
    return f"The share flagged is higher for {named} than for the other products."


def changes(
    tally: Tally, timeline: Timeline | None, themes: Sequence[Theme], noun: str
) -> list[str]:
    """Between the last periods and the last two files: overall, by product and by theme."""
    spans, tests = [], []
    for span, table, sides in _comparisons(tally, timeline):
        spans.append(span)
        before, after = (_figures(tally, themes, table, cells) for cells in sides)
        tests += [
            (span, old, new, scale) for (old, scale), (new, _) in zip(before, after, strict=True)
        ]
    found = [tests[place] for place in beyond_chance([test[1:3] for test in tests])]
    said = [
        f"The share flagged {old.name} {'rose' if new.share > old.share else 'fell'} {span}: "
        f"from {percent(old.share * scale)} of {old.rows:,} {noun}s "
        f"to {percent(new.share * scale)} of {new.rows:,}."
        for span, old, new, scale in found[:_MOST_SAID]
    ]
    if found[_MOST_SAID:]:
        said.append(f"Those are the surest of {len(found)} changes that are beyond chance.")
    return said or [f"Nothing changed by more than chance {', or '.join(spans)}."] * bool(spans)


def _comparisons(tally: Tally, timeline: Timeline | None) -> Iterator[tuple[str, str, list[set]]]:
    """Each one in words, its table, and the cells of each side."""
    if timeline:
        # An unfinished period may be too short to show anything, so the one before is tested too.
        names = [group.name for group in timeline.groups][-2 - timeline.is_unfinished :]
        for pair in zip(names, names[1:], strict=False):
            old, new = map(timeline.label, pair)
            new += " (so far)" * (timeline.is_unfinished and pair[1] == names[-1])
            cells = [{cell for cell, own in timeline.names.items() if own == x} for x in pair]
            yield f"from {old} to {new}", "date", cells
    if (files := list(tally.rows["file"])[-2:])[1:]:
        yield f"from {files[0]} to {files[1]}", "file", [{file} for file in files]


def _figures(
    tally: Tally, themes: Sequence[Theme], table: str, cells: set[str]
) -> Iterator[tuple[Group, float]]:
    """What may have changed, each with the flagged rows that one of its own stands for."""
    rows, flagged = (sum(t[table][cell] for cell in cells) for t in (tally.rows, tally.flagged))
    yield Group("overall", rows, flagged), 1
    scale = tally.flagged["file"].total() / len(tally.sample)
    for theme in themes:
        own = cells_of([finding.entry for finding in theme.members], pairs=False)[table]
        yield Group(f"about “{theme.name}”", rows, sum(cell in cells for cell in own)), scale
    names = names_of(filter(None, tally.rows["product"]))
    products = _largest(grouped(tally.rows["product"], {}, names))
    if products[1:] and f"{table}, product" not in tally.trimmed:
        totals, hits = Counter[str | None](), Counter[str | None]()
        for counts, tables in (totals, tally.rows), (hits, tally.flagged):
            for (cell, product), count in tables[f"{table}, product"].items():
                counts[names.get(product)] += count * (cell in cells)
        for name in (product.name for product in products):
            yield Group(f"for {beginning(name, _LONGEST_NAME)}", totals[name], hits[name]), 1
