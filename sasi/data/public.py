"""The public corpora that `sasi corpora get` knows, their terms, and how they are fetched."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sasi.data.corpus import read_corpus
from sasi.data.labelled import find_labels, read_file
from sasi.errors import SasiError
from sasi.files.atomic import check_output
from sasi.files.chunks import Record
from sasi.files.inputs import as_inputs
from sasi.files.writing import write_rows
from sasi.progress import log


@dataclass(frozen=True)
class Publisher:
    """The authors' GitHub repository."""

    repository: str
    commit: str
    terms: str
    citation: str


@dataclass(frozen=True)
class CorpusPart:
    """A file in the repository, pinned by its hash. `texts` replaces its texts, row for row."""

    name: str
    path: str
    sha256: str
    texts: "CorpusPart | None" = None


@dataclass(frozen=True)
class PublicCorpus:
    """`labels` maps the published labels to the written ones."""

    about: str
    publisher: Publisher
    labels: Mapping[int | str, int | str]
    splits: tuple[CorpusPart, ...]


_NO_TERMS = "None stated; ask the authors before passing it on."
_BINARY: Mapping[int | str, int | str] = {0: 0, 1: 1}

_SEMEVAL = Publisher(
    "Cyvhee/SemEval2018-Task3",
    "313b94c080e78544d6504192c8a1d425f6b7d719",
    "CC BY-NC-SA 4.0; for academic use only, not to be passed on, and reserved for the task's "
    "participants, and for others on request to its organisers.",
    "Van Hee, Lefever and Hoste (2018), SemEval-2018 Task 3.",
)
_ISARCASM = Publisher(
    "iabufarha/iSarcasmEval",
    "dfc708b53bde1bb571abfb5692f63231c2232195",
    "MIT licence.",
    "Abu Farha, Oprea, Wilson and Magdy (2022), SemEval-2022 Task 6: iSarcasmEval, "
    "Intended Sarcasm Detection in English and Arabic.",
)
_SARCASM_V2 = Publisher(
    "soraby/sarcasm2",
    "d14f736803d0720ca7f2df84b9f71b45d5b45777",
    _NO_TERMS,
    "Oraby et al. (2016), Sarcasm Corpus V2.",
)
_ACL_2014 = Publisher(
    "bwallace/ACL-2014-irony",
    "3300ccb71ac6f0aeb6a321b5948962abf8172d42",
    _NO_TERMS,
    "Wallace, Choe, Kertz and Charniak (2014), ACL 2014.",
)

# The gold files' tweets still carry #irony, #not and #sarcasm, which give the label away.
_SEMEVAL_TEST_TEXTS = CorpusPart(
    "test",
    "datasets/test_TaskA/SemEval2018-T3_input_test_taskA_emoji.txt",
    "058bb68471e27acd46e0859db07912f9e0822cc1e9494635cb342774a34dea4c",
)


def _forum_posts(about: str, part: str, sha256: str) -> PublicCorpus:
    source = CorpusPart("", f"sarcasm_v2/{part}-sarc-notsarc.csv", sha256)
    return PublicCorpus(about, _SARCASM_V2, {"notsarc": 0, "sarc": 1}, (source,))


CORPORA = {
    "semeval2018": PublicCorpus(
        "English tweets, ironic or not",
        _SEMEVAL,
        _BINARY,
        (
            CorpusPart(
                "train",
                "datasets/train/SemEval2018-T3-train-taskA_emoji.txt",
                "aa2b955b4e80f96e98b0bc9a1db70ccfcdf13221570c04329f8e499e230ea923",
            ),
            CorpusPart(
                "test",
                "datasets/goldtest_TaskA/SemEval2018-T3_gold_test_taskA_emoji.txt",
                "b63a3825aee72592d7e565d3f8c75ff6ce695fa67ea28f2c5c0c4171f67bc5cd",
                _SEMEVAL_TEST_TEXTS,
            ),
        ),
    ),
    "semeval2018-b": PublicCorpus(
        "The same tweets, by kind of irony",
        _SEMEVAL,
        {0: "not_ironic", 1: "clash", 2: "situational", 3: "other"},
        (
            CorpusPart(
                "train",
                "datasets/train/SemEval2018-T3-train-taskB_emoji.txt",
                "1bf861ee4dd3e3fa5441451ac84b091b226ce2e87f6a2998987d8219c88d0529",
            ),
            CorpusPart(
                "test",
                "datasets/goldtest_TaskB/SemEval2018-T3_gold_test_taskB_emoji.txt",
                "586c4f071199ed9f5fa0cbf85958001a72c3b43b9d4796a38ab6116ae54d551b",
                _SEMEVAL_TEST_TEXTS,
            ),
        ),
    ),
    "isarcasm-en": PublicCorpus(
        "English tweets, by their writers' intent",
        _ISARCASM,
        _BINARY,
        (
            CorpusPart(
                "train",
                "train/train.En.csv",
                "fde737b69caffbcf81ebe79858ad16ac21881573c308343cd5219c4f7a800ae7",
            ),
            CorpusPart(
                "test",
                "test/task_A_En_test.csv",
                "0ea25619ca3358ecc8440daac1b9bba4d18455bf5b76d874d8dd6a959e72fc49",
            ),
        ),
    ),
    "isarcasm-ar": PublicCorpus(
        "Arabic texts, by their writers' intent",
        _ISARCASM,
        _BINARY,
        (
            CorpusPart(
                "train",
                "train/train.Ar.csv",
                "7a13a6ee8082c7a2f0bfd0d0e2b8bd06549ccb1feff7c013afdd509d473672f0",
            ),
            CorpusPart(
                "test",
                "test/task_A_Ar_test.csv",
                "03c3c99aeac2209bdac5466542fff948bf036591d2600c778c13e6a83ecdb7e3",
            ),
        ),
    ),
    "sarcasm-v2-gen": _forum_posts(
        "Forum posts, general sarcasm",
        "GEN",
        "2240c3c4ef43b413f096efd54d6faddf55c816f32a0bf8da7101d1ccd06a99ad",
    ),
    "sarcasm-v2-hyp": _forum_posts(
        "Forum posts with hyperbole",
        "HYP",
        "d487a413d33a549e08eae6a242a9b8fe273be616fc12348d25d2af4e9be1e892",
    ),
    "sarcasm-v2-rq": _forum_posts(
        "Forum posts with rhetorical questions",
        "RQ",
        "73aaa1d8a55a86fb832cc888afce1c2658997d4d03d712dd87418165bb3a83ae",
    ),
    "acl2014-irony": PublicCorpus(
        "Reddit comments, ironic or not",
        _ACL_2014,
        {-1: 0, 1: 1},
        (
            CorpusPart(
                "",
                "irony-labeled.csv",
                "11f4d0964bd9c5c8363de2920612f5d926a4e6b3a8ab9187da2c33cfc0fdd02b",
            ),
        ),
    ),
}


GITHUB = "https://raw.githubusercontent.com"


def find_corpus(name: str) -> PublicCorpus:
    if name.lower() not in CORPORA:
        raise SasiError(f"there is no corpus {name!r}; choose from {', '.join(CORPORA)}")
    return CORPORA[name.lower()]


def get_corpus(
    name: str, folder: Path, mirror: str | None = None, force: bool = False
) -> dict[Path, int]:
    """Write the corpus's files into the folder, once all have arrived. Returns their rows.

    A mirror serves each file at MIRROR/OWNER/REPOSITORY/COMMIT/PATH, as GitHub does.
    """
    corpus = find_corpus(name)
    base = (mirror or GITHUB).rstrip("/")
    if not base.startswith(("http://", "https://")):
        raise SasiError(f"the mirror {base!r} must start with http:// or https://")
    with tempfile.TemporaryDirectory(prefix="sasi-") as downloads:
        splits = {split.name: _rows(corpus, split, base, downloads) for split in corpus.splits}
    folder.mkdir(parents=True, exist_ok=True)
    counts = {}
    for split, rows in splits.items():
        path = folder / ".".join(filter(None, [name.lower(), split, "jsonl"]))
        check_output(path, (), force)
        counts[path] = write_rows(path, rows)
    return counts


def _rows(corpus: PublicCorpus, split: CorpusPart, base: str, downloads: str) -> list[Record]:
    """Other columns are left out: some, such as iSarcasm's rephrasing, give the label away."""
    file = read_file(*as_inputs(_download(corpus.publisher, split, base, downloads)))
    find_labels([file])
    rows = file.rows
    if split.texts:
        rows = list(read_corpus(_download(corpus.publisher, split.texts, base, downloads)))
    return [
        {"text": row["text"], "label": corpus.labels[label]}
        for row, label in zip(rows, file.labels, strict=True)
    ]


def _download(publisher: Publisher, source: CorpusPart, base: str, downloads: str) -> str:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    address = f"{base}/{publisher.repository}/{publisher.commit}/{source.path}"
    log.info(f"Fetching {source.path}")
    try:
        return pooch.retrieve(address, source.sha256, Path(source.path).name, downloads)
    except OSError as error:  # the errors of requests are among these
        raise SasiError(
            f"cannot fetch {source.path} ({error}); check the connection, "
            "or name a mirror with `mirror=` or SASI_MIRROR"
        ) from None
    except ValueError:
        raise SasiError(
            f"{source.path} arrived with the wrong SHA-256, so it is not the published file; "
            "try again, or use another mirror"
        ) from None
