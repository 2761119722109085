"""Labels texts by their own hashtags, smileys and emoji (Davidov et al., COLING 2010)."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np
import regex

from sasi.data.corpus import Corpus
from sasi.data.dataset import Data
from sasi.data.labels import LabelScheme, read_labels
from sasi.errors import SasiError
from sasi.files.cells import is_missing
from sasi.files.chunks import Batch, Chunk
from sasi.files.columns import find_column, names_for, no_such_column
from sasi.files.rows import Row
from sasi.progress import log, track
from sasi.text import tokens as token
from sasi.text.characters import fold
from sasi.text.tokeniser import tokenise

NONE = "none"  # the label of a text without a tag
HASHTAGS, SMILEYS, EMOJI = KINDS = ("hashtags", "smileys", "emoji")

# Wider than the tokeniser's: #1stworldproblems and #好 are hashtags here, though #1 is not.
_HASHTAG = regex.compile(r"(#[\d_]*\p{L}\w*)(?:['’]\p{L}+)?")
# Flags are paired here, since \X would count back through a run of them for each one.
_EMOJI = regex.compile(r"\p{Regional_Indicator}{2}|(?=\p{Extended_Pictographic})(?![©®™])\X")
_EMOJI_STYLE = regex.compile(r"[\ufe0e\ufe0f\p{Emoji_Modifier}]")
_REPEATED = regex.compile(r"(.)\1+")
# What a tag leaves behind: half of ❤️, a skin tone or joiner on nothing, the brackets of (#irony).
_TRACES = regex.compile(r"[\ufe0e\ufe0f]|(?<!\S)[\u200d\p{Emoji_Modifier}]+|\s?(?:\( ?\)|\[ ?\])")


class Tag(NamedTuple):
    name: str  # one for all spellings: #Fail and #fail, :-))) and :), 👍🏽 and 👍
    kind: str
    start: int
    end: int


class TaggedText(NamedTuple):
    text: str  # cleaned of HTML, as any model reads it
    tags: list[Tag]

    def without(self, kinds: Collection[str]) -> str:
        """The text less all tags of those kinds. Untagged texts are tidied in the same way."""
        cut = [tag for tag in self.tags if tag.kind in kinds]
        starts, ends = [0, *(tag.end for tag in cut)], [*(tag.start for tag in cut), None]
        pieces = [self.text[start:end].rstrip() for start, end in zip(starts, ends, strict=True)]
        # "great #fail!" becomes "great!", and "so😂good" becomes "so good".
        joined = "".join(" " * piece[:1].isalnum() + piece for piece in pieces)
        text = " ".join(_TRACES.sub("", " ".join(joined.split())).split())
        return text.lstrip(",.;:!? ") if cut and not pieces[0] else text

    def as_tag(self) -> Tag | None:
        """The tag that is all of the text, as in a column of labels."""
        return self.tags[0] if len(self.tags) == 1 and not self.without(KINDS) else None


def find_tags(texts: Sequence[str]) -> list[TaggedText]:
    tokens = tokenise(texts, keep_label_tags=True)
    found = [TaggedText(text, []) for text in tokens.texts]
    links: dict[int, set[int]] = defaultdict(set)
    places = np.flatnonzero((tokens.kinds == token.LINK) | (tokens.kinds == token.SMILEY))
    for place, (start, end) in zip(places, tokens.spans(places), strict=True):
        row = int(tokens.rows[place])
        if tokens.kinds[place] == token.LINK:
            links[row].update(range(start, end))
        else:
            face = fold(tokens.texts[row][start:end]).replace("-", "").upper()
            found[row].tags.append(Tag(_REPEATED.sub(r"\1", face), SMILEYS, start, end))
    for row, (text, tags) in enumerate(found):
        in_link = links.get(row, ())
        tags += (tag for tag in _hashtags_and_emoji(text) if tag.start not in in_link)
        tags.sort(key=lambda tag: tag.start)
    return found


def _hashtags_and_emoji(text: str) -> Iterator[Tag]:
    if "#" in text:
        for found in _HASHTAG.finditer(text):
            yield Tag(fold(found[1]), HASHTAGS, *found.span())
    if not text.isascii():
        for found in _EMOJI.finditer(text):
            yield Tag(_EMOJI_STYLE.sub("", found[0]), EMOJI, *found.span())


_SEVERAL = ("skip", "rarest")


@dataclass(frozen=True)
class TagChoice:
    """The tags that become classes: those named, else the `top` commonest of these kinds."""

    tags: Sequence[str]
    kinds: Sequence[str]
    top: int
    min_count: int
    per_class: int  # a larger class is sampled; 0 keeps every row
    several: str  # what becomes of a text with two of the tags

    def __post_init__(self) -> None:
        if unknown := [kind for kind in self.kinds if kind not in KINDS]:
            raise SasiError(f"`kind=` is one of {', '.join(KINDS)}, not {unknown[0]!r}")
        if self.several not in _SEVERAL:
            raise SasiError(f"`several=` is {' or '.join(_SEVERAL)}, not {self.several!r}")


@dataclass
class TagLabels:
    rows: list[Row] = field(default_factory=list)  # with `label` and `place`, in the file's order
    texts: int = 0
    # These count all the texts, also those that were left out.
    counts: Counter[str] = field(default_factory=Counter)
    together: Counter[tuple[str, str]] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    def describe_left_out(self) -> str:
        return "; ".join(f"{n:,} {reason}" for reason, n in self.left_out.most_common()) or "0"

    def dataset(self) -> Data:
        labels, places = ([row[key] for row in self.rows] for key in ("label", "place"))
        return Data(self.rows, labels, self.rows, places, read_tag_labels(labels))


def read_tag_labels(labels: list[str]) -> LabelScheme:
    """A lone tag is the positive class, however common it is."""
    tags = set(labels) - {NONE}
    return read_labels(labels, "classes", min(tags) if len(tags) == 1 else None)


class _Found(NamedTuple):
    row: Row
    text: TaggedText
    tags: dict[str, str]  # each one's kind, by its name
    unlabelled: bool  # in a column of tags, an empty cell is not "none"


def label_by_tags(
    corpus: Corpus, choice: TagChoice, label_column: str | None, random_state: int
) -> TagLabels:
    """Read the texts twice, in a stream: to choose the tags, and to label a sample by them.

    A file whose label column holds tags, since they were taken out before, is labelled by it.
    """
    chosen, kinds = _choose(corpus, choice, label_column)
    labels, random = TagLabels(), Random(random_state)
    samples: dict[str, list[tuple[float, int, Row]]] = defaultdict(list)
    for found in _read(corpus, label_column, first=False):
        labels.texts += 1
        own = [tag for tag, kind in found.tags.items() if kind in kinds]
        wanted = sorted((tag for tag in own if tag in chosen), key=lambda t: (chosen[t], t))
        labels.counts.update(wanted if own or found.unlabelled else [NONE])
        labels.together.update(combinations(wanted, 2))
        if found.unlabelled:
            labels.left_out["with no label"] += 1
        elif own and not wanted:
            labels.left_out["with other tags only"] += 1
        elif len(wanted) > 1 and choice.several == "skip":
            labels.left_out["with several of the tags (see `several=`)"] += 1
        # Every tag of these kinds goes: one that stayed would show that the text is not "none".
        elif not (text := found.text.without(kinds)):
            labels.left_out["with nothing but tags"] += 1
        else:
            label = wanted[0] if wanted else NONE
            row = {"text": text, "label": label} | found.row | {"text": text}
            heapq.heappush(samples[label], (random.random(), labels.texts, row))
            if 0 < choice.per_class < len(samples[label]):
                heapq.heappop(samples[label])
                labels.left_out[f"past {choice.per_class:,} of a class (see `per_class=`)"] += 1

    fewest = 1 if choice.tags else min(choice.min_count, choice.per_class or choice.min_count)
    for label in [label for label, sample in samples.items() if len(sample) < fewest]:
        reason = f"in classes of fewer than {fewest:,} (see `min_count=`)"
        labels.left_out[reason] += len(samples.pop(label))
    kept = sorted((place, row) for sample in samples.values() for _, place, row in sample)
    labels.rows = [row for _, row in kept]
    if len(samples) < 2:
        raise SasiError(
            f"{', '.join(corpus.names)}: two classes are needed, and the texts give "
            f"{', '.join(samples) or 'no class'}. Left out: {labels.describe_left_out()}. "
            "Add texts with other tags or with no tag"
        )
    return labels


def _choose(
    corpus: Corpus, choice: TagChoice, label_column: str | None
) -> tuple[dict[str, int], Collection[str]]:
    """The chosen tags with their counts, and the kinds of tag in use."""
    named = [_named_tag(spelling) for spelling in choice.tags]
    kinds = {tag.kind for tag in named} or set(choice.kinds)
    counts: Counter[str] = Counter()
    kind_of: dict[str, str] = {}
    for found in _read(corpus, label_column, first=True):
        counts.update(tag for tag, kind in found.tags.items() if kind in kinds)
        kind_of |= found.tags
    names = ", ".join(corpus.names)
    commonest = ", ".join(f"{tag} ({n:,})" for tag, n in counts.most_common(5)) or "there are none"
    if absent := [tag.name for tag in named if tag.name not in counts]:
        raise SasiError(f"{names}: no text has {absent[0]}; the commonest such tags: {commonest}")
    if named:
        return {tag.name: counts[tag.name] for tag in named}, kinds
    chosen = {tag: n for tag, n in counts.most_common(choice.top) if n >= choice.min_count}
    if not chosen:
        raise SasiError(
            f"{names}: no tag stands in {choice.min_count:,} texts; the commonest "
            f"{', '.join(choice.kinds)}: {commonest}. Add texts, or lower `min_count=`"
        )
    return chosen, {kind_of[tag] for tag in counts}


def _named_tag(spelling: str) -> Tag:
    """The # may be left out, since a shell takes it for a comment."""
    as_typed, as_hashtag = find_tags([spelling, f"#{spelling.strip()}"])
    if not (tag := as_typed.as_tag() or as_hashtag.as_tag()):
        raise SasiError(f"`tag=` takes one hashtag, smiley or emoji, not {spelling!r}")
    return tag


def _read(corpus: Corpus, label_column: str | None, first: bool) -> Iterator[_Found]:
    columns: dict[str, str | None] = {}
    for chunk in track(corpus.chunks(), "Counting tags" if first else "Labelling"):
        batch = chunk.read()
        if chunk.name not in columns:
            columns[chunk.name] = _column_of_tags(chunk, batch, label_column)
            if columns[chunk.name] and first:
                log.info(f"{chunk.name}: taking the tags from its column {columns[chunk.name]!r}")
        column = columns[chunk.name]
        cells = _cells(batch, column) if column else []
        given = _tags_by_cell(cells)
        for index, text in enumerate(find_tags([row["text"] for row in batch.rows])):
            if not batch.rows[index]["text"]:
                continue
            line, tags = batch.lines[index], text.tags
            if column:
                if cells[index] not in given:
                    raise SasiError(
                        f"{chunk.name}, {chunk.unit} {line}: the label {cells[index]!r} is not "
                        f"one hashtag, smiley or emoji, nor {NONE!r}; correct it or leave it empty"
                    )
                tags = given[cells[index]]
            row = batch.rows[index] | {"place": f"{chunk.name}:{line}"}
            unlabelled = bool(column) and not cells[index]
            yield _Found(row, text, {tag.name: tag.kind for tag in tags}, unlabelled)


def _column_of_tags(chunk: Chunk, batch: Batch, asked: str | None) -> str | None:
    """The column that was asked for, else a label column that mostly holds tags."""
    column = find_column(chunk.headings, [asked] if asked else names_for("label", None))
    if column is None and asked:
        raise no_such_column(chunk.name, chunk.headings, "label", asked)
    if column is None or asked:
        return column
    cells = [cell for cell in _cells(batch, column) if cell and cell.casefold() != NONE]
    given = _tags_by_cell(cells)
    return column if 2 * sum(cell in given for cell in cells) > len(cells) else None


def _cells(batch: Batch, column: str) -> list[str]:
    cells = (record.get(column) for record in batch.records)
    return ["" if is_missing(cell) else str(cell).strip() for cell in cells]


def _tags_by_cell(cells: list[str]) -> dict[str, list[Tag]]:
    """The cells that are one tag, and those that say there is none."""
    distinct = list(set(cells))
    tags = (text.as_tag() for text in find_tags(distinct))
    given = {cell: [tag] for cell, tag in zip(distinct, tags, strict=True) if tag}
    return given | {cell: [] for cell in distinct if cell.casefold() in ("", NONE)}
