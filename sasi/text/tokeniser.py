"""Cuts texts into tokens with array operations over their characters.

The rule: every character that is not a space starts a token, unless it continues one.
Saved models depend on the result, so any change here is a new model format.
"""

import html
import re
from collections.abc import Sequence
from functools import partial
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
_RESPELLED = {**dict.fromkeys("\u00ad\u200e\u200f\u2060\ufeff", ""), "…": "..."}


def clean(texts: Sequence[str], keep_label_tags: bool = False) -> str:
    """The texts without HTML and label hashtags, each followed by the separator."""
    joined = SEPARATOR.join(map(partial(normalize, "NFC"), texts))
    if joined.count(SEPARATOR) >= len(texts) > 0:
        return clean([text.replace(SEPARATOR, " ") for text in texts], keep_label_tags)
    joined = _HTML_TAG.sub(" ", joined + SEPARATOR)
    joined = _ENTITY.sub(lambda entity: html.unescape(entity[0]), joined)
    for character, plain in _RESPELLED.items():
        if character in joined:  # far faster than a replacement that finds nothing
            joined = joined.replace(character, plain)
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
    if len(texts) == 1:
        return _tokenise_block(clean(texts, keep_label_tags))
    offsets = offsets_of(np.fromiter(map(len, texts), np.int64, len(texts)))
    return Tokens.join(
        [
            _tokenise_block(clean(texts[start:stop], keep_label_tags))
            for start, stop in blocks(offsets, _BLOCK_CHARACTERS, len(texts))
        ]
    )


def _tokenise_block(cleaned: str) -> Tokens:
    # A separator before each text and a space after it give every character two neighbours.
    texts = cleaned.split(SEPARATOR)
    joined = SEPARATOR + f" {SEPARATOR}".join(texts)
    codes = code_points(joined)
    described = char.describe(codes)
    folded = described & char.FOLDED
    classes = (described >> char.CLASS_SHIFT).astype(np.uint8)
    separators = (codes == 0).nonzero()[0]

    continues, kind_at = _continuations(folded, classes)
    shown = classes != char.SPACE
    # The characters that n-grams see: spaces squeezed, and one sign for a whole link.
    stream = described & (char.FOLDED | char.CAPITAL)
    in_stream = shown.copy()
    in_stream[1:] |= shown[:-1]
    in_stream[separators[:-1]] = True
    for kind, pattern in _SPANS:
        if found := pattern.search(joined):
            matches = pattern.finditer(joined, found.start())
            spans = np.fromiter(chain.from_iterable(map(re.Match.span, matches)), int)
            first, past = spans[::2], spans[1::2]
            rest = spread(first + 1, past - first - 1)
            continues[first], continues[past], continues[rest] = False, False, True
            kind_at[first] = kind
            if kind == token.LINK:
                in_stream[rest] = False
                stream[first] = ord("🔗")

    opens = ~continues
    starts = (shown & opens).nonzero()[0]
    ends = (shown[:-1] & opens[1:]).nonzero()[0] + 1
    kinds = kind_at.take(starts)
    offsets = starts.searchsorted(separators)
    text_starts = (separators[:-1] + 1).repeat(offsets[1:] - offsets[:-1])
    return Tokens(
        texts=texts[:-1],
        offsets=offsets,
        words=_words(folded, starts, ends, kinds),
        kinds=kinds,
        cases=_cases(stream >= char.CAPITAL, starts, ends),
        starts=(starts - text_starts).astype(np.int32),
        ends=(ends - text_starts).astype(np.int32),
        characters=stream[in_stream],
        character_offsets=separators - (~in_stream).nonzero()[0].searchsorted(separators),
    )


# What a punctuation mark does, by its sign and by the classes before and after it.
_OTHER, _APOSTROPHE, _POINT, _BANG, _AT, _HASH = range(6)
_SIGNS = np.zeros(128, np.intp)  # by code point; the last stands for all higher ones
_SIGNS[code_points("'.,:!?@#")] = _APOSTROPHE, *[_POINT] * 3, _BANG, _BANG, _AT, _HASH
_NEIGHBOURS = np.array([[-1], [0], [1]])


def _punctuation_rules() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kind of token that a mark would start, and whether it joins before and after."""
    sign, before, after = np.indices((_HASH + 1, char.PUNCTUATION + 1, char.PUNCTUATION + 1))
    after_word, before_word = (np.isin(side, [char.LETTER, char.DIGIT]) for side in (before, after))
    inside = (sign == _APOSTROPHE) & after_word & (after == char.LETTER)  # don't, 90's
    inside |= (sign == _POINT) & (before == char.DIGIT) & (after == char.DIGIT)  # 3.5, 1,000
    user = (sign == _AT) & ~after_word & before_word
    hashtag = (sign == _HASH) & (after == char.LETTER)  # but not "#1"
    kind = np.select([user, hashtag], [token.USER, token.HASHTAG], token.PUNCTUATION)
    return kind.astype(np.uint8), inside, inside | user | hashtag


_STARTED, _INSIDE, _JOINS_AFTER = _punctuation_rules()


def _continuations(folded: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which characters continue a token, and the kind of token that each would start."""
    own_classes = classes
    continues = np.zeros(len(classes), bool)
    if len(marks := (classes == char.MARK).nonzero()[0]):
        # A mark takes the class of what it stands on: ि in a word, a skin tone on 👍.
        bases = np.maximum.accumulate(np.where(classes[marks - 1] == char.MARK, 0, marks - 1))
        classes = classes.copy()
        classes[marks] = np.where(classes[bases] == char.SPACE, char.ALONE, classes[bases])
        continues[marks] = classes[marks - 1] != char.SPACE
        joined = marks[folded[marks] == _JOINER] + 1  # 👨‍👩‍👧
        continues[joined] |= (classes[joined] == char.ALONE) & (classes[joined - 1] == char.ALONE)
    if (halves := (own_classes == char.FLAG).nonzero()[0]).size:  # 🇳🇿🇫🇷 is two pairs
        run_starts = np.maximum.accumulate(np.where(np.diff(halves, prepend=-1) > 1, halves, 0))
        continues[halves] = (halves - run_starts) % 2

    in_word = (classes == char.LETTER) | (classes == char.DIGIT)
    continues[1:] |= in_word[1:] & in_word[:-1]

    kind_at = np.zeros(len(classes), np.uint8)
    at = (own_classes == char.PUNCTUATION).nonzero()[0]
    around = at + _NEIGHBOURS
    previous, here = folded.take(around[:2])
    before, _, after = classes.take(around)
    sign, sign_before = _SIGNS.take(here, mode="clip"), _SIGNS.take(previous, mode="clip")
    rule = np.ravel_multi_index((sign, before, after), _STARTED.shape)
    kind_at[at], joins_after = _STARTED.take(rule), _JOINS_AFTER.take(rule)
    repeated = (here == previous) | ((sign == _BANG) & (sign_before == _BANG))  # ..., ?!
    continues[at] = _INSIDE.take(rule) | (repeated & ~joins_after)
    continues[around[2]] |= joins_after
    return continues, kind_at


# By kind of token: the characters left out of its id at the start, and the most that count.
_KINDS = np.arange(len(token.TAGS))
_SKIPPED = (_KINDS == token.HASHTAG).astype(np.intp)
_COUNTED = np.where(_KINDS == token.PUNCTUATION, token.LONGEST_PUNCTUATION, 1 << 40)
_ANONYMOUS = np.isin(_KINDS, [token.LINK, token.USER])


def _words(
    folded: np.ndarray, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray
) -> np.ndarray:
    kinds = kinds.astype(np.intp)
    capped = np.minimum(ends, starts + _COUNTED.take(kinds))
    words = hash_spans(folded, starts + _SKIPPED.take(kinds), capped)
    if len(anonymous := _ANONYMOUS.take(kinds).nonzero()[0]):
        words[anonymous] = token.TAG_IDS.take(kinds[anonymous])
    return words


def _cases(is_capital: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    first, lasts = is_capital.take(starts), ends - 1
    rest = first & is_capital[1:].take(starts) & is_capital.take(lasts) & (lasts > starts)
    return first.view(np.uint8) + rest.view(np.uint8)
