"""Unlabelled texts, read in a stream as often as needed."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from sasi.errors import SasiError
from sasi.files.chunks import Chunk
from sasi.files.columns import ReadOptions
from sasi.files.inputs import Input, as_inputs, check_named
from sasi.files.reading import open_bytes
from sasi.files.rows import Row


class Corpus:
    """Each pass yields the rows that have a text, each with its `place` ("name:line")."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self.inputs = [self._rereadable(each) for each in inputs]
        self.names = [each.name for each in inputs]

    def _rereadable(self, given: Input) -> Input:
        """A pipe can be read only once, so it is kept in a temporary file."""
        if given.path is None or (given.path != "-" and Path(given.path).is_file()):
            return given
        with (
            open_bytes(given.path) as pipe,
            tempfile.NamedTemporaryFile(prefix="sasi-", delete=False) as copy,
        ):
            weakref.finalize(self, Path(copy.name).unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)
        return replace(given, path=copy.name)

    def chunks(self) -> Iterator[Chunk]:
        for each in self.inputs:
            yield from each.chunks()

    def __iter__(self) -> Iterator[Row]:
        for chunk in self.chunks():
            batch = chunk.read()
            for line, row in zip(batch.lines, batch.rows, strict=True):
                if row["text"]:
                    row["place"] = f"{chunk.name}:{line}"
                    yield row


def read_corpus(data: Any, *, strict: bool = True, **options: Any) -> Corpus:
    """Open texts. Their columns are checked now, before any long work.

    A file that lacks a named column falls to the usual names. Unless `strict` is off, at least
    one file must have it.
    """
    corpus = Corpus(as_inputs(data, ReadOptions(**options), name="corpus"))
    for each in corpus.inputs:
        with closing(each.chunks()) as chunks:
            next(chunks, None)
    if not any(each.seen for each in corpus.inputs):
        raise SasiError(f"{', '.join(corpus.names)} is empty; a corpus needs texts")
    if strict:
        check_named(corpus.inputs)
    return corpus


def seed_path() -> Path:
    return Path(str(files("sasi.seeds") / "reviews.jsonl"))


def corpus_path() -> Path:
    return Path(str(files("sasi.corpora") / "reviews.jsonl"))
