import json
import os
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tokenizers.implementations import BertWordPieceTokenizer, ByteLevelBPETokenizer
from tokenizers.processors import RobertaProcessing

from sasi import HybridClassifier, SasiError, load
from sasi.encoder import graph as encoder_graph, vectors as encoding
from sasi.encoder.cache import VectorCache
from sasi.encoder.runtime import OnnxRuntime
from sasi.encoder.vectors import load_encoder
from tests.samples import FLAGS, REVIEWS, SEED, TEXTS

ENCODER = os.environ.get("SASI_TEST_ENCODER")
needs_encoder = pytest.mark.skipif(not ENCODER, reason="SASI_TEST_ENCODER names no encoder")
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "max_position_embeddings": 66,
}
ODD_TEXTS = ["", "naïve 😀 中文", "half a pair \ud83d", "on and " * 5000]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SASI_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SASI_DEVICE", "cpu")


@pytest.fixture
def tiny(tmp_path):
    """The folder of a small BERT with random weights."""
    folder, random = tmp_path / "tiny", np.random.default_rng(0)
    folder.mkdir()
    words = sorted({word for text in TEXTS[:100] for word in text.lower().split()})
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    BertWordPieceTokenizer({word: n for n, word in enumerate(words)}).save(
        str(folder / "tokenizer.json")
    )
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", **SIZES}))
    shapes = {"embeddings.LayerNorm": [32]}
    for kind, rows in [("word", len(words)), ("position", 66), ("token_type", 2)]:
        shapes[f"embeddings.{kind}_embeddings"] = [rows, 32]
    for layer in range(3):
        sizes = [[32, 32]] * 4 + [[32], [64, 32], [32, 64], [32]]
        shapes |= zip(
            (part.format(layer) for part in encoder_graph._BERT_LAYER), sizes, strict=True
        )
    weights = {}
    for part, shape in shapes.items():
        weights[f"{part}.weight"] = random.normal(len(shape) == 1, 0.2, shape).astype("f4")
        weights[f"{part}.bias"] = random.normal(0, 0.1, shape[0]).astype("f4")
    save_file(weights, folder / "model.safetensors")
    return folder


def python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_a_vector_depends_on_no_batch_thread_or_spacing(tiny, monkeypatch):
    encoder, texts = load_encoder(str(tiny)), [*TEXTS[:150], *ODD_TEXTS, TEXTS[0]]
    together = encoder.vectors(texts, cache=False)
    assert together.shape == (len(texts), encoder.width) and together.std(axis=0).all()
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    alone = [encoder.vectors([text.replace(" ", " \n ")], cache=False)[0] for text in texts]
    assert np.array_equal(together, alone)
    assert encoder.vectors([]).shape == (0, 32)


def test_neighbouring_weights_cannot_saturate_a_cpu_without_vnni():
    matrix = np.random.default_rng(0).uniform(-1, 1, (64, 500))
    whole, scale = encoder_graph.quantise(matrix)
    assert 255 * np.abs(whole[::2].astype(int) + whole[1::2]).max() < 2**15
    assert (np.abs(whole * scale - matrix) <= 0.501 * scale).all()


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "xlm-roberta", "electra"])
def test_vectors_and_checksum_are_those_of_transformers(tiny, kind, monkeypatch):
    torch, library = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    config = library.AutoConfig.for_model(kind, vocab_size=3000, pad_token_id=0, **SIZES)
    network = library.AutoModelForMaskedLM.from_config(config)
    for weight in network.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    network.save_pretrained(tiny)
    (tiny / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    tokeniser, texts = library.AutoTokenizer.from_pretrained(tiny), TEXTS[:30]
    with torch.inference_mode():
        ids = [torch.tensor([tokeniser(text)["input_ids"]]) for text in texts]
        states = [network.eval()(row, output_hidden_states=True).hidden_states for row in ids]
    expected = np.array([layers[2][0].mean(dim=0) for layers in states])

    encoder = load_encoder(str(tiny), 2)
    assert np.abs(encoder.vectors(texts) - expected).mean() < 0.1 * expected.std(axis=0).mean()
    if kind != "electra":  # which only torch runs
        format_1 = load_encoder(str(tiny), 2, encoder.checksum.partition("-")[0])
        assert format_1.vectors(texts) == pytest.approx(expected, abs=2e-3)
        monkeypatch.setenv("SASI_DEVICE", "cpu:0")  # torch, as on a GPU
        by_torch = load_encoder(str(tiny), 2, encoder.checksum)
        assert len({by_torch.identity, encoder.identity, format_1.identity}) == 3


def test_a_vocabulary_file_serves_as_the_tokeniser(tiny):
    before = load_encoder(str(tiny)).vectors(TEXTS[:20])
    words = json.loads((tiny / "tokenizer.json").read_bytes())["model"]["vocab"]
    (tiny / "vocab.txt").write_text("\n".join(sorted(words, key=words.get)), encoding="utf-8")
    (tiny / "tokenizer.json").unlink()
    assert np.array_equal(load_encoder(str(tiny)).vectors(TEXTS[:20], cache=False), before)


def test_robertas_vocabulary_and_merges_serve_as_the_tokeniser(tiny):
    pairs = ByteLevelBPETokenizer()
    pairs.train_from_iterator(TEXTS[:50], 280, special_tokens=["<s>", "</s>"], show_progress=False)
    pairs.post_processor = RobertaProcessing(("</s>", 1), ("<s>", 0))
    pairs.save(str(tiny / "tokenizer.json"))
    pairs.save_model(str(tiny))
    before = load_encoder(str(tiny)).vectors(TEXTS[:20])
    (tiny / "tokenizer.json").unlink()
    assert np.array_equal(load_encoder(str(tiny)).vectors(TEXTS[:20], cache=False), before)


def test_two_first_runs_agree_and_a_later_one_loads_no_runtime(tiny):
    code = """import sys, zlib
from sasi.encoder.vectors import load_encoder
print(zlib.crc32(load_encoder(sys.argv[1]).vectors([f"the {'a ' * n}" for n in range(60)])))
print(*sorted({"torch", "transformers", "onnxruntime"} & set(sys.modules)))"""
    first = [run.communicate()[0].split() for run in [python(code, tiny), python(code, tiny)]]
    later = python(code, tiny).communicate()[0].split()
    assert len(later) == 1
    assert {word for words in first for word in words} == {later[0], "onnxruntime"}
    assert all(words[0] == later[0] for words in first)


def test_a_run_killed_while_preparing_leaves_nothing_in_the_way(tiny, tmp_path):
    code = """import os, sys
from sasi.encoder import graph, vectors
graph.quantise = lambda matrix: os._exit(9)
vectors.load_encoder(sys.argv[1])"""
    with python(code, tiny) as killed:
        assert killed.wait() == 9
    assert list(tmp_path.glob("cache/encoders/*.part"))
    assert load_encoder(str(tiny)).vectors(["fine"]).any()
    assert not list(tmp_path.glob("cache/encoders/*.part"))


def test_an_interrupted_run_keeps_its_vectors(tiny, monkeypatch):
    def interrupted(batches, *_):
        yield from islice(batches, 3)
        raise KeyboardInterrupt

    encoder, texts, run, read = load_encoder(str(tiny)), TEXTS[:100], OnnxRuntime.run, []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(encoding, "track", interrupted)
        encoder.vectors(texts)
    monkeypatch.setattr(OnnxRuntime, "run", lambda self, ids: read.extend(ids) or run(self, ids))
    resumed = encoder.vectors(texts)
    assert 0 < len(read) <= len(set(texts)) - 3
    assert np.array_equal(resumed, encoder.vectors(texts, cache=False))


def cut_weights(folder):
    os.truncate(folder / "model.safetensors", 20_000)


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.layer.1.output.dense.weight"]
    save_file(weights, folder / "model.safetensors")


def configured(text):
    return lambda folder: (folder / "config.json").write_text(text)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "no tokeniser files"),
        (lambda folder: (folder / "tokenizer.json").write_text("{"), "cannot load the encoder"),
        (lambda folder: (folder / "model.safetensors").unlink(), "no weights"),
        (lambda folder: folder.rename(folder.with_name("moved")), "no such folder"),
        (cut_weights, "cut off"),
        (drop_a_weight, "encoder.layer.1.output.dense.weight' is missing"),
        (configured("[1"), "config.json is damaged"),
        (configured('{"model_type": "t5", "is_encoder_decoder": true}'), "not an encoder"),
        (configured('{"model_type": "mpnet"}'), "pip install '.[neural]'"),
    ],
)
def test_a_bad_folder_gets_one_message(sasi, tiny, monkeypatch, spoil, message):
    spoil(tiny)
    with monkeypatch.context() as patch:
        patch.setattr("sasi.errors.import_module", lambda name: __import__(f"absent_{name}"))
        run = sasi("train", SEED, "--out", "model", "--method", "encoder", "--encoder", tiny)
    assert run.code == 2
    assert message in " ".join(run.err.split())


def test_a_layer_past_the_last_is_refused(tiny):
    with pytest.raises(SasiError, match="has 3 layers, not 4"):
        load_encoder(str(tiny), 4)


def test_damaged_prepared_weights_are_noticed_and_prepared_again(tiny, tmp_path):
    before = load_encoder(str(tiny)).vectors(TEXTS[:5], cache=False)
    encoding._open.cache_clear()
    (weights,) = tmp_path.glob("cache/encoders/*/weights")
    with weights.open("r+b") as file:
        file.seek(weights.stat().st_size - 500)
        file.write(bytes(400))
    assert np.array_equal(load_encoder(str(tiny)).vectors(TEXTS[:5], cache=False), before)


def test_an_adapter_is_merged_by_both_runtimes(tiny, tmp_path, monkeypatch):
    lots, part = np.random.default_rng(1), "encoder.layer.0.output.dense"
    a, b = lots.normal(0, 0.3, (2, 64)).astype("f2"), lots.normal(0, 0.3, (32, 2)).astype("f2")
    save_file({f"{part}.a.weight": a, f"{part}.b.weight": b}, adapter := tmp_path / "adapter")
    plain, adapted = (load_encoder(str(tiny), adapter=each) for each in (None, adapter))
    assert plain.checksum == adapted.checksum and plain.identity != adapted.identity
    vectors = adapted.vectors(TEXTS[:20]).astype(float)
    moved = np.abs(vectors - plain.vectors(TEXTS[:20])).mean()
    pytest.importorskip("transformers")
    config = json.loads((tiny / "config.json").read_bytes()) | {"intermediate_size": 64}
    words = load_file(tiny / "model.safetensors")["embeddings.word_embeddings.weight"]
    (tiny / "config.json").write_text(json.dumps(config | {"vocab_size": len(words)}))
    monkeypatch.setenv("SASI_DEVICE", "cpu:0")
    by_torch = load_encoder(str(tiny), adapter=adapter).vectors(TEXTS[:20])
    assert np.abs(vectors - by_torch).mean() < moved / 4


def test_a_model_opens_with_its_encoder_in_another_folder(sasi, tiny):
    assert not sasi("train", SEED, "--out", "model", "--method", "encoder", "--encoder", tiny).code
    before = sasi("explain", "model", TEXTS[0], "--json").json["score"]
    tiny.rename(moved := tiny.with_name("moved"))
    assert "--encoder" in sasi("score", "model", SEED).err
    assert sasi("score", "model", SEED, "--encoder", moved).rows[0]["score"] == round(before, 6)
    assert not sasi("train", SEED, "--stack", "model", "--encoder", moved, "--out", "more").code


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's folders private by itself")
def test_the_cache_is_the_owners_alone_and_the_runtime_leaves_no_trace(tiny, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (tmp_path / "cache/vectors").mkdir(0o755, parents=True)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home))
    code = "import sys, sasi.encoder.vectors as v; v.load_encoder(sys.argv[1]).vectors(['a'])"
    with python(code, tiny) as run:
        assert run.wait() == 0
    assert not list(home.rglob("*"))
    for path in ("vectors", "vectors/vectors.sqlite"):
        assert (tmp_path / "cache" / path).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("changed", ["weights", "tokeniser"])
def test_a_changed_folder_shares_no_vectors_and_no_models(tiny, changed):
    model = HybridClassifier(encoder=str(tiny), layer=1).fit(TEXTS[:60], FLAGS[:60])
    assert model.predict(REVIEWS[:3]).shape == (3,)
    before = load_encoder(str(tiny), 1).vectors(TEXTS[:60])
    if changed == "weights":
        weights = load_file(tiny / "model.safetensors")
        save_file({name: -weight for name, weight in weights.items()}, tiny / "model.safetensors")
    else:
        text = (tiny / "tokenizer.json").read_text(encoding="utf-8")
        text = text.replace('"lowercase": true', '"lowercase": false')
        (tiny / "tokenizer.json").write_text(text.replace('"the"', '"eht"'), encoding="utf-8")
    assert not np.array_equal(load_encoder(str(tiny), 1).vectors(TEXTS[:60]), before)
    with pytest.raises(SasiError, match="has changed"):
        model.predict(REVIEWS[:3])


def test_the_cache_keeps_to_its_size_by_dropping_the_oldest(monkeypatch):
    monkeypatch.setenv("SASI_CACHE_MB", "2")
    cache, texts = VectorCache("one"), [str(number) for number in range(3000)]
    vectors = np.random.default_rng(0).normal(size=(3000, 768)).astype("f2")
    for start in range(0, 3000, 500):
        cache.put(texts[start : start + 500], vectors[start : start + 500])
        assert cache.path.stat().st_size <= 2_000_000
    read = np.zeros_like(vectors)
    found = cache.fill(texts, read)
    assert found[-900:].all() and not found[:1500].any()
    assert np.array_equal(read[found], vectors[found])
    assert not VectorCache("other").fill(texts, read).any()


@needs_encoder
def test_a_real_encoder_learns_saves_and_explains(tmp_path, monkeypatch):
    model = HybridClassifier(encoder=ENCODER).fit(TEXTS[:300], FLAGS[:300])
    scores = model.predict_proba(TEXTS[300:])[:, 1]
    flags = np.array(FLAGS[300:], bool)
    assert scores[flags].mean() > scores[~flags].mean() + 0.1
    why = model.explain(TEXTS[0])
    assert "encoder" in {reason.kind for reason in why.reasons}
    assert why.baseline + sum(r.contribution for r in why.reasons) == pytest.approx(
        why.decision, abs=1e-4
    )

    model.save(tmp_path / "model")
    monkeypatch.setenv("SASI_CACHE", str(tmp_path / "empty"))
    spaced = TEXTS[300].replace(" ", "   ") + " #irony"
    assert load(tmp_path / "model").predict_proba([spaced])[0, 1] == pytest.approx(
        scores[0], abs=1e-6
    )
