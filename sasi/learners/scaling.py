"""Puts each view's matrix on a common scale, at which a typical row has unit length."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy import sparse

from sasi.features.texts import Matrix
from sasi.features.view import Block
from sasi.stored import Stored
from sasi.text.ragged import lengths_of

_FEW_ROWS = 200  # up to this many rows, a feature of a single row is kept
_FARTHEST = 4.0  # standard deviations; a 1 MB review must not outweigh every word


@dataclass
class TfIdf(Stored, name="tf-idf", saves="columns idf"):
    """For the presence of features: those seen often enough, weighted by their rarity."""

    columns: np.ndarray
    idf: np.ndarray

    @staticmethod
    def of(presence: sparse.csr_array, fewest_rows: int) -> "TfIdf":
        rows = presence.T @ np.ones(presence.shape[0], np.float32)
        columns = np.flatnonzero(rows >= fewest_rows).astype(np.int32)
        return TfIdf(columns, np.log((1 + presence.shape[0]) / (1 + rows[columns])) + 1)

    def apply(self, presence: sparse.csr_array) -> sparse.csr_array:
        matrix = presence[:, self.columns]
        lengths = np.sqrt(matrix @ self.idf**2)
        matrix.data = self.idf[matrix.indices]
        matrix.data /= lengths.repeat(lengths_of(matrix.indptr))
        return matrix


@dataclass
class Standard(Stored, name="standard", saves="mean spread"):
    """For measurements: centred, and divided by their spread."""

    mean: np.ndarray
    spread: np.ndarray

    @staticmethod
    def of(values: np.ndarray) -> "Standard":
        spread = values.std(axis=0, dtype=float)
        return Standard(values.mean(axis=0, dtype=float), np.where(spread > 1e-9, spread, np.inf))

    def apply(self, values: np.ndarray) -> np.ndarray:
        standard = (values - self.mean) / self.spread
        return np.minimum(np.maximum(standard, -_FARTHEST), _FARTHEST) / sqrt(len(self.mean))


Scaling = TfIdf | Standard


def fit_scaling(matrix: Matrix, fewest_rows: int | None = None) -> Scaling:
    if not sparse.issparse(matrix):
        return Standard.of(matrix)
    return TfIdf.of(matrix, fewest_rows or 1 + (matrix.shape[0] > _FEW_ROWS))


def view_shares(blocks: list[Block]) -> list[float]:
    """The length of each view's part of a typical row of length 1."""
    weights = np.array([block.weight for block in blocks])
    return (weights / np.linalg.norm(weights)).tolist()


def scale(blocks: list[Block], scalings: list[Scaling]) -> list[Matrix]:
    parts = [s.apply(block.matrix) for s, block in zip(scalings, blocks, strict=True)]
    for part, share in zip(parts, view_shares(blocks), strict=True):
        part *= share
    return parts
