"""Bytes to lines of text, in a stream."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from sasi.errors import SasiError
from sasi.files.rows import MAX_TEXT_CHARACTERS
from sasi.progress import log

BLOCK_BYTES = 1 << 19
# Room for the longest text in JSON escapes, at twelve characters an emoji.
MAX_LINE_CHARACTERS = 13 * MAX_TEXT_CHARACTERS

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MAX_CHAOS = 0.5  # Chinese or Russian text read as Windows-1252 is messier than this
# Ends between two characters in each of the encodings.
_WHOLE_CHARACTERS = re.compile(rb"(?:..)*.[\0\n\r ,]", re.DOTALL)


def decode(stream: IO[bytes], name: str) -> Iterator[str]:
    """The stream's text, in pieces. The first block that is not ASCII settles the encoding."""
    decoder, line = None, 1
    following = stream.read(BLOCK_BYTES)
    while block := following:
        following = stream.read(BLOCK_BYTES)
        if decoder is None and not block.isascii():
            decoder = codecs.getincrementaldecoder(_encoding(block, following, name))()
        try:
            piece = decoder.decode(block, not following) if decoder else block.decode("ascii")
        except UnicodeError as error:
            line += block.count(b"\n", 0, getattr(error, "start", 0))
            raise SasiError(
                f"{name}, line {line}: the encoding changes or is damaged here; save it as UTF-8"
            ) from None
        if piece.count("\0") * 10 > len(piece):
            raise _not_text(name)
        line += piece.count("\n")
        yield piece


def _encoding(block: bytes, following: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    sample = block
    if following:
        whole = _WHOLE_CHARACTERS.match(block + following[:65536])
        sample = whole[0] if whole and whole.end() >= len(block) else block + following
    # No threshold: UTF-8 that is all emoji looks like noise, and is still UTF-8.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    match = min(matches, key=lambda found: _ENCODINGS.index(found.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos > _MAX_CHAOS):
        raise _not_text(name)
    if match.encoding == "cp1252":
        log.info(f"{name} is not UTF-8; reading it as Windows-1252")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _not_text(name: str) -> SasiError:
    return SasiError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, this leaves U+2028 and its kin alone."""
    return io.StringIO(text, newline="").readlines()


def line_blocks(pieces: Iterable[str], name: str) -> Iterator[list[str]]:
    """Whole lines, about a piece's worth at a time."""
    unfinished: list[str] = []
    count = 0
    for piece in pieces:
        # A "\r" at the very end may be half of "\r\n".
        end = max(piece.rfind("\n"), piece.rfind("\r", 0, -1)) + 1
        if end:
            lines = split_lines("".join([*unfinished, piece[:end]]))
            unfinished = []
            count += len(lines)
            yield lines
        unfinished.append(piece[end:])
        if sum(map(len, unfinished)) > MAX_LINE_CHARACTERS:
            raise SasiError(
                f"{name}, line {count + 1}: the line is too long; the limit for one text is "
                f"{MAX_TEXT_CHARACTERS:,} characters, so split it into shorter texts"
            )
    if last := split_lines("".join(unfinished)):
        yield last
