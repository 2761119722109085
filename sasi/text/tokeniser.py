"""Cuts texts into tokens with array operations over their characters.

The rule: every character that is not a space starts a token, unless it continues one.
Saved models depend on the result, so any change here is a new model format.
"""

import html
import re
from collections.abc import Sequence
from itertools import chain
from unicodedata import normalize

import numpy as np

from sasi.text import characters as char, tokens as token
from sasi.text.hashing import code_points, hash_spans
from sasi.text.ragged import blocks, offsets_of, spread
from sasi.text.tokens import Tokens

# Texts are cleaned and scanned as one string, with this after each.
SEPARATOR = "\0"

# Each pattern starts with a literal, which lets `re` skip through the rest of the text.
_ENTITY = re.compile(r"&#?[A-Za-z0-9]{2,8};")
_HTML_TAG = re.compile(
    r"""</?(?:a|b|i|u|p|s|em|strong|br|hr|div|span|font|img|ul|ol|li|h[1-6]|blockquote|pre|code
             |table|tbody|tr|td|th|sub|sup|small|big|center|html|head|body|script|style|input)
        (?:\s+[\w:-]+=[^<>\0]{0,2000})?\s?/?>""",  # but not <sigh>, nor "a <b and c> d"
    re.VERBOSE | re.IGNORECASE,
)
_LABEL_TAG = re.compile(r"#(?i:sarcasm|sarcastic|irony|ironic|not)\b *")
_INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"


def clean(texts: Sequence[str], keep_label_tags: bool = False) -> str:
    """The texts without HTML and label hashtags, each followed by the separator."""
    joined = SEPARATOR.join([normalize("NFC", text).replace(SEPARATOR, " ") for text in texts])
    joined = _HTML_TAG.sub(" ", joined + SEPARATOR)
    joined = _ENTITY.sub(lambda entity: html.unescape(entity[0]), joined)
    for character in _INVISIBLE:
        joined = joined.replace(character, "")
    joined = joined.replace("…", "...")
    return joined if keep_label_tags else _LABEL_TAG.sub("", joined)


_BLOCK_CHARACTERS = 250_000  # so that the working arrays stay in the processor's cache
_JOINER = 0x200D

# Tokens that no rule about neighbouring characters can find. Links come last and so win.
# Each pattern starts with a literal, which lets `re` skip through the rest of the text.
_LINK_END = r"""[^\s\0<>"]*[^\s\0<>".,;:!?)'’”]"""
_AFTER_EYES = r"""
    (?<![\d:;=].)                # not "10:("
    ['-]?                        # a tear or a nose
    (?:\)+|\(+|[DPpOo/\\|\]\[*])  # a mouth
    (?![\w/])                    # not ":Done" or "://"
"""
_SPANS = (
    *((token.SMILEY, re.compile(eyes + _AFTER_EYES, re.VERBOSE)) for eyes in ":;="),
    (token.SMILEY, re.compile(r"</?3+(?!\w)")),
    (token.LINK, re.compile(rf"www\.(?<![\w/]....){_LINK_END}")),
    (token.LINK, re.compile(rf"https?://{_LINK_END}")),
)


def tokenise(texts: Sequence[str], keep_label_tags: bool = False) -> Tokens:
    if not len(texts):
        return _tokenise_block("")
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    return Tokens.join(
        [
            _tokenise_block(clean(texts[start:stop], keep_label_tags))
            for start, stop in blocks(offsets, _BLOCK_CHARACTERS, len(texts))
        ]
    )


def _tokenise_block(cleaned: str) -> Tokens:
    # A separator at both ends gives every real character two neighbours.
    joined = SEPARATOR + cleaned
    codes = code_points(joined)
    described = char.describe(codes)
    folded = described & char.FOLDED
    classes = (described >> char.CLASS_SHIFT).astype(np.uint8)
    separators = (codes == 0).nonzero()[0]

    continues, kind_at = _continuations(folded, classes)
    shown = classes != char.SPACE
    in_stream = np.ones(len(codes), bool)
    for kind, pattern in _SPANS:
        spans = np.fromiter(chain.from_iterable(map(re.Match.span, pattern.finditer(joined))), int)
        if len(spans):
            first, past = spans[::2], spans[1::2]
            rest = spread(first + 1, past - first - 1)
            continues[first], continues[past], continues[rest] = False, False, True
            kind_at[first] = kind
            if kind == token.LINK:
                in_stream[rest] = False

    starts = (shown & ~continues).nonzero()[0]
    ends = (shown[:-1] & ~continues[1:]).nonzero()[0] + 1
    kinds = kind_at.take(starts)
    offsets = starts.searchsorted(separators)
    text_starts = (separators[:-1] + 1).repeat(offsets[1:] - offsets[:-1])
    characters, character_offsets = _stream(described, shown, in_stream, separators, starts, kinds)
    return Tokens(
        texts=cleaned.split(SEPARATOR)[:-1],
        offsets=offsets,
        words=_words(folded, starts, ends, kinds),
        kinds=kinds,
        cases=_cases(described, starts, ends),
        starts=(starts - text_starts).astype(np.int32),
        ends=(ends - text_starts).astype(np.int32),
        characters=characters,
        character_offsets=character_offsets,
    )


def _continuations(folded: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which characters continue a token, and the kind of token that each would start."""
    mark = classes == char.MARK
    continues = np.zeros(len(classes), bool)
    if mark.any():
        # A mark takes the class of what it stands on: ि in a word, a skin tone on 👍.
        marks = mark.nonzero()[0]
        bases = np.maximum.accumulate(np.where(mark[marks - 1], 0, marks - 1))
        classes = classes.copy()
        classes[marks] = np.where(classes[bases] == char.SPACE, char.ALONE, classes[bases])
        continues[marks] = classes[marks - 1] != char.SPACE
        joined = marks[folded[marks] == _JOINER] + 1  # 👨‍👩‍👧
        continues[joined] |= (classes[joined] == char.ALONE) & (classes[joined - 1] == char.ALONE)
    if (halves := ((classes == char.FLAG) & ~mark).nonzero()[0]).size:  # 🇳🇿🇫🇷 is two pairs
        run_starts = np.maximum.accumulate(np.where(np.diff(halves, prepend=-1) > 1, halves, 0))
        continues[halves] = (halves - run_starts) % 2

    in_word = (classes == char.LETTER) | (classes == char.DIGIT)
    continues[1:] |= in_word[1:] & in_word[:-1]

    at = ((classes == char.PUNCTUATION) & ~mark).nonzero()[0]
    here, previous = folded.take(at), folded.take(at - 1)
    before, after = classes.take(at - 1), classes.take(at + 1)
    after_word = in_word.take(at - 1)
    inside = (here == ord("'")) & after_word & (after == char.LETTER)  # don't, 90's
    inside |= _among(here, ".,:") & (before == char.DIGIT) & (after == char.DIGIT)  # 3.5, 1,000
    repeated = (here == previous) | (_among(here, "!?") & _among(previous, "!?"))  # ..., ?!
    user = (here == ord("@")) & ~after_word & in_word.take(at + 1)
    hashtag = (here == ord("#")) & (after == char.LETTER)  # but not "#1"
    prefix = user | hashtag
    continues[at] = (inside | repeated) & ~prefix
    continues[at[inside | prefix] + 1] = True

    kind_at = np.zeros(len(classes), np.uint8)
    kind_at[at] = np.where(user, token.USER, np.where(hashtag, token.HASHTAG, token.PUNCTUATION))
    return continues, kind_at


def _among(codes: np.ndarray, characters: str) -> np.ndarray:
    found = codes == ord(characters[0])
    for character in characters[1:]:
        found |= codes == ord(character)
    return found


def _words(
    folded: np.ndarray, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    capped = np.minimum(ends, starts + token.LONGEST_PUNCTUATION)
    words = hash_spans(
        folded,
        starts + (kinds == token.HASHTAG),
        np.where(kinds == token.PUNCTUATION, capped, ends),
    )
    anonymous = ((kinds == token.LINK) | (kinds == token.USER)).nonzero()[0]
    words[anonymous] = token.TAG_IDS.take(kinds[anonymous])
    return words


def _cases(described: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    first = described.take(starts) & char.CAPITAL
    rest = first & described.take(starts + 1) & described.take(ends - 1)
    return (first != 0).view(np.uint8) + ((rest != 0) & (ends - starts > 1))


def _stream(
    described: np.ndarray,
    shown: np.ndarray,
    in_stream: np.ndarray,
    separators: np.ndarray,
    starts: np.ndarray,
    kinds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The characters that n-grams see: spaces squeezed, and one sign for a whole link."""
    stream = described & (char.FOLDED | char.CAPITAL)
    stream[starts[kinds == token.LINK]] = ord("🔗")
    in_stream[1:] &= shown[1:] | shown[:-1]
    in_stream[separators] = False
    dropped = (~in_stream).nonzero()[0]
    bounds = separators - dropped.searchsorted(separators)
    stream = stream.compress(in_stream)
    # Each text opens with a space, and closes with one unless it has its own.
    unclosed = bounds[1:][shown.take(separators[1:] - 1)]
    spaces = np.sort(np.concatenate([bounds[:-1], unclosed]))
    added = offsets_of(1 + shown.take(separators[1:] - 1))
    return np.insert(stream, spaces, ord(" ")), bounds + added
