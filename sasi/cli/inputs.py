"""The files that a command is given. Commands import this late, since it loads NumPy."""

from collections.abc import Sequence
from pathlib import Path

from sasi.cli.options import ColumnOptions, LabelOptions
from sasi.data.corpus import Corpus, corpus_path, read_corpus, seed_path
from sasi.data.dataset import Dataset, read_labelled
from sasi.progress import log


def labelled(
    paths: Sequence[str | Path] | None,
    columns: ColumnOptions,
    labels: LabelOptions,
    alone: bool = False,
) -> Dataset:
    """The user's labelled files, else the bundled seed.

    --text-column may be meant for a corpus or a test file. Pass `alone` when the command was
    given neither, so that a misspelt name is an error rather than a note.
    """
    if not paths:
        log.info("No data named: using the bundled seed (model-written and model-labelled).")
    return read_labelled(
        paths or [seed_path()],
        text_column=columns.text_column,
        group_column=columns.group_column,
        label_column=labels.label_column,
        labels=labels.labels,
        positive=labels.positive,
        strict=alone,
    )


def corpus(
    paths: Sequence[str | Path] | None, columns: ColumnOptions, bundled: bool
) -> Corpus | None:
    """The user's corpus; else the bundled one if `bundled`, which goes with the bundled seed."""
    if paths:
        return read_corpus(
            paths, text_column=columns.text_column, group_column=columns.group_column, strict=False
        )
    if not bundled:
        return None
    log.info("No corpus named: using the bundled corpus (model-written).")
    return read_corpus([corpus_path()])
