"""Sketch the labelled texts that trained the detector, so that no evaluation tests on them.

python -m recipes.fingerprints DATA
"""

import sys
from pathlib import Path

import numpy as np

from recipes.sources import labelled_examples
from sasi.detector.shipped import FOLDER
from sasi.features.texts import Texts

_FEWEST_WORDS = 6  # anybody may write "Thanks a lot."

if __name__ == "__main__":
    texts = [text for text, _ in labelled_examples(Path(sys.argv[1]), foreign=True)]
    telling = [text for text in texts if len(text.split()) >= _FEWEST_WORDS]
    np.save(FOLDER / "training-texts.npy", np.unique(Texts(telling).sketches, axis=0))
