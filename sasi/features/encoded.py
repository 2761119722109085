"""The view that a frozen encoder gives."""

from dataclasses import dataclass

import numpy as np

from sasi.data.targets import Targets
from sasi.encoder.vectors import DEFAULT_ENCODER, load_encoder
from sasi.features.texts import Texts
from sasi.features.view import Clue, View


@dataclass
class Encoded(View, name="encoded", saves="encoder layer checksum"):
    threaded = True

    encoder: str = DEFAULT_ENCODER
    layer: int = 0
    checksum: str = ""

    def fit(self, texts: Texts, targets: Targets) -> None:
        encoder = load_encoder(self.encoder, self.layer)
        self.encoder, self.checksum = encoder.name, encoder.checksum

    def transform(self, texts: Texts) -> np.ndarray:
        return texts.remember((self.stored_as, self.checksum), self._vectors)

    def _vectors(self, texts: Texts) -> np.ndarray:
        return load_encoder(self.encoder, self.layer, self.checksum).vectors(texts.tokens.texts)

    def describe(self, text: Texts, columns: list[int]) -> list[Clue]:
        return [Clue("encoder", "the encoder's reading of the whole text")] * len(columns)
