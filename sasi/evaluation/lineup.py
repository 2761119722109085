"""Which plans stand side by side: the default methods, and the rows of an ablation."""

from dataclasses import replace
from typing import Any

from sasi.errors import SasiError
from sasi.models.methods import ABLATIONS, find_ablation
from sasi.training.plan import Plan

DEFAULT_METHODS = ("sasi", "sasi-2010", "hybrid", "majority", "all-positive")

PUBLISHED_METHOD, PUBLISHED_STRATEGY = "sasi-2010", "opening"
_PUBLISHED_ROWS: dict[str, dict[str, Any]] = {
    "punctuation": {"patterns": False, "punctuation": True},
    "patterns": {"patterns": True, "punctuation": False},
    "patterns+punctuation": {"patterns": True, "punctuation": True},
}


def ablation_plans(plan: Plan) -> dict[str, Plan]:
    """The method's own rows; for the published SASI, the papers'."""
    rows = _PUBLISHED_ROWS if plan.method == PUBLISHED_METHOD else find_ablation(plan.method)
    if not rows:
        raise SasiError(
            f"{plan.method} has no parts to switch off for `ablation=True`; give `method=` one of "
            f"{', '.join([PUBLISHED_METHOD, *ABLATIONS])}. To see what a corpus adds to "
            f"{plan.method}, give `corpus=` without `ablation=True`"
        )
    return {name: replace(plan, settings={**plan.settings, **row}) for name, row in rows.items()}
