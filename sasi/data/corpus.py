"""Unlabelled files, read in a stream as often as needed."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from sasi.errors import SasiError
from sasi.files.chunks import Chunk
from sasi.files.columns import check_asked
from sasi.files.reading import PathName, Paths, as_paths, display_name, open_bytes, text_chunks
from sasi.files.rows import Row


class Corpus:
    """Each pass yields the rows that have a text, each with its `place` ("name:line")."""

    def __init__(self, paths: Paths, text_column: str | None, group_column: str | None) -> None:
        given = as_paths(paths)
        self.names = [display_name(path) for path in given]
        self.paths = [self._rereadable(path) for path in given]
        self.text_column = text_column
        self.group_column = group_column

    def _rereadable(self, path: PathName) -> PathName:
        """A pipe can be read only once, so it is kept in a temporary file."""
        if str(path) != "-" and Path(path).is_file():
            return path
        with (
            open_bytes(path) as pipe,
            tempfile.NamedTemporaryFile(prefix="sasi-", delete=False) as copy,
        ):
            weakref.finalize(self, Path(copy.name).unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)
        return copy.name

    def chunks(self) -> Iterator[Chunk]:
        for name, path in zip(self.names, self.paths, strict=True):
            yield from text_chunks(path, self.text_column, self.group_column, name)

    def __iter__(self) -> Iterator[Row]:
        for chunk in self.chunks():
            batch = chunk.read()
            for line, row in zip(batch.lines, batch.rows, strict=True):
                if row["text"]:
                    row["place"] = f"{chunk.name}:{line}"
                    yield row


def read_corpus(
    paths: Paths,
    *,
    text_column: str | None = None,
    group_column: str | None = None,
    strict: bool = True,
) -> Corpus:
    """Open files of texts. Their columns are checked now, before any long work.

    A file that lacks a named column falls to the usual names. Unless `strict` is off, at least
    one file must have it.
    """
    corpus = Corpus(paths, text_column, group_column)
    headings = []
    for name, path in zip(corpus.names, corpus.paths, strict=True):
        with closing(text_chunks(path, text_column, group_column, name)) as chunks:
            if first := next(chunks, None):
                headings.append((name, first.headings))
    if not headings:
        raise SasiError(f"{', '.join(corpus.names)} is empty; a corpus needs texts")
    check_asked(headings, "text", text_column, strict)
    check_asked(headings, "group", group_column, strict)
    return corpus


def seed_path() -> Path:
    return Path(str(files("sasi.seeds") / "reviews.jsonl"))


def corpus_path() -> Path:
    return Path(str(files("sasi.corpora") / "reviews.jsonl"))
