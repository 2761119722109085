"""The page's audit on disk: the ranking as it stood, in the folder beside the labels file."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sasi.audit.rows import KEY_PARTS, AuditRows, find_rows, row_ids, text_id
from sasi.audit.sample import ADDED, HEAD, Design, Sample, strata_of
from sasi.data.labelled import AUDITED
from sasi.errors import SasiError

SKIPPED, SKIPPED_BEFORE = "skipped.txt", "skipped-before.txt"
_NAME = re.compile(r"audit(?:-([0-9]{1,9}))?\.npz")
_LEAST_COVERED = 0.25  # of an export's rows; with less, the audit was of another export


def notes_folder(labels: Path) -> Path:
    return labels.with_name(labels.name + ".sasi")


@dataclass(frozen=True)
class Frozen:
    sample: Sample
    trained: np.ndarray  # whether each row had trained the ranking
    labels: set[str]  # those that had trained the ranking
    added: int  # rows that the export has gained since
    removed: int


def saved_audits(folder: Path) -> dict[int, Path]:
    """By their numbers, the newest first."""
    names = (_NAME.fullmatch(path.name) for path in folder.glob("audit*.npz"))
    return dict(sorted(((int(n[1] or 1), folder / n[0]) for n in names if n), reverse=True))


def freeze(rows: AuditRows, labels: Sequence[str], random_state: int) -> bytes:
    content = io.BytesIO()
    np.savez(
        content,
        keys=rows.keys[rows.ranked],
        trained=rows.trained[rows.ranked],
        lessons=np.array(labels, "S"),  # the labels, under the name that saved audits use
        random_state=random_state % 2**63,
    )
    return content.getvalue()


def latest_audit(folder: Path, rows: AuditRows) -> Frozen | None:
    """The newest audit of this export, though rows may have come or gone."""
    for path in saved_audits(folder).values():
        try:
            with np.load(path) as archive:
                saved = dict(archive)
            keys, trained, design = (_older if "ids" in saved else _current)(saved)
        except Exception as error:  # a damaged archive raises any of half a dozen kinds
            raise SasiError(f"{path} is damaged; delete it to begin a new audit") from error
        today = rows.keys
        if "ids" in saved:
            today = _text_keys([text_id(row["text"]) for row in rows.read(range(len(rows)))])
        # In order of rank, so that the page and a file of its ranking pair equal rows alike.
        places = np.append(rows.ranked, -1)[find_rows(keys, today[rows.ranked], any_match=True)]
        if (present := places >= 0).sum() < _LEAST_COVERED * len(rows):
            continue
        added = rows.ranked[~np.isin(rows.ranked, places)]
        shares = np.zeros(ADDED + 1)
        shares[: len(design.shares)] = design.shares
        shares[ADDED] = max(len(added) / present.sum(), 0.05)
        strata = np.append(design.strata, np.full(len(added), ADDED))
        ids = np.append(design.ids, row_ids(rows.keys[added]))
        design = replace(design, strata=strata, shares=shares, ids=ids)
        sample = Sample(rows, design, np.append(places, added), places[present & ~trained])
        labels = set(saved["lessons"].astype(str).tolist())
        trained = np.isin(np.arange(len(rows)), places[trained])
        return Frozen(sample, trained, labels, len(added), int((~present).sum()))
    return None


def _current(saved: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, Design]:
    keys, trained = saved["keys"], saved["trained"]
    return keys, trained, Design.of(keys, trained, None, int(saved["random_state"]))


def _older(saved: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, Design]:
    """The first format knew rows by text and rank, and put training rows just below the top."""
    keys = _text_keys(saved["ids"].astype(str).tolist())
    untrained, random_state = saved["numbers"].tolist()
    trained = np.zeros(len(keys), bool)
    trained[min(untrained, HEAD[-1][0]) :][: len(keys) - untrained] = True
    return keys, trained, design_by_rank(len(keys), None, random_state)


def design_by_rank(rows: int, flagged: int | None, random_state: int) -> Design:
    """How audits of the first format were drawn. Only a ranking's showed the stars."""
    ranks = np.arange(1, rows + 1, dtype=np.uint64)
    return Design(*strata_of(rows, flagged), ranks, random_state, 2 if flagged is None else 1)


def _text_keys(ids: list[str]) -> np.ndarray:
    keys = np.zeros((len(ids), KEY_PARTS), np.uint64)
    keys[:, 0] = np.array([int(each, 16) for each in ids], np.uint64)
    return keys


def skipped_keys(folder: Path, name: str = SKIPPED) -> set[str]:
    """They are kept out of the labels file, where they would be rows without a label."""
    text = (folder / name).read_text(errors="replace") if (folder / name).is_file() else ""
    return {key for key in text.split() if key.count("-") > 1}


def skipped_in(folder: Path) -> list[str]:
    """The audit's texts that were passed over, also if they are now to be asked again."""
    keys = skipped_keys(folder) | skipped_keys(folder, SKIPPED_BEFORE)
    return [key.split("-")[1] for key in keys if key.startswith(AUDITED)]
