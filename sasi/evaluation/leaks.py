"""What a test has in common with training: near copies, groups, and a saved model's rows."""

from collections.abc import Sequence

import numpy as np

from sasi.data.dataset import Data
from sasi.errors import SasiError
from sasi.features.metadata import Stacked
from sasi.features.texts import Texts
from sasi.files.cells import group_key
from sasi.files.rows import LINKING_KEYS
from sasi.models.model import Model, has_seen
from sasi.models.pipeline import Pipeline
from sasi.text.copies import KnownTexts
from sasi.text.ragged import row_counts
from sasi.text.tokens import PUNCTUATION


def copies_of(known: Texts, texts: Texts) -> np.ndarray:
    """Whether each text is a copy or near copy of a known one."""
    return KnownTexts(known.sketches).holds(texts.sketches)


def shared_groups(known: Texts, texts: Texts) -> np.ndarray:
    """Whether each text is of a product, group or review that a known one is of."""
    shared = np.zeros(len(texts), bool)
    for key in LINKING_KEYS:
        names = {group_key(name) for name in set(known.column(key, ""))} - {""}
        shared |= np.array([group_key(name) in names for name in texts.column(key, "")], bool)
    return shared


def rows_seen(
    saved: Sequence[tuple[str, Model]], texts: Texts, files: Sequence[Data]
) -> np.ndarray:
    """The texts, of these files, that a saved model may have learned. Refused if that is most."""
    seen = np.zeros(len(texts), bool)
    for name, model in saved:
        seen |= _may_have_seen(model, texts, files)
        if 2 * seen.sum() > len(texts):
            how = "was" if model.trained_on else "seems to have been"
            raise SasiError(
                f"the model {name} {how} trained on {seen.sum():,} of the {len(texts):,} rows to "
                "be tested, so the figures would not be honest. Give `stack=` or `teacher=` a "
                "model that is trained on other texts, or name unseen rows with `test=`"
            )
    return seen


def untraceable(saved: Sequence[tuple[str, Model]]) -> list[str]:
    """A note for each model of which only the hash of its whole training file is known."""
    return [
        f"The model {name} is of an old format, and does not record which texts it learned. If "
        "any are tested here the figures are too high; train it again to have that checked."
        for name, model in saved
        if isinstance(model, Pipeline)
        and not (model.trained_on or model.examples or model.known_words is not None)
    ]


def _may_have_seen(model: Model, texts: Texts, files: Sequence[Data]) -> np.ndarray:
    seen = has_seen(model, texts)
    if not isinstance(model, Pipeline):
        return seen
    for view in model.views:
        if isinstance(view, Stacked):
            seen |= _may_have_seen(view.model, texts, files)
    if model.trained_on:
        return seen
    # A format-1 file does not list its texts, so its other traces of them must do.
    digest = model.record["data"].get("hash")
    seen |= np.repeat([file.digest == digest for file in files], list(map(len, files)))
    if model.examples:
        labelled = Texts(model.examples.texts).take(np.flatnonzero(~model.examples.added))
        return seen | copies_of(labelled, texts)
    if model.known_words is not None:
        tokens = Texts(texts.rows, model.settings).tokens
        new = (tokens.kinds != PUNCTUATION) & ~np.isin(tokens.words, model.known_words)
        seen |= row_counts(new, tokens.offsets) == 0
    return seen
