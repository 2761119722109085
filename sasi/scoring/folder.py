"""Scores each file into an output of its own, and skips those that are done.

For each output, a receipt in the folder's `.sasi` says which input it belongs to and, once it is
whole, what made it. A file that a person edited or put there is kept.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sasi import __version__
from sasi.cores import on_cores
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output, drafting, remove_drafts
from sasi.files.inputs import Input
from sasi.files.own_outputs import is_untouched
from sasi.files.reading import DELIMITER_OF, JSON_LINES, extension, open_bytes
from sasi.files.writing import encoder_for, writing
from sasi.models.file import model_bytes
from sasi.progress import counted, first_few, log, track
from sasi.scoring.batch import ScoredBatch, Totals, gather, score_piece
from sasi.scoring.sources import Job, Piece, pieces_of

RECEIPTS = ".sasi"
_KEPT_FORMATS = (*JSON_LINES, *DELIMITER_OF, ".json", ".xlsx", ".parquet")


@dataclass(frozen=True)
class Task:
    source: Input
    output: Path
    recipe: dict[str, Any]  # all that the output depends on
    replaceable: str | None = None  # the digest of what stood there at the start, if it may go
    edited: bool = False  # finished by an earlier run, and changed by a person since

    def with_input_hashed(self) -> "Task":
        return replace(self, recipe=self.recipe | {"input_sha256": _digest(str(self.source.path))})

    def earlier_totals(self, job: Job) -> Totals | None:
        """The counts of a finished output. A report needs more, so then nothing is skipped."""
        receipt = _read_receipt(_receipt_of(self.output))
        if job.options.report or receipt.get("recipe") != self.recipe or not self.output.is_file():
            return None
        if not self.edited and receipt.get("output_sha256") != _digest(self.output):
            return None
        counts = np.array(receipt["predicted"])
        tallies = {name: receipt[name] for name in ("empty", "in_training")}
        return replace(Totals.of(job), predicted=counts, skipped_files=1, **tallies)

    def pieces(self, job: Job) -> Iterator[Piece]:
        return pieces_of(self.source, job.options, encoder_for(self.output))

    def write(self, job: Job, results: Iterable[ScoredBatch]) -> Totals:
        if self.edited:
            return gather(job, results, lambda scored: None)
        unchanged = self.output.is_file() and _digest(self.output) == self.replaceable
        check_output(self.output, force=unchanged)
        with writing(self.output, [self.source.path]) as append:
            totals = gather(job, results, append)
        self.sign(
            output_sha256=_digest(self.output),
            predicted=totals.predicted.tolist(),
            empty=totals.empty,
            in_training=totals.in_training,
        )
        return totals

    def sign(self, **outcome: Any) -> None:
        with drafting(_receipt_of(self.output)) as stream:
            stream.write(json.dumps({"recipe": self.recipe, **outcome}, indent=2).encode())


def score_into_folder(job: Job, tasks: Sequence[Task], jobs: int | None = None) -> Totals:
    """On this machine. The cores share the pieces of all files, whether few or many."""
    totals, pending = Totals.of(job), []
    for task in track(map(Task.with_input_hashed, tasks), "Checking files", len(tasks)):
        if earlier := task.earlier_totals(job):
            totals.add(earlier)
        else:
            pending.append(task)
    pieces = _pieces_and_ends(job, pending)
    results = on_cores(partial(_score_unless_end, job), pieces, jobs, job.model.threaded)
    with closing(results):
        for task in track(pending, "Scoring files", len(pending)):
            totals.add(task.write(job, iter(results.__next__, None)))
    return totals


def _pieces_and_ends(job: Job, tasks: Sequence[Task]) -> Iterator[Piece | None]:
    for task in tasks:
        yield from task.pieces(job)
        yield None


def _score_unless_end(job: Job, piece: Piece | None) -> ScoredBatch | None:
    return None if piece is None else score_piece(job, piece)


@contextmanager
def folder_tasks(
    job: Job, sources: Sequence[Input], folder: PathName, force: bool = False
) -> Iterator[list[Task]]:
    """A task for each input. What killed runs and workers left is swept up before and after."""
    root = Path(folder).resolve()
    _check(sources, root, folder)
    model = hashlib.sha256(model_bytes(job.model)).hexdigest()
    recipe = {"sasi": __version__, "model_sha256": model, **asdict(job.options)}
    recipe |= asdict(sources[0].options)
    del recipe["report"]
    tasks, in_the_way = [], []
    for origin, (source, name) in _name_outputs(sources, root, folder).items():
        # Sentences quote the input's name as it was typed.
        own = {"input": origin, "source_file": source.name if job.options.sentences else None}
        if task := _cleared(Task(source, root / name, recipe | own), force):
            tasks.append(task)
        else:
            in_the_way.append(name)
    if edited := [task.output.name for task in tasks if task.edited]:
        log.info(
            f"Kept {_listed(edited, folder)}: edited since scoring. `force=True` scores afresh."
        )
    (root / RECEIPTS).mkdir(parents=True, exist_ok=True)
    _sweep(root, tasks)
    for task in tasks:
        if not _read_receipt(_receipt_of(task.output)):
            task.sign()
    yield tasks
    _sweep(root, tasks)
    if in_the_way:
        raise SasiError(
            f"kept {_listed(in_the_way, folder)}, which may hold labels or edits, so "
            f"{counted(len(in_the_way), 'input')} went unscored; any others are done. Move what "
            "was kept, or give `force=True` to replace it"
        )


def _cleared(task: Task, force: bool) -> Task | None:
    """None if a person's file stands where an output has yet to be written."""
    if not task.output.is_file():
        return task
    digest, receipt = _digest(task.output), _read_receipt(_receipt_of(task.output))
    if force or digest == receipt.get("output_sha256") or is_untouched(task.output, digest):
        return replace(task, replaceable=digest)
    finished = receipt.get("recipe") == task.with_input_hashed().recipe
    return replace(task, edited=True) if finished else None


def _listed(names: Sequence[str], folder: PathName) -> str:
    return first_few([str(Path(folder) / name) for name in names])


def _check(sources: Sequence[Input], root: Path, folder: PathName) -> None:
    if root.exists() and not root.is_dir():
        raise SasiError(f"cannot write into {folder}: it is a file; name a folder")
    for source in sources:
        path = Path(str(source.path))
        if source.path in (None, "-") or not path.is_file():
            raise SasiError(
                f"{source.name} can be read only once, so it cannot be scored into a folder; "
                "save it as a file first"
            )
        if root in (path.parent.resolve(), path.resolve().parent):
            raise SasiError(
                f"cannot write into {folder}: it holds the input {source.name}; name another folder"
            )


def _name_outputs(
    sources: Sequence[Input], root: Path, folder: PathName
) -> dict[str, tuple[Input, str]]:
    """By each input's path from the folder. An input keeps the name that an earlier run gave it."""
    receipts = {path.stem: _read_receipt(path) for path in (root / RECEIPTS).glob("*.json")}
    names = {found["recipe"]["input"]: name for name, found in receipts.items() if found}
    taken = {name.casefold() for name in names.values()}
    outputs: dict[str, tuple[Input, str]] = {}
    for source in sources:
        origin = str(Path(str(source.path)).resolve())
        with suppress(ValueError):  # on Windows, no path leads to another drive
            origin = os.path.relpath(origin, root)
        if origin not in names:
            names[origin] = name = _free_name(Path(str(source.path)).name, taken)
            taken.add(name.casefold())
        outputs.setdefault(origin, (source, names[origin]))
    if others := sum((root / names[origin]).exists() for origin in names.keys() - outputs.keys()):
        log.info(f"{folder} also holds the outputs of {others:,} other input(s), left as they are")
    return outputs


def _free_name(name: str, taken: set[str]) -> str:
    """The input's own name and format; a second `a.csv` becomes `a-2.csv`."""
    if extension(name) not in _KEPT_FORMATS:
        name = name[:-3] + ".jsonl.gz" if name.lower().endswith(".gz") else name + ".jsonl"
    cut = name.lower().rindex(extension(name))
    free, copy = name, 1
    while free.casefold() in taken:
        copy += 1
        free = f"{name[:cut]}-{copy}{name[cut:]}"
    return free


def _receipt_of(output: Path) -> Path:
    return output.parent / RECEIPTS / f"{output.name}.json"


def _read_receipt(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged, and the output is then made again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def _digest(path: PathName) -> str:
    with open_bytes(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _sweep(root: Path, tasks: Sequence[Task]) -> None:
    remove_drafts(root, (task.output.name for task in tasks))
    remove_drafts(root / RECEIPTS, (_receipt_of(task.output).name for task in tasks))
