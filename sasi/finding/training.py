"""Fits a finder in two steps: the starter against the user's own texts, then labels on top."""

from dataclasses import dataclass
from time import monotonic
from zlib import crc32

import numpy as np

from sasi.data.labels import LabelReading
from sasi.data.targets import Targets
from sasi.encoder.vectors import DEFAULT_ENCODER, load_encoder
from sasi.errors import SasiError
from sasi.features.texts import Texts
from sasi.finding.labels import teach, usual_calibration
from sasi.finding.model import Finder, Head, Reader, StarScale, mostly_of, stars_of
from sasi.finding.reading import SHORT_TEXT, Cutting
from sasi.finding.starter import Starter, load_starter, standardised, starter_words
from sasi.models.methods import require
from sasi.progress import counted, log
from sasi.text.hashing import IdIndex
from sasi.text.ragged import row_counts
from sasi.text.sentences import language_code
from sasi.text.tokens import WORD
from sasi.training.fitting import make_record
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed

MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
YES_OR_NO = LabelReading("classes", (0, 1), 1)
BACKGROUND = 5000  # sentences of the user's that the starter is set against

_WEAK_NEGATIVES = 0.25  # the user's share of the sincere mean, and of the covariance
_SUREST = 0.35  # how far the sarcastic mean moves towards the user's highest sentences
_BROAD, _SHARP = 1.5, 0.15  # the two directions' shrinkage
_FEW_FOR_MEAN, _FEW = 50, 500  # so many sentences count half; a covariance needs more
_LONGEST_WHOLE = 1200  # characters: about as much as the encoder reads of one text
_NOTABLY_FOREIGN, _MOSTLY_FOREIGN = 0.15, 0.75  # shares of the words


@dataclass(frozen=True)
class FinderTrainer:
    encoder: str
    layer: int
    stars: bool
    title: bool

    threaded = True
    takes_one_class = True

    def train(self, plan: Plan, seed: Seed, pool: Pool | None) -> Finder:
        order = np.argsort(seed.texts.fingerprints, kind="stable")  # as good as random
        background = seed.texts.take(order)
        if pool and len(pool.sample):
            usable = np.flatnonzero(pool.open_to(seed.texts, pool.sample))
            background = pool.sample.take(usable).extend(background)
        sentences = some_sentences(background, self.cutting(plan, seed), BACKGROUND)
        return teach(self.adapt(plan, background, sentences, seed), plan, seed)

    def cutting(self, plan: Plan, seed: Seed | None) -> Cutting:
        """Texts as long as the labelled ones are read whole, which is how they were judged."""
        usual = np.quantile(list(map(len, seed.texts.strings)), 0.95) if seed else 0
        longest = int(np.clip(usual, SHORT_TEXT, _LONGEST_WHOLE))
        return Cutting(plan.expansion.language, longest, self.title)

    def adapt(
        self, plan: Plan, sample: Texts, sentences: Texts, seed: Seed | None, to_follow: float = 0
    ) -> Finder:
        """A finder for texts like this sample and some of its sentences, before any label.

        If the encoder has many sentences `to_follow`, a note says how long they will take.
        """
        english = (
            _english_ones(sentences) if language_code(plan.expansion.language) == "en" else None
        )
        if not (english or seed):
            raise SasiError(
                "these texts are not in English, and without labels sasi knows only English "
                "sarcasm. Label some of them, a few hundred if you can, and give that file as "
                "`seed=`; a multilingual encoder then reads them"
            )
        name = self.encoder or (DEFAULT_ENCODER if english else MULTILINGUAL_ENCODER)
        encoder = load_encoder(name, self.layer)
        starter = load_starter(encoder) if english else None
        if not starter:
            log.info(f"The texts are not in English: {name} reads them, and only labels count.")
        started = monotonic()
        raw = encoder.vectors((english or sentences).tokens.texts).astype(np.float32)
        if (minutes := round((monotonic() - started) / len(raw) * to_follow / 60)) > 0:
            log.info(f"The encoder needs about {counted(minutes, 'more minute')}.")
        if starter:
            centre, spread = starter.centre, starter.spread
            weights, bias = _directions(starter, standardised(raw, centre, spread))
        else:
            variances = raw.var(axis=0)
            centre, spread = raw.mean(axis=0), np.sqrt(variances + variances.mean() / 10 + 1e-6)
            weights, bias = np.zeros((2, encoder.width)), np.zeros(2)
        reader = Reader(encoder.name, self.layer, encoder.checksum, centre, spread)
        no_labels = Targets.of(YES_OR_NO, [], np.zeros(0, int))
        return Finder(
            reader,
            self.cutting(plan, seed),
            starter_words() if english else None,
            StarScale.of(stars_of(sample)) if self.stars else None,
            Head(weights, bias, np.zeros(encoder.width)),
            usual_calibration(YES_OR_NO),
            YES_OR_NO,
            sample.settings,
            make_record(plan, Texts([], sample.settings), no_labels),
        )


def finder(
    encoder: str = "", layer: int = 0, stars: bool = True, title: bool = True
) -> FinderTrainer:
    """The starter and an encoder, with the review's title and stars; labels are optional."""
    require(layer >= 0, "layer must be 1 or more, or 0 for a middle one")
    return FinderTrainer(encoder, layer, stars, title)


def some_sentences(sample: Texts, cutting: Cutting, count: int) -> Texts:
    """Drawn from many texts, which tells more than the same number from a few."""
    cut = (sentence for text in sample.strings[:count] for sentence in cutting.sentences(text))
    drawn = sorted(set(cut), key=lambda sentence: (crc32(sentence.encode()), sentence))
    if not drawn:
        raise SasiError("the texts hold nothing but spacing and markup; check `text_column=`")
    return Texts(drawn[:count], sample.settings)


def _english_ones(sentences: Texts) -> Texts | None:
    """None if nearly all are in another language."""
    tokens = sentences.tokens
    words = row_counts(tokens.kinds == WORD, tokens.offsets)
    english = mostly_of(IdIndex(starter_words()), tokens) | (words == 0)
    if (foreign := words @ ~english / max(words.sum(), 1)) > _MOSTLY_FOREIGN:
        return None
    if foreign > _NOTABLY_FOREIGN:
        log.warning(f"About {foreign:.0%} of the text is not English; only labels can rank that.")
    return sentences.take(np.flatnonzero(english))


def _directions(starter: Starter, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The broad and the sharp direction, with their biases: two linear discriminants.

    The user's sentences stand among the sincere ones, and cancel the topic and the starter's
    voice. Only their mean and covariance enter, so it does little harm if many are sarcastic;
    and if they are few, they count for little.
    """
    trust, known = (len(own) / (len(own) + few) for few in (_FEW, _FEW_FOR_MEAN))
    usual = known * own.mean(axis=0) + (1 - known) * starter.lifelike_mean(0)
    apart = own - own.mean(axis=0)
    spread = trust * (apart.T @ apart) / len(own) + (1 - trust) * starter.covariance
    shared = _WEAK_NEGATIVES * spread + (1 - _WEAK_NEGATIVES) * starter.covariance

    def towards(sarcastic: np.ndarray, sincere: np.ndarray, shrinkage: float) -> np.ndarray:
        gap = sarcastic - _WEAK_NEGATIVES * usual - (1 - _WEAK_NEGATIVES) * sincere
        weights = np.linalg.solve(shared + shrinkage * np.eye(len(shared)), gap)
        return weights / np.sqrt(weights @ spread @ weights)

    sarcastic, sincere = starter.lifelike_mean(1), starter.lifelike_mean(0)
    # One round of growing the seed: the user's highest sentences join the sarcastic ones.
    sureness = np.exp(2 * np.minimum(apart @ towards(sarcastic, sincere, _BROAD), 3))
    grown = sarcastic + _SUREST * trust * (sureness @ apart) / sureness.sum()
    sharp = towards(starter.mean(1), starter.mean(0), _SHARP)
    directions = np.array([towards(grown, sincere, _BROAD), sharp])
    return directions, -directions @ usual
