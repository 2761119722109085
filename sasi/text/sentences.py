"""Cuts a text into sentences.

sentencex proposes the cuts, from a stand-in of the text that has the same length and nothing that
misleads it. The sentences are slices of the text itself, so no character can be lost.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from locale import locale_alias

from sentencex import segment

from sasi.errors import SasiError

# sentencex takes quadratic time outside ASCII, so it sees a window at a time.
_WINDOW, _MARGIN = 2000, 200

# It refuses half of a surrogate pair, which truncated tweets do hold, and panics on wide spaces.
_SURROGATE = re.compile("[\ud800-\udfff]")
_WIDE_SPACE = re.compile("[\x85\xa0\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u3000]")
_LINE_BREAK_TAG = re.compile(r"<(?:br ?/?|/p)>", re.IGNORECASE)

# It never cuts between brackets or quotes. That suits a short aside, but not what stands between
# two smileys or two inch marks, so the stand-in keeps these signs only around short asides.
_ASIDE_OR_SIGN = re.compile(
    r"""[()"“”](?:
          (?<=\() (?<![:;=].) (?<![:;=][-'].) [^()]{0,160}+ (?<![:;=]) (?<![:;=]-) \)
        | (?<=["“]) (?<![a-zA-Z0-9.!?].) (?=\S) [^"“”]{0,160}+ ["”]
    )?""",
    re.VERBOSE,
)
# Nor does it cut within an item of a list, so the stand-in has no bullets or numbers either.
_BULLET = r"[ \t]*+(?:[-*•]|\(?\d\d?[.)]\)?)[ \t]"
_ITEM = re.compile(r"\n" + _BULLET)

_EMOJI = "\u2600-\u27bf\u2b50\u2b55\U0001f000-\U0001faff\ufe0f\u200d\U000e0020-\U000e007f"
_SMILEY = r"[:;=]['-]?(?:[()]++|[DPp/\\|\]\[](?![\w/]))"
_MARKER = rf"""(?:
      [{_EMOJI}] | {_SMILEY} | </?3(?!\w) | \^_*\^ | -_+- | [xX]D\b | \([!?]\)
    | [(\[<]?/(?i:s|sarc|sarcasm|j|jk)\b[)\]>]?[.!]*
    | [(\[*](?i:not|sarcasm|sigh|eye[ ]?roll)[.!]*[)\]*]
    | (?i:not)(?:[.!]++|[ ]*+$)
    | (?:\#[^\W\d]\w*+ | https?://\S++ | (?i:lol|lmao|smh|jk|(?:ha){{2,}}+)\b)(?![ ]*+[a-z,'])[.!]*
)"""
# What belongs to the sentence before a cut: closing signs, and markers that open no new line.
_TRAILING = re.compile(
    rf"""(?:(?<=\S)[)"”.!?]++(?!\w))?
         (?:[^\S\n]*+{_MARKER})*+
         (?:\s*+(?:{_MARKER}[^\S\n]*+)++$)?""",
    re.VERBOSE | re.MULTILINE,
)
# Ends that sentencex passes over. One class of characters first lets `re` skip through the text.
_OTHER_END = re.compile(
    rf"""[!…)\n:;=\u2600-\U0001faff](?:
          (?<=[!?]!) (?=[ ]+[a-z])                      # wow!!! it broke
        | (?<=…) (?=[ ]+[A-Z][a-z])
        | (?<=[a-z]{{3}}\.\)) (?<!etc..) (?=[ ]+[A-Z])     # (It broke.) Then
        | (?<=\n) (?={_BULLET})
        | (?P<face> (?<=[:;=])['-]?(?:[()]{{1,9}}|[DP]) | (?<=[{_EMOJI}])) (?=\ufe0f?[ ]+[A-Z])
    )""",
    re.VERBOSE,
)
# Most cuts are like this, with no marker after them, and need no further look.
_PLAIN_CUT = re.compile(
    r"(?:(?<=[a-z][.!?] )|(?<=[a-z][.!?]  ))(?!(?i:not|lol|lma|hah|smh))[A-IK-W]"
)
_WORDS_BEFORE_FACE = 3  # "I ❤ New York" goes on
_NUMBERING = re.compile(r"(?:\A\s*+|[:\n] *+)\(?\d\d?[.)]\Z")
_MEASURE = re.compile(
    r"\b(?i:lbs?|oz|ft|sq|qts?|gal|pkg|pcs|tb?sp|mins?|hrs?|yrs?|mos?|wks?|approx|esp|incl|etc)\.\Z"
)
_WORD = re.compile(r"\w")


@cache
def language_code(language: str) -> str:
    """`pt` for `pt-BR`. sentencex would take any code that it does not know for English."""
    code = re.split("[-_]", language.lower())[0]
    if code not in {name.partition("_")[0] for name in locale_alias.values() if "_" in name}:
        raise SasiError(
            f"{language!r} is no language code that sasi knows; give `language=` a code such as "
            "en, de or zh. The rules of en serve for any language that has none of its own"
        )
    return code


def split_sentences(text: str, language: str = "en") -> list[str]:
    """The text's sentences, without the space around them."""
    plain = text = _LINE_BREAK_TAG.sub("\n\n", text)
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
        plain = _WIDE_SPACE.sub(" ", text)
    cuts = _cuts(plain, language_code(language))
    return [part for start, end in pairwise(cuts) if (part := text[start:end].strip())]


def _cuts(text: str, language: str) -> list[int]:
    """From 0 to the text's length."""
    stand_in = _ITEM.sub(lambda item: "\n".ljust(len(item[0])), "\n" + text)[1:]
    stand_in = _ASIDE_OR_SIGN.sub(lambda found: found[0] if found[0][1:] else " ", stand_in)
    proposed = dict.fromkeys(_library_cuts(stand_in, language), False)  # True at an emoji or smiley
    for found in _OTHER_END.finditer(text):
        face = found["face"] is not None
        proposed.setdefault(found.start() if face else found.end(), face)

    cuts, reached = [0], 0
    for cut in sorted(proposed):
        if cut <= reached:
            continue
        if _PLAIN_CUT.match(text, cut):
            cuts.append(reached := cut)
            continue
        # A space in the stand-in may be the sign that opens the next sentence.
        start, end = reached, reached + len(stand_in[reached:cut].rstrip())
        if start == end:
            reached = cut
            continue
        piece, trailing = text[start:end], _TRAILING.match(text, end)
        reached = trailing.end() if trailing else end
        if not _WORD.search(piece):
            if len(cuts) > 1 and cuts[-1] == start and "\n" not in piece:
                cuts[-1] = reached
        elif not _goes_on(piece, text[end : end + 4].lstrip(" ")[:1], proposed[cut]):
            cuts.append(reached)
    if len(cuts) > 1 and not _WORD.search(text, cuts[-1]):
        cuts.pop()
    return [*cuts, len(text)]


def _goes_on(piece: str, following: str, at_face: bool) -> bool:
    if at_face:
        return len(piece.split(maxsplit=_WORDS_BEFORE_FACE)) < _WORDS_BEFORE_FACE
    if piece[-2:-1].isdigit():
        return bool(_NUMBERING.search(piece))
    return not (following.isupper() or following.isspace()) and bool(_MEASURE.search(piece[-8:]))


def _library_cuts(text: str, language: str) -> Iterator[int]:
    start = 0
    while True:
        window = text[start : start + _WINDOW]
        cuts = list(accumulate(map(len, segment(language, window)), initial=start))[1:-1]
        if start + _WINDOW >= len(text):
            yield from cuts
            return
        sure = start + _WINDOW - _MARGIN
        cuts = [cut for cut in cuts if cut < sure]
        yield from cuts
        start = cuts[-1] if cuts and cuts[-1] > start + _MARGIN else sure
