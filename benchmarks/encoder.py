"""The encoder beside all layers of the same model in float32, as SetFit runs them.

One core each, CPU time, best of three. Needs the neural extra.

python -m benchmarks.encoder [CORPORA_DIR] [roberta-base|roberta-large|all-MiniLM-L6-v2]
"""

import os
import random
from functools import partial

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, logging

from benchmarks.common import best_seconds, chosen, table, texts_of
from sasi.features.encoder import load_encoder
from sasi.text.sentences import split_sentences

OWNERS = {
    "roberta-base": "FacebookAI",
    "roberta-large": "FacebookAI",
    "all-MiniLM-L6-v2": "sentence-transformers",
}
SENTENCES = 2000
PEER_SENTENCES = 256  # the peer is slow, so it reads a sample of them
PEER_BATCH = 32


def in_float32(network, tokeniser, texts, layer):
    """As sentence-transformers encodes: sorted by length, in padded batches."""
    order, means = np.argsort([len(text) for text in texts]), []
    for start in range(0, len(texts), PEER_BATCH):
        batch = [texts[row] for row in order[start : start + PEER_BATCH]]
        coded = tokeniser(batch, padding=True, truncation=True, max_length=256, return_tensors="pt")
        with torch.inference_mode():
            states = network(**coded, output_hidden_states=True).hidden_states[layer]
        mask = coded["attention_mask"][..., None]
        means.append(((states * mask).sum(dim=1) / mask.sum(dim=1)).numpy())
    return np.vstack(means)[np.argsort(order)]


def row_of(short_name, sentences):
    name = f"{OWNERS[short_name]}/{short_name}"
    encoder, tokeniser = load_encoder(name), AutoTokenizer.from_pretrained(name)
    # Whole batches from along the sorted sentences: padded no more than in a run over them all.
    batches = np.array_split(sorted(sentences, key=len), len(sentences) // PEER_BATCH)
    picks = np.linspace(0, len(batches), 2 * PEER_SENTENCES // PEER_BATCH + 1)[1::2]
    sample = [str(text) for pick in picks for text in batches[int(pick)][:PEER_BATCH]]
    network = AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    peer = partial(in_float32, network, tokeniser, sample, encoder.layer)
    ours, theirs = best_seconds(partial(encoder.vectors, sentences, cache=False), peer)
    # The peer's time for all the sentences, by their tokens.
    tokens = [sum(map(len, tokeniser(texts)["input_ids"])) for texts in (sentences, sample)]
    theirs *= tokens[0] / tokens[1]
    exact = peer()
    error = np.sqrt(np.mean(((encoder.vectors(sample, False) - exact) / exact.std(axis=0)) ** 2))
    rates = (f"{len(sentences) / seconds:.0f}" for seconds in (ours, theirs))
    return short_name, encoder.layer, *rates, f"{theirs / ours:.1f}x", f"{error:.2f}"


if __name__ == "__main__":
    os.environ.update(OMP_NUM_THREADS="1", SASI_DEVICE="cpu", TOKENIZERS_PARALLELISM="false")
    torch.set_num_threads(1)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    reviews = random.Random(0).sample(texts_of("amazon-reviews"), SENTENCES)
    distinct = dict.fromkeys(" ".join(s.split()) for r in reviews for s in split_sentences(r))
    sentences = list(distinct)[:SENTENCES]
    table(
        "Review sentences a second; error in standard deviations of a coordinate",
        ["encoder", "layer", "sasi", "float32, all layers", "ratio", "error"],
        (row_of(name, sentences) for name in chosen(OWNERS)),
    )
