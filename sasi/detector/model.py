"""The detector as a model: `builtin` as it ships, and `finder` with labels on top."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from sasi.data.labels import LabelScheme
from sasi.detector.languages import Census, language_of, note_languages
from sasi.detector.own_words import MOST_CHARACTERS, own_words
from sasi.detector.reading import Reading, read_texts
from sasi.detector.reasons import explain_readings
from sasi.detector.shipped import FOLDER, MULTILINGUAL, NETWORKS, Network, network_at
from sasi.errors import SasiError
from sasi.features.metadata import stars_of_five
from sasi.features.texts import Texts, TextSettings
from sasi.files.rows import Row
from sasi.learners.calibration import Calibration
from sasi.models.explanation import Explanation
from sasi.models.model import Calibrated, Predictions
from sasi.models.pipeline import Decider
from sasi.stored import Stored
from sasi.text.copies import KnownTexts
from sasi.text.ragged import blocks, offsets_of

PREVALENCE = 0.04  # the share of clear sarcasm that the shipped calibration assumes
THRESHOLD = 0.4
BASELINE = float(np.log(PREVALENCE / (1 - PREVALENCE)))
_PARTS = 4
_BATCH_CHARACTERS, _BATCH_TEXTS = 2_000_000, 10_000
_EACH_STAR, _FREE_STARS = -1.0, 2  # log-odds for each star above so many, of five


def rating_part(texts: Texts) -> np.ndarray:
    """A low rating adds nothing, so the calibration also holds for texts with no rating."""
    return _EACH_STAR * (np.nan_to_num(stars_of_five(texts)) - _FREE_STARS).clip(0)


def calibration_at(scheme: LabelScheme, prevalence: float | None, shift: float = 0) -> Calibration:
    share = prevalence or PREVALENCE
    intercept = float(np.log(share / (1 - share))) - BASELINE + shift
    prior = [1 - share, share] if scheme.positive else [share, 1 - share]
    return Calibration(scheme.positive, prior, 1.0, [intercept], THRESHOLD)


@dataclass
class Correction(Stored, name="detector-labels", saves="network known weights ngrams"):
    """What labels add to the log-odds: a linear function of `features`."""

    network: str  # whose vectors `weights` apply to
    known: np.ndarray  # the weights of the words' log-odds, the rating's and the n-grams'
    weights: np.ndarray
    ngrams: Decider | None = None  # hybrid, where there are labels enough

    def features(self, readings: Sequence[Reading], parts: np.ndarray, texts: Texts) -> np.ndarray:
        network = NETWORKS[self.network]
        own = [place for place, reading in enumerate(readings) if reading.network is network]
        rows = np.zeros((len(readings), len(self.known) + len(self.weights)), "f4")
        rows[:, 0], rows[:, 1] = BASELINE + parts[:, 0] + parts[:, 1], parts[:, 2]
        if self.ngrams:
            rows[:, 2] = self.ngrams.decide(texts)[:, 0]
        if own:
            vectors = np.array([readings[place].vector for place in own], "f4")
            rows[own, len(self.known) :] = network.standardised(vectors)
        return rows

    def part(self, readings: Sequence[Reading], parts: np.ndarray, texts: Texts) -> np.ndarray:
        rows = self.features(readings, parts, texts)
        return np.einsum("rw,w->r", rows, np.append(self.known, self.weights), dtype=float)


@dataclass(eq=False)
class Detector(
    Calibrated,
    Stored,
    name="detector",
    saves="network locations scales stars title language calibration reading:scheme settings "
    "record correction labelled",
):
    """A decision is the log-odds of sarcasm: `BASELINE` plus the row's `parts`."""

    network: str  # the one that reads English
    locations: dict[str, str]  # by network, the folder of an encoder that is not the hub's
    scales: dict[str, list[float]]  # by network: the calibration's intercept and slope
    stars: bool
    title: bool
    language: str  # for splitting sentences
    calibration: Calibration
    scheme: LabelScheme
    settings: TextSettings
    record: dict[str, Any]
    correction: Correction | None = None
    labelled: KnownTexts | None = None  # the texts of the user's labels
    caches: bool = True  # whether vectors go to the cache on disk
    census: Census | None = field(default_factory=Census)  # None: texts set off no download

    threaded = True
    columns = ()  # it reads stars and `source_text`, but needs neither

    @cached_property
    def trained_on(self) -> KnownTexts | None:
        if not self.labelled:
            return _shipped_training_texts()
        return KnownTexts(np.vstack([_shipped_training_texts().sketches, self.labelled.sketches]))

    def move_encoder(self, encoder: str) -> bool:
        network, location = network_at(encoder)
        if network.name not in (self.network, MULTILINGUAL):
            raise SasiError(
                f"this model reads with {self.network}, and {encoder} is {network.name}"
            )
        self.locations[network.name] = location
        return True

    def predict(self, rows: Sequence[str | Row] | Texts) -> Predictions:
        parts, was_read, empty = [np.zeros((0, _PARTS))], [], []
        for texts in self._batches(rows.rows if isinstance(rows, Texts) else rows):
            readings = self.read(texts)
            parts.append(self.parts(readings, texts))
            was_read += [reading.network is not None for reading in readings]
            empty += [not reading.text for reading in readings]
        result = self.predictions(BASELINE + np.vstack(parts).sum(axis=1), np.array(was_read, bool))
        return replace(result, empty=np.array(empty, bool))

    def predictions(self, decisions: np.ndarray, was_read: np.ndarray) -> Predictions:
        """A row that was not read has the prior, and is not flagged."""
        result = Predictions.of(decisions.round(9)[:, None], was_read, self.calibration)
        result.classes[~was_read] = 1 - (self.scheme.positive or 0)
        return result

    def judge(self, readings: Sequence[Reading], parts: np.ndarray) -> Predictions:
        was_read = np.array([reading.network is not None for reading in readings], bool)
        return self.predictions(BASELINE + parts.sum(axis=1), was_read)

    def explain(self, rows: Sequence[str | Row]) -> list[Explanation | None]:
        found = []
        for texts in self._batches(rows):
            parts = self.parts(readings := self.read(texts), texts)
            found += explain_readings(self, texts, readings, parts, self.judge(readings, parts))
        return found

    def _batches(self, rows: Sequence[str | Row]) -> Iterator[Texts]:
        lengths = np.fromiter(map(len, Texts(rows).strings), np.int64, len(rows))
        offsets = offsets_of(lengths.clip(max=MOST_CHARACTERS))
        for start, stop in blocks(offsets, _BATCH_CHARACTERS, _BATCH_TEXTS):
            yield Texts(rows[start:stop], self.settings)

    def read(self, texts: Texts) -> list[Reading]:
        """Each row goes to the network for its language."""
        own = cache(lambda text: own_words(text, self.settings.keep_label_tags))
        told = cache(language_of)
        triples = []
        columns = texts.strings, texts.column("source_text"), texts.column("title")
        for text, review, title in zip(*columns, strict=True):
            text, review = own(text), own(review or "")
            if self.title and title and text and not review:
                text = f"{own(title)}\n\n{text}".strip()
            triples.append((text, review, told(review or text)))
        networks = self._networks([language for text, _, language in triples if text])
        chosen = [networks.get(language) if text else None for text, _, language in triples]
        readings = [Reading(text, language) for text, _, language in triples]
        for network in dict.fromkeys(filter(None, chosen)):
            places = [place for place, each in enumerate(chosen) if each is network]
            location, some = self.locations.get(network.name, ""), [triples[p] for p in places]
            found = read_texts(network, location, some, self.language, self.caches)
            for place, reading in zip(places, found, strict=True):
                readings[place] = reading
        return readings

    def _networks(self, languages: list[str]) -> dict[str, Network]:
        second = NETWORKS[MULTILINGUAL]
        is_asked_for = self.network == MULTILINGUAL or not self.language.startswith("en")
        reads = is_asked_for or bool(self.census and self.census.needs_second_encoder(languages))
        if foreign := set(languages) - {"en"}:
            reads = reads or second.is_on_machine(self.locations.get(MULTILINGUAL, ""))
            note_languages(languages, reads)
        return {"en": NETWORKS[self.network]} | dict.fromkeys(foreign if reads else (), second)

    def parts(self, readings: Sequence[Reading], texts: Texts) -> np.ndarray:
        """Rows x the log-odds from the wording, the tone, the rating and the labels."""
        parts = np.zeros((len(readings), _PARTS))
        for own, reading in zip(parts, readings, strict=True):
            if reading.network:
                intercept, slope = self.scales[reading.network.name]
                own[:2] = intercept - BASELINE + slope * reading.verdict, slope * reading.tone
        if self.stars:
            parts[:, 2] = rating_part(texts)
        if self.correction:
            parts[:, 3] = self.correction.part(readings, parts, texts)
        return parts * np.array([reading.network is not None for reading in readings])[:, None]


@cache
def _shipped_training_texts() -> KnownTexts:
    return KnownTexts(np.load(FOLDER / "training-texts.npy"))
