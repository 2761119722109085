"""How much the presence of each feature says about the class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri, rel_entr

from sasi.data.targets import Targets

_LOWEST_RATE = 0.0005  # the normal quantile of a rate of 0 or 1 is infinite


@dataclass(frozen=True)
class Contingency:
    """The weight of each class's rows: of those that have a feature, and of all."""

    present: np.ndarray  # features x classes
    totals: np.ndarray

    @staticmethod
    def of(presence: sparse.csr_array, targets: Targets) -> "Contingency":
        mass = (targets.weights[:, None] * targets.shares)[:, targets.prior > 0]
        return Contingency(presence.T @ mass, mass.sum(axis=0))

    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Present or absent x features x classes: as observed, and as expected by chance."""
        observed = np.stack([self.present, (self.totals - self.present).clip(0)])
        return observed, observed.sum(axis=2, keepdims=True) * self.totals / self.totals.sum()


def mutual_information(table: Contingency) -> np.ndarray:
    return rel_entr(*table.cells()).sum(axis=(0, 2)) / table.totals.sum()


def chi_squared(table: Contingency) -> np.ndarray:
    observed, expected = table.cells()
    return ((observed - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=(0, 2))


def bi_normal_separation(table: Contingency) -> np.ndarray:
    """Forman's (2003) measure; among many classes, that of the one best told from the rest."""
    others = table.present.sum(axis=1, keepdims=True) - table.present
    rates = table.present / table.totals, others / (table.totals.sum() - table.totals).clip(1e-12)
    true, false = (ndtri(rate.clip(_LOWEST_RATE, 1 - _LOWEST_RATE)) for rate in rates)
    return np.abs(true - false).max(axis=1)


SELECTIONS: dict[str, Callable[[Contingency], np.ndarray]] = {
    "mi": mutual_information,
    "chi2": chi_squared,
}
