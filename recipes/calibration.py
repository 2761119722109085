"""Fit a network's two constants, which make its score a probability at a share of 4%.

python -m recipes.calibration FEEDBACK NETWORK [N]

FEEDBACK holds airlines, shop-short and shop-long. With N, only every Nth plain row is read.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from recipes.sources import read
from sasi.detector.model import PREVALENCE
from sasi.detector.own_words import own_words
from sasi.detector.reading import read_texts
from sasi.detector.shipped import FOLDER, NETWORKS

FILES = ("airlines", "shop-short", "shop-long")


def evidence(path: Path, network: str, every: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Each clear or plain row's verdict plus its tone, and its label."""
    rows = read(path)
    rows = [r for r in rows if r["label"] == 1] + [r for r in rows if r["label"] == 0][::every]
    texts = [(text, "", "en", row["label"]) for row in rows if (text := own_words(row["text"]))]
    readings = read_texts(NETWORKS[network], "", [text[:3] for text in texts], "en", True)
    return np.array([r.verdict + r.tone for r in readings]), np.array([text[3] for text in texts])


def fit(files: list[tuple[np.ndarray, np.ndarray]]) -> list[float]:
    values, labels = map(np.concatenate, zip(*files, strict=True))
    weights = np.where(labels, PREVALENCE / labels.mean(), (1 - PREVALENCE) / (1 - labels.mean()))
    fitted = LogisticRegression(C=1e4).fit(values[:, None], labels, weights)
    return [round(float(constant), 3) for constant in (*fitted.intercept_, *fitted.coef_[0])]


if __name__ == "__main__":
    folder, network, every = Path(sys.argv[1]), sys.argv[2], int((sys.argv[3:] or ["1"])[0])
    constants = fit([evidence(folder / f"{name}.jsonl", network, every) for name in FILES])
    path = FOLDER / "calibration.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {network: constants}) + "\n")
    print(constants)
