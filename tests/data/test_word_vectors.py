import gzip

import numpy as np
import pytest

from sasi.errors import SasiError
from sasi.papers.word_vectors import read_word_vectors
from sasi.text.hashing import word_ids
from sasi.text.tokeniser import tokenise

GLOVE = "The 1 2 3\ndon’t -0.5 1e-2 0\nthe 9 9 9\n42 4 5 6\n"
FORMATS = {
    "glove.txt": GLOVE.encode(),
    "word2vec.txt": f"4 3\n{GLOVE}".encode(),
    "fasttext.vec": ("4 3\n" + GLOVE.replace("\n", " \n")).encode(),
    "fasttext.vec.gz": gzip.compress(f"4 3\n{GLOVE}".encode()),
    "windows.txt": (GLOVE + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs.tsv": GLOVE.replace(" ", "\t").encode(),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, most=10_000):
        (tmp_path / "vectors").write_bytes(content)
        return read_word_vectors(tmp_path / "vectors", most)

    return write_and_read


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_tokenisers_ids_and_the_first_spelling(read, name):
    ids, vectors = read(FORMATS[name])
    assert ids.tolist() == tokenise(["THE don't 42"]).words.tolist()
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, [[1, 2, 3], [-0.5, 0.01, 0], [4, 5, 6]])


def test_only_the_first_words_are_kept(read):
    content = FORMATS["word2vec.txt"]
    assert read(content, most=1)[1].tolist() == [[1, 2, 3]]


def test_odd_words_of_published_files_are_read(read):
    ids, vectors = read(b"a 1 2\n. . . 3 4\n\xc2\x85 5 6\ncaf\xc3 7 8\n# 9 0\n")
    assert ids[1] == word_ids([". . ."])[0]
    assert vectors[:, 0].tolist() == [1, 3, 5, 7, 9]


def test_many_random_vectors_come_back(read):
    written = np.random.default_rng(0).normal(size=(4500, 4)).astype(np.float32)
    lines = (f"w{i} " + " ".join(map(str, row)) for i, row in enumerate(written))
    assert (read("\n".join(lines).encode())[1] == written).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a 1 2\nb 1\n", "line 2: .* by 2 finite numbers"),
        (b"a 1 2\nb 1 2 3\n", "line 2: .* by 2 finite numbers"),
        (b"a 1 2\nb 1 x\n", "line 2: .* by 2 finite numbers"),
        (b"a 1 2\nb nan 1\n", "line 2: .* by 2 finite numbers"),
        (b"3 2\na 1 2\n", "promises 3 words"),
        (b"1 2\na " + np.float32([0.1, 1]).tobytes(), "not a .bin"),
        (b"text,label\nso good,1\n", "line 1: this is not a word followed"),
        (gzip.compress(GLOVE.encode())[:-9], "cut off or damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(SasiError, match=message):
        read(content)
