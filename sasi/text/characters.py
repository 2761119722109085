"""What the tokeniser knows of a character: its folded form, its case and its class."""

import unicodedata

import numpy as np
import regex

from sasi.text.hashing import code_points

# One 32-bit description a character: folded code point, a capital flag, then the class.
FOLDED = (1 << 21) - 1
CAPITAL = 1 << 21
CLASS_SHIFT = 24
SPACE, LETTER, DIGIT, ALONE, MARK, FLAG, PUNCTUATION = range(1, 8)

_CLASSES = regex.compile(
    r"""
      ([\s\p{Cc}\u200b])                            # SPACE
    | ((?![\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])[\p{L}_])  # LETTER
    | (\p{Nd})                                      # DIGIT
    | ((?![\p{Emoji_Modifier}\p{Regional_Indicator}])[\p{L}\p{So}\p{Extended_Pictographic}])
                                                    # ALONE: 好 in a script without spaces, 🙄
    | ([\p{M}\p{Cf}\p{Emoji_Modifier}])             # MARK: a vowel sign, a joiner, a skin tone
    | (\p{Regional_Indicator})                      # FLAG: half of 🇳🇿
    | (.)                                           # PUNCTUATION
    """,
    regex.VERBOSE | regex.DOTALL,
)
_STRAIGHTENED = {
    **dict.fromkeys("‘’‚‛`´ʼ′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑‒–—―", "-"),
    "؟": "?",
}

# Filled as characters are met: describing all of Unicode would take seconds.
_descriptions = np.zeros(0x110000, np.uint32)


def _describe(character: str) -> int:
    plain = _STRAIGHTENED.get(character) or unicodedata.normalize("NFKC", character)
    if len(plain) != 1:
        plain = character
    found = _CLASSES.match(plain)
    kind = found.lastindex if found and found.lastindex else PUNCTUATION
    folded = " " if kind == SPACE else plain.upper().lower() if plain == "ς" else plain.lower()[0]
    return ord(folded) | CAPITAL * plain.isupper() | kind << CLASS_SHIFT


def describe(codes: np.ndarray) -> np.ndarray:
    """The description of each code point."""
    described = _descriptions.take(codes, mode="wrap")  # the fastest mode
    if np.count_nonzero(described) == len(described):
        return described
    for code in np.unique(codes[described == 0]).tolist():
        _descriptions[code] = _describe(chr(code))
    return _descriptions.take(codes)


def as_text(codes: np.ndarray) -> str:
    return (codes & FOLDED).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def fold(text: str) -> str:
    """The text in lower case with straight quotes, character for character."""
    return as_text(describe(code_points(text)))
