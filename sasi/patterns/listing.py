"""Patterns with their evidence, the most telling first."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import xlogy

from sasi.data.targets import Targets
from sasi.patterns.extraction import Candidates, contradicted


@dataclass(frozen=True)
class ListedPattern:
    pattern: str
    favours: Any  # the class in which it is over-represented
    evidence: float  # the log-likelihood ratio G of its exact matches against the class shares
    counts: dict[Any, int]  # the texts of each class that it matches exactly
    products: int
    example: str

    def to_row(self) -> dict[str, Any]:
        return {
            "pattern": self.pattern,
            "favours": self.favours,
            **{f"in_{label}": count for label, count in self.counts.items()},
            "products": self.products,
            "evidence": self.evidence,
            "example": self.example,
        }


def list_patterns(
    candidates: Candidates, targets: Targets, filtered: bool, most: int | None = None
) -> list[ListedPattern]:
    """If `filtered`, only those that the papers' second filter keeps."""
    classes, matches = targets.scheme.classes, candidates.matches
    counts = matches @ np.eye(len(classes), dtype=np.int32)[targets.classes]
    sizes = np.bincount(targets.classes, minlength=len(classes))
    share = counts.sum(axis=1, keepdims=True) / len(targets)
    evidence = 2 * (
        _log_likelihood(counts, sizes * share)
        + _log_likelihood(sizes - counts, sizes * (1 - share))
    )
    favours = (counts / np.maximum(sizes, 1)).argmax(axis=1)
    passes = ~contradicted(candidates, targets)
    order = np.lexsort((candidates.lengths, -evidence.round(9)))
    tokens = candidates.stream.tokens
    listed = []
    for index in order[passes[order] | (not filtered)][:most].tolist():
        rows = matches.indices[matches.indptr[index] : matches.indptr[index + 1]]
        rows = rows[targets.classes[rows] == favours[index]]
        listed.append(
            ListedPattern(
                candidates.spell(index),
                classes[favours[index]],
                round(float(evidence[index]), 2),
                dict(zip(classes, counts[index].tolist(), strict=True)),
                int(candidates.groups[index]),
                tokens.texts[rows[tokens.lengths[rows].argmin()]].strip(),
            )
        )
    return listed


def _log_likelihood(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return xlogy(seen, seen / np.maximum(expected, 1e-12)).sum(axis=1)
