"""The usual kind of model: views of a text, a learner over them, and a calibration."""

from dataclasses import dataclass

import numpy as np

from sasi.features.texts import Texts
from sasi.features.view import Block, View
from sasi.learners.learner import Learner
from sasi.stored import Stored
from sasi.text.word_classes import WordClasses


@dataclass
class Decider(Stored, name="scorer"):
    classes: WordClasses
    views: list[View]
    learner: Learner

    def blocks(self, texts: Texts) -> list[Block]:
        texts = texts.with_word_classes(self.classes)
        return [Block(view.transform(texts), view.weight) for view in self.views]

    def decide(self, texts: Texts) -> np.ndarray:
        """Texts x scored classes. Rounded, since a product's last bits depend on its batch."""
        return self.learner.decide(self.blocks(texts)).round(9)
