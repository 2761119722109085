"""The methods `builtin` and `finder`: the shipped detector, without labels and with them."""

from dataclasses import dataclass, replace

import numpy as np

from sasi.data.labels import LabelScheme
from sasi.data.targets import Targets
from sasi.detector.labels import teach
from sasi.detector.model import Detector, calibration_at
from sasi.detector.shipped import ENGLISH, NETWORKS, network_at
from sasi.errors import SasiError
from sasi.features.texts import Texts, TextSettings
from sasi.progress import log
from sasi.training.fitting import make_record
from sasi.training.plan import Plan
from sasi.training.pool import Pool
from sasi.training.seed import Seed

YES_OR_NO = LabelScheme("classes", (0, 1), 1)


@dataclass(frozen=True)
class DetectorTrainer:
    encoder: str
    stars: bool
    title: bool
    learns: bool

    threaded = True
    takes_one_class = True

    def train(self, plan: Plan, seed: Seed, pool: Pool | None) -> Detector:
        scheme = seed.targets.scheme
        if scheme.positive is None:
            raise SasiError(
                f"{plan.method} tells sarcastic texts from others, but the labels are "
                f"{scheme.describe()}; merge them into two classes, or use the method encoder"
            )
        if plan.expansion.teacher:
            raise SasiError(f"{plan.method} learns nothing from a teacher; leave out `teacher=`")
        if pool and self.learns:
            log.info("finder starts from the trained detector, and has no use for a corpus.")
        detector = untaught(plan, seed.texts.settings, scheme)
        return teach(detector, plan, seed) if self.learns else detector


def builtin(encoder: str = "", stars: bool = True, title: bool = False) -> DetectorTrainer:
    """The detector as it ships; it trains nothing."""
    return DetectorTrainer(encoder, stars, title, learns=False)


def finder(encoder: str = "", stars: bool = True, title: bool = False) -> DetectorTrainer:
    """The detector with your labels on top, however few."""
    return DetectorTrainer(encoder, stars, title, learns=True)


def untaught(plan: Plan, settings: TextSettings, scheme: LabelScheme = YES_OR_NO) -> Detector:
    """The shipped detector with the plan's settings. Nothing is loaded until it reads a text."""
    own = plan.all_settings()
    network, location = network_at(own["encoder"] or ENGLISH)
    no_labels = Targets.of(scheme, [], np.zeros(0, int))
    return Detector(
        network.name,
        {network.name: location},
        {name: each.calibration for name, each in NETWORKS.items()},
        own["stars"],
        own["title"],
        plan.expansion.language,
        calibration_at(scheme, plan.prevalence),
        scheme,
        settings,
        make_record(replace(plan, method="builtin"), Texts([], settings), no_labels),
    )
