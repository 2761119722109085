import csv
import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from sasi.data.public import CORPORA, CorpusPart


@pytest.fixture
def mirror(monkeypatch):
    """A server on loopback, set as the mirror. Fill the mapping with paths and their bytes."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SASI_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield files
        server.shutdown()


@pytest.fixture
def small_semeval(mirror, monkeypatch):
    corpus = CORPORA["semeval2018"]

    def publish(path, content):
        mirror[f"/{corpus.publisher.repository}/{corpus.publisher.commit}/{path}"] = content
        return path, hashlib.sha256(content).hexdigest()

    header = b"Tweet index\tLabel\tTweet text\n"
    train = publish("train.txt", header + b'1\t1\t"Great\n2\t0\tFine\n')
    gold = publish("gold.txt", header + b"1\t1\tLovely rain #irony\n")
    texts = publish("input.txt", b"tweet index\ttweet text\n1\tLovely rain\n")
    splits = (CorpusPart("train", *train), CorpusPart("test", *gold, CorpusPart("test", *texts)))
    monkeypatch.setitem(CORPORA, "semeval2018", replace(corpus, splits=splits))
    return mirror


def rows(path):
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def test_list_shows_terms_and_citations(sasi):
    assert "CC BY-NC-SA" in sasi("corpora", "list").out
    assert "Oraby" in sasi("corpora", "list", "--json").json["sarcasm-v2-gen"]["citation"]


def test_get_writes_json_lines_without_the_label_hashtags(sasi, small_semeval):
    run = sasi("corpora", "get", "semeval2018", "--out", "data")
    assert "Van Hee" in run.out
    assert "CC BY-NC-SA" in run.out
    assert rows("data/semeval2018.test.jsonl") == [{"text": "Lovely rain", "label": 1}]
    assert [row["text"] for row in rows("data/semeval2018.train.jsonl")] == ['"Great', "Fine"]


@pytest.mark.parametrize(("content", "message"), [(b"changed", "SHA-256"), (None, "cannot fetch")])
def test_a_bad_download_writes_nothing(sasi, small_semeval, content, message):
    last, _ = small_semeval.popitem()
    if content:
        small_semeval[last] = content
    run = sasi("corpora", "get", "semeval2018")
    assert (run.code, message in run.err) == (2, True)
    assert not list(Path().iterdir())


def test_an_unknown_name_lists_the_known_ones(sasi, mirror):
    run = sasi("corpora", "get", "semeval")
    assert (run.code, "acl2014-irony" in run.err) == (2, True)


@pytest.mark.parametrize("name", CORPORA)
def test_the_published_files_give_the_reference_rows(sasi, mirror, shared, name):
    upstream = shared / "corpora" / "upstream"
    for file in csv.DictReader((upstream / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"):
        mirror["/{repo}/{commit}/{path}".format(**file)] = (upstream / file["file"]).read_bytes()

    def content(path):
        return [(row["text"].split(), row["label"]) for row in rows(path)]

    written = sasi("corpora", "get", name, "--json").json["files"]
    assert len(written) == len(CORPORA[name].splits)
    for path in written:
        assert content(path) == content(shared / "corpora" / path)
