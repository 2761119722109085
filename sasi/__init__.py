"""Find sarcasm in text, and see why it was flagged."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

# Exported lazily, since importing scikit-learn takes a second.
_HOMES = {
    "Explanation": "sasi.models.explanation",
    "HybridClassifier": "sasi.api.estimators",
    "Matcher": "sasi.patterns.matcher",
    "MethodClassifier": "sasi.api.estimators",
    "SasiClassifier": "sasi.api.estimators",
    "SasiError": "sasi.errors",
    "Unlabelled": "sasi.api.estimators",
    "audit": "sasi.api.audit",
    "build_lexicon": "sasi.api.papers",
    "detect": "sasi.api.detect",
    "evaluate": "sasi.api.evaluate",
    "expand": "sasi.api.grow",
    "explain": "sasi.api.train",
    "extract_patterns": "sasi.api.grow",
    "find": "sasi.api.find",
    "get_corpus": "sasi.api.papers",
    "label": "sasi.api.label",
    "label_by_tags": "sasi.api.papers",
    "list_corpora": "sasi.api.papers",
    "list_methods": "sasi.api.train",
    "load": "sasi.api.estimators",
    "score": "sasi.api.score",
    "suggest": "sasi.api.grow",
    "train": "sasi.api.estimators",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from sasi.api.audit import audit as audit
    from sasi.api.detect import detect as detect
    from sasi.api.estimators import (
        HybridClassifier as HybridClassifier,
        MethodClassifier as MethodClassifier,
        SasiClassifier as SasiClassifier,
        Unlabelled as Unlabelled,
        load as load,
        train as train,
    )
    from sasi.api.evaluate import evaluate as evaluate
    from sasi.api.find import find as find
    from sasi.api.grow import (
        expand as expand,
        extract_patterns as extract_patterns,
        suggest as suggest,
    )
    from sasi.api.label import label as label
    from sasi.api.papers import (
        build_lexicon as build_lexicon,
        get_corpus as get_corpus,
        label_by_tags as label_by_tags,
        list_corpora as list_corpora,
    )
    from sasi.api.score import score as score
    from sasi.api.train import explain as explain, list_methods as list_methods
    from sasi.errors import SasiError as SasiError
    from sasi.models.explanation import Explanation as Explanation
    from sasi.patterns.matcher import Matcher as Matcher


# Python binds a subpackage's name at its first import, which would hide the function `sasi.audit`.
import_module("sasi.audit")
del globals()["audit"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sasi' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
