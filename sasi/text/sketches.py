"""A locality-sensitive hash: 88 bytes a text, from which its near copies can be told.

Its words cannot be read back, but whoever can guess a text, or a part of it, can test the guess.
Saved models hold sketches, so any change here is a new model format.
"""

from functools import cache

import numpy as np
import regex

from sasi.text.characters import FOLDED, as_text
from sasi.text.hashing import MULTIPLIER, hash_spans, mix, word_ids
from sasi.text.ragged import blocks, lengths_of, offsets_of, row_counts, spread
from sasi.text.tokens import Tokens

BITS = 256
KEYS = 5  # the first words, the last words, and three MinHashes
STEMS = ((0, 1), (0, 2), (0, 3), (0, 4), (1, 0), (2, 0))  # words left off the start and the end
FIELDS = np.dtype(
    [
        ("core", "<u8"),  # the letters, without mentions, links and hashtags at either end
        ("alias", "<u8"),  # the core of the text that this one may have been before its hashtags
        ("pairs", "<u8", BITS // 64),  # each pair of neighbouring words flips one bit
        ("keys", "<u4", KEYS),  # near copies share at least one, which is how they are found
        ("stems", "<u2", len(STEMS)),  # the low bits of the cores that these shorter texts have
        ("count", "<u2"),  # of words, or of characters in a script without spaces
        ("size", "<u2"),  # in words, whatever the script
        ("opening", "<u2"),  # the first words
        ("cut", "u1"),  # ends in an ellipsis
        ("denials", "u1"),
    ]
)
WIDTH = FIELDS.itemsize // 8

_OTHER, _APOSTROPHE, _LETTER, _UNSPACED = range(4)
_KINDS = {
    _APOSTROPHE: "'",
    _LETTER: r"[[\p{L}\p{Nd}\p{M}_]--[\ufe00-\ufe0f\u20e3\u2139]]+",  # but no part of an emoji
    _UNSPACED: r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]+",
}
_RETWEET, _VIA = word_ids(["rt", "via"])
_DENIALS = word_ids(
    ["not", "no", "never", "dont", "doesnt", "didnt", "isnt", "wasnt", "wont", "wouldnt", "cant"]
    + ["cannot", "nunca", "não", "non", "pas", "nicht", "niet", "не", "لا", "不", "没"]
)
_FEWEST_BESIDE_TAGS = 3  # words; in "I love #Mondays" the hashtag is the message
_END_WORDS = 4
_OPENING_WORDS = 7
_BLOCK_CHARACTERS = 100_000  # so that the working arrays stay in the processor's cache


def sketch(tokens: Tokens) -> np.ndarray:
    """One row a text, which depends on that text alone."""
    sketches = np.zeros(len(tokens), FIELDS)
    offsets = tokens.character_offsets
    for start, stop in blocks(offsets, _BLOCK_CHARACTERS, len(tokens)):
        codes = tokens.characters[offsets[start] : offsets[stop]] & FOLDED
        _sketch_block(sketches[start:stop], codes, offsets[start : stop + 1] - offsets[start])
    if len(wordless := (sketches["count"] == 0).nonzero()[0]):
        sketches["core"][wordless] = tokens.take(wordless).fingerprints()
        sketches["alias"][wordless] = sketches["core"][wordless]
    return sketches.view("<u8").reshape(-1, WIDTH)


@cache
def _kind_of_character() -> np.ndarray:
    kinds = np.zeros(0x32400, np.uint8)  # no letter comes later
    characters = as_text(np.arange(len(kinds)))
    for kind, pattern in _KINDS.items():
        for run in regex.finditer(pattern, characters, regex.VERSION1):
            kinds[run.start() : run.end()] = kind
    kinds[-1] = _OTHER
    return kinds


class _Words:
    """A block's words, without mentions and smileys. "don't" is "dont"; 好吃 is two words."""

    def __init__(self, codes: np.ndarray, bounds: np.ndarray) -> None:
        kinds = _kind_of_character().take(codes, mode="clip")
        kept = kinds != _APOSTROPHE
        bounds = offsets_of(lengths_of(bounds) - row_counts(~kept, bounds))
        codes, kinds = codes[kept], kinds[kept]
        # Every text has a space at both ends, so no word touches an end of these arrays.
        apart = (kinds[1:] != _LETTER) | (kinds[:-1] != _LETTER)
        starts = (apart & (kinds[1:] != _OTHER)).nonzero()[0] + 1
        ends = (apart & (kinds[:-1] != _OTHER)).nonzero()[0] + 1
        ids, lengths = hash_spans(codes, starts, ends), ends - starts
        sign, before_sign = codes.take(starts - 1), codes.take(starts - 2)
        unspaced = kinds.take(starts) == _UNSPACED
        mention = (sign == ord("@")) & (kinds.take(starts - 2) != _LETTER) & ~unspaced
        dropped = mention | (ids == _RETWEET)
        dropped[:-1] |= (ids[:-1] == _VIA) & mention[1:] & (starts[1:] - ends[:-1] == 2)
        eyes = np.where(sign == ord("-"), before_sign, sign)
        letter = codes.take(starts) > ord("9")
        dropped |= (lengths == 1) & letter & ~unspaced & ((eyes == ord(":")) | (eyes == ord(";")))
        dropped |= (lengths == 1) & (sign == ord("<")) & (codes.take(starts) == ord("3"))
        # A hashtag in a script without spaces runs on over its characters.
        first = np.arange(len(starts))
        first[1:][starts[1:] == ends[:-1]] = 0
        tags = ((sign == ord("#")) & letter).take(np.maximum.accumulate(first))

        kept = ~dropped
        starts, ends, lengths = starts[kept], ends[kept], lengths[kept]
        self.ids, self.tags, self.unspaced = ids[kept], tags[kept], unspaced[kept]
        self.tag_starts = (self.tags & (sign[kept] == ord("#"))).nonzero()[0]
        self.offsets = starts.searchsorted(bounds)
        self.letters = codes.take(spread(starts, lengths))
        self.letter_offsets = offsets_of(lengths)
        dots = (codes == ord(".")).nonzero()[0]
        ellipses = dots[:-2][dots[2:] - dots[:-2] == 2]
        last_ends = np.append(0, ends).take(self.offsets[1:])
        self.cut = ellipses.searchsorted(last_ends) < ellipses.searchsorted(bounds[1:])


def _sketch_block(out: np.ndarray, codes: np.ndarray, bounds: np.ndarray) -> None:
    words = _Words(codes, bounds)
    starts, ends = words.offsets[:-1], words.offsets[1:]
    plain = (~words.tags).nonzero()[0]
    among = plain.searchsorted(words.offsets)
    enough = lengths_of(among) >= _FEWEST_BESIDE_TAGS
    first, past = starts.copy(), ends.copy()
    first[enough], past[enough] = plain[among[:-1][enough]], plain[among[1:][enough] - 1] + 1
    last_tag = np.append(-1, words.tag_starts).take(words.tag_starts.searchsorted(ends))
    alias_end = np.where(~enough & (last_tag > starts), last_tag, ends)

    at = words.letter_offsets
    opening_end = np.minimum(first + _OPENING_WORDS, past)
    out["core"], out["alias"], out["opening"] = hash_spans(
        words.letters, at[[first, starts, first]], at[[past, alias_end, opening_end]]
    )
    off_start, off_end = np.array(STEMS).T
    stem_starts = np.minimum(first[:, None] + off_start, past[:, None])
    stem_ends = np.maximum(past[:, None] - off_end, stem_starts)
    out["stems"] = hash_spans(words.letters, at[stem_starts], at[stem_ends])
    out["cut"] = words.cut & (lengths_of(among) > 0)

    counts = past - first
    body, offsets = spread(first, counts), offsets_of(counts)
    ids = words.ids.take(body)
    out["count"] = counts.clip(max=0xFFFF)
    unspaced = row_counts(words.unspaced.take(body), offsets)  # five of these are three words
    out["size"] = (counts - (unspaced + 1) * 2 // 5).clip(max=0xFFFF)
    out["denials"] = row_counts(np.isin(ids, _DENIALS), offsets)
    out["pairs"], out["keys"] = _pairs_and_keys(ids, offsets)


def _pairs_and_keys(ids: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    texts = len(offsets) - 1
    edged = np.insert(ids, offsets, 1)  # an edge before, between and after the texts
    edges = offsets + np.arange(texts + 1)
    pairs = mix(edged[:-1] * MULTIPLIER + mix(edged[1:]))
    places = (np.arange(texts) * BITS).repeat(lengths_of(edges)) + (pairs % BITS).view(np.int64)
    odd = np.bincount(places, minlength=texts * BITS).astype(np.uint8) & 1

    starts, ends = offsets[:-1], offsets[1:]
    head = hash_spans(ids, starts, np.minimum(starts + _END_WORDS, ends))
    tail = hash_spans(ids, np.maximum(ends - _END_WORDS, starts), ends)
    keys = [head, tail]
    triples = pairs * MULTIPLIER + np.roll(pairs, -1)
    while len(keys) < KEYS:  # MinHash: the least triple of words, in several orders
        triples = mix(triples + MULTIPLIER)
        triples[edges[1:] - 1] = 2**64 - 1  # these reach into the next text
        keys.append(np.minimum.reduceat(triples, edges[:-1]))
    return np.packbits(odd).view("<u8").reshape(texts, -1), np.stack(keys, axis=1)
