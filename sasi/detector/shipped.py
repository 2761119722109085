"""The detectors that ship with sasi: an adapter, a tagger and a calibration for each encoder.

A saved model names its adapter, so a file in `weights/` never changes: a better one gets a new
name. recipes/ makes them all.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sasi.detector.tagger import Tagger
from sasi.encoder.files import read_adapter, read_config, reading_encoder
from sasi.encoder.vectors import Encoder, is_on_machine, load_encoder
from sasi.errors import SasiError

FOLDER = Path(__file__).with_name("weights")
ENGLISH, LARGE, MULTILINGUAL = "roberta-base", "roberta-large", "xlm-roberta-base"


@dataclass(frozen=True)
class Network:
    name: str
    layers: int
    architecture: tuple[str, int]  # its encoder's `model_type` and `hidden_size`
    checksum: str  # of that encoder

    @property
    def encoder(self) -> str:
        return f"FacebookAI/{self.name}"

    @property
    def adapter(self) -> Path:
        return FOLDER / f"{self.name}.safetensors"

    @cached_property
    def head(self) -> tuple[np.ndarray, np.ndarray]:
        """From a window's vector to its verdict and its tone: the weights, and the bias."""
        parts = read_adapter(self.adapter)
        return parts["head.weight"], parts["head.bias"]

    @cached_property
    def tagger(self) -> Tagger:
        parts = read_adapter(FOLDER / f"{self.name}.tagger.safetensors")
        return Tagger({name: parts[name].astype("f4") for name in sorted(parts)})

    @cached_property
    def _moments(self) -> np.ndarray:
        return np.load(FOLDER / f"{self.name}.moments.npy")

    def standardised(self, vectors: np.ndarray) -> np.ndarray:
        """By the mean and spread of sarcastic texts' vectors, and then to one length, since a
        short text's mean of tokens strays further than a long one's."""
        scaled = (vectors - self._moments[0]) / self._moments[1]
        return scaled / np.sqrt(np.square(scaled).mean(axis=1, keepdims=True) + 1e-9)

    @cached_property
    def calibration(self) -> list[float]:
        """The intercept and the slope that take a row's verdict plus its tone to log-odds."""
        return json.loads((FOLDER / "calibration.json").read_bytes())[self.name]

    def open(self, location: str = "") -> Encoder:
        return load_encoder(location or self.encoder, self.layers, self.checksum, self.adapter)

    def is_on_machine(self, location: str = "") -> bool:
        return is_on_machine(location or self.encoder, self.layers, self.adapter)


NETWORKS = {
    network.name: network
    for network in (
        Network(ENGLISH, 7, ("roberta", 768), "84385e9e9283a44c-50592fd0"),
        Network(LARGE, 16, ("roberta", 1024), "78c7879707e6c932-50592fd0"),
        Network(MULTILINGUAL, 12, ("xlm-roberta", 768), "92b0c6da04422bb9-7bf6eb13"),
    )
}


def network_at(encoder: str) -> tuple[Network, str]:
    """The network for an encoder's name or folder, and that folder if it is one."""
    if Path(encoder).is_dir():
        with reading_encoder(encoder):
            config = read_config(Path(encoder) / "config.json")
        for network in NETWORKS.values():
            if network.architecture == (config.get("model_type"), config.get("hidden_size")):
                return network, str(Path(encoder).resolve())
    elif found := NETWORKS.get(encoder.removeprefix("FacebookAI/")):
        return found, ""
    names = ", ".join(network.encoder for network in NETWORKS.values())
    raise SasiError(
        f"the detector is trained for {names}, and {encoder!r} is neither one of them nor a folder "
        "that holds one. Any other encoder needs labels: train the method `encoder` with it"
    )
