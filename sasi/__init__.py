"""Find sarcasm in text, and see why it was flagged."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Exported lazily, since importing scikit-learn takes a second.
_HOMES = {
    "Explanation": "sasi.models.explanation",
    "HybridClassifier": "sasi.api.estimators",
    "Matcher": "sasi.patterns.matcher",
    "MethodClassifier": "sasi.api.estimators",
    "SasiClassifier": "sasi.api.estimators",
    "SasiError": "sasi.errors",
    "Unlabelled": "sasi.api.estimators",
    "load": "sasi.api.estimators",
}
__all__ = [
    "Explanation",
    "HybridClassifier",
    "Matcher",
    "MethodClassifier",
    "SasiClassifier",
    "SasiError",
    "Unlabelled",
    "load",
]

if TYPE_CHECKING:
    from sasi.api.estimators import (
        HybridClassifier,
        MethodClassifier,
        SasiClassifier,
        Unlabelled,
        load,
    )
    from sasi.errors import SasiError
    from sasi.models.explanation import Explanation
    from sasi.patterns.matcher import Matcher


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sasi' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
