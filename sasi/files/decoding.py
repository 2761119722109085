"""Bytes as text and as whole lines, a block at a time. A pipe is not waited for."""

import codecs
import io
import re
import select
import time
from collections.abc import Iterable, Iterator
from typing import Any

from sasi.errors import SasiError
from sasi.files.rows import MAX_TEXT_CHARACTERS
from sasi.progress import log

BLOCK_BYTES = 1 << 19
# Room for the longest text in JSON escapes, at twelve characters an emoji.
MAX_LINE_CHARACTERS = 13 * MAX_TEXT_CHARACTERS
# Seconds to let a pipe refill: few for a writer of single lines, more for one in bulk.
_SHORT_WAIT, _LONG_WAIT, _BULK_BYTES = 0.002, 0.1, 1 << 15

_REST_OF_LINE = re.compile(rb"[^\r\n]*")
# Not Western text in Windows-1252: UTF-8, another script, or a capital that ends "café" on a Mac.
_NOT_WINDOWS = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80|\xf0\x9f|[\xc0-\xff][\x80-\xff]{3}(?<![\x84\x85\x92-\x94\xa0\xbb])|[a-z][\x8e\xc0-\xd6\xd8-\xde]"
)


def _as_windows(error: Any) -> tuple[str, int]:
    """Excel's plain CSV is Windows-1252: read the rest of a line so, where it is not UTF-8."""
    end = _REST_OF_LINE.match(error.object, error.start).end()  # type: ignore[union-attr]
    text = error.object[error.start : end].decode("cp1252", "replace")
    if "\ufffd" in text or _NOT_WINDOWS.search(error.object, max(error.start - 1, 0), end):
        raise error
    return text, end


codecs.register_error("sasi-windows", _as_windows)


class TextStream:
    """`drained` says whether the last block was all that a pipe had to give."""

    def __init__(self, stream: Any, name: str, encoding: str | None) -> None:
        self.stream, self.name, self.encoding = stream, name, encoding
        self.drained = self.waiting = False

    def _read(self) -> bytes:
        if self.stream.seekable():
            return self.stream.read(BLOCK_BYTES)
        block, started, self.drained = b"", time.monotonic(), False
        while len(block) < BLOCK_BYTES and (more := self.stream.read1(BLOCK_BYTES)):
            block += more
            wait = (_LONG_WAIT if len(block) > _BULK_BYTES else _SHORT_WAIT) + started
            try:
                ready = select.select([self.stream], [], [], max(wait - time.monotonic(), 0))[0]
            except OSError:  # Windows cannot poll a pipe
                ready = []
            if not ready:
                self.drained = True
                break
        return block

    def pieces(self) -> Iterator[str]:
        encoding, errors = self.encoding or "utf-8", "strict" if self.encoding else "sasi-windows"
        decoder = codecs.getincrementaldecoder(encoding)(errors)
        line, block, said = 1, b" ", bool(self.encoding)
        while block:
            block, held = self._read(), decoder.getstate()[0]
            try:
                piece = decoder.decode(block, not block)
                if piece.count("\0") * 10 > len(piece):
                    raise UnicodeError
            except UnicodeError as error:
                before = (held + block)[: getattr(error, "start", 0)]
                line += before.count(b"\n") or before.count(b"\r")
                raise SasiError(
                    f"{self.name}, line {line}: this is not text in {encoding.upper()}; save it as "
                    "UTF-8, or give `encoding=` its own, such as cp1252, mac-roman or gbk"
                ) from None
            if not (said or piece.isascii() or (held + block).startswith(piece.encode())):
                said, remedy = True, "`encoding=` names another"
                log.info(f"{self.name}: reading what is not UTF-8 as Windows-1252; {remedy}")
            line += piece.count("\n") or piece.count("\r")
            yield piece

    def blocks(self, pieces: Iterable[str]) -> Iterator[list[str]]:
        """Lines with their ends. Unlike `str.splitlines`, this leaves U+2028 and its kin alone."""
        rest, count = "", 0
        for piece in pieces:
            # A "\r" at the very end may be half of "\r\n".
            if end := max(piece.rfind("\n"), piece.rfind("\r", 0, -1)) + 1:
                yield (lines := io.StringIO(rest + piece[:end], newline="").readlines())
                rest, count = "", count + len(lines)
            if len(rest := rest + piece[end:]) > MAX_LINE_CHARACTERS:
                raise SasiError(
                    f"{self.name}, line {count + 1}: the line is too long; the limit for one text "
                    f"is {MAX_TEXT_CHARACTERS:,} characters, so split it into shorter texts"
                )
        if rest:
            yield io.StringIO(rest, newline="").readlines()

    def lines(self, blocks: Iterable[list[str]]) -> Iterator[str]:
        """`waiting` says whether the line after this one would have to be waited for."""
        for block in blocks:
            self.waiting = False
            yield from block[:-1]
            self.waiting = self.drained
            yield block[-1]
