"""Turns the JSON of a format-1 model into that of format 2. The arrays stay as they are."""

from typing import Any

# Format 1 kept every field of every class. These served training only.
_SEARCH = ("grid", "weighting", "selection", "choice")
_DROPPED = {
    "counted-ngrams": ("min_share",),
    "counted-patterns": ("most", "min_share"),
    "constant": ("positive",),
    "forest": ("trees", "smallest_leaf", "seed"),
    "linear": ("cost", "evidence"),
    "linear-svm": _SEARCH,
    "logistic": ("cost",),
    "majority-neighbours": ("balanced",),
    "naive-bayes": ("smoothing",),
    "neighbours": ("cost",),
    "network": ("vectors", "dimensions", "dropout", "rate", "batch", "epochs"),
    "patterns": ("most",),
    "rbf-svm": _SEARCH,
    "space": ("cost",),
}
_RENAMED = {
    "model": "pipeline",
    **dict.fromkeys(("linear-scores", "linear-svm", "logistic", "naive-bayes"), "linear"),
}


def migrate(value: Any) -> Any:
    match value:
        case {"class": kind, "fields": fields}:
            kept = {key: item for key, item in fields.items() if key not in _DROPPED.get(kind, ())}
            if kind == "model":
                scorer = kept.pop("scorer")["fields"]
                kept |= {"word_classes": scorer.pop("classes"), **scorer}
            return {"type": _RENAMED.get(kind, kind), **_each(kept)}
        case {"array": int(number)}:
            return {"type": "array", "file": f"{number}.npy"}
        case {"csr": parts}:
            names = ("data", "indices", "indptr", "shape")
            return {"type": "sparse", **_each(dict(zip(names, parts, strict=True)))}
        case {"dict": items}:
            return {"type": "map", "items": _each(items)}
        case list():
            return [migrate(item) for item in value]
    return value


def _each(items: dict[str, Any]) -> dict[str, Any]:
    return {key: migrate(item) for key, item in items.items()}
