"""Teach the skimmer, the first stage of `sasi find` in a large export: ridge regression on hashed
n-grams, towards the teachers' verdict and tone.

python -m recipes.skimmer DATA
"""

import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from recipes.sources import read
from sasi.detector.skimmer import PATH, VIEWS, length_scale
from sasi.features.texts import Texts

_DAMPING, _STEPS, _FEWEST_TEXTS = 2.0, 40, 3
_TONE_WEIGHT = 0.5
_LOWEST = -3.0  # how plain a plain text is does not matter


def main(data: Path) -> None:
    rows = read(data / "taught.jsonl.gz")
    wanted = np.array([row["verdict"] + _TONE_WEIGHT * row["tone"] for row in rows]).clip(_LOWEST)
    texts = Texts([row["text"] for row in rows])
    scale = sparse.diags_array(length_scale(texts).astype("f4"))
    blocks, rarities = [], []
    for view in VIEWS:
        present = view.transform(texts)
        counts = np.bincount(present.indices, minlength=present.shape[1])
        rarity = np.log(len(rows) / counts.clip(1)) ** 0.5 * (counts >= _FEWEST_TEXTS)
        block = scale @ present @ sparse.diags_array(rarity.astype("f4"))
        norm = np.sqrt(np.square(block.data).sum() / len(rows)) / view.weight
        blocks.append(block / norm)
        rarities.append(rarity / norm)
    design = sparse.hstack(blocks, "csr", dtype="f4")
    found = lsqr(design, (wanted - wanted.mean()).astype("f4"), _DAMPING, iter_lim=_STEPS)[0]
    weights = found.reshape(len(VIEWS), -1) * rarities
    steps = np.abs(weights).max(axis=1) / 127
    tables = np.rint(weights / steps[:, None]).astype("i1")
    np.savez_compressed(PATH, tables=tables, steps=steps.astype("f4"), mean=wanted.mean())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
