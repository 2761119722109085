"""The encoder beside all layers of the same model in float32, as SetFit runs them.

One core each, CPU time, best of three. Needs the neural extra.

python -m benchmarks.encoder [CORPORA_DIR] [roberta-base|roberta-large|all-MiniLM-L6-v2]
"""

import os
import random
from functools import partial
from itertools import chain

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer, logging

from benchmarks.common import best_seconds, chosen, table, texts_of
from sasi.encoder.vectors import load_encoder
from sasi.text.sentences import split_sentences

OWNERS = {
    "roberta-base": "FacebookAI",
    "roberta-large": "FacebookAI",
    "all-MiniLM-L6-v2": "sentence-transformers",
}
SENTENCES = 2000
PEER_BATCHES = 6  # the peer is slow, so it reads a sample of them
PEER_BATCH = 32


def in_float32(network, tokeniser, batches, layer):
    means = []
    for batch in batches:
        coded = tokeniser(batch, padding=True, truncation=True, max_length=256, return_tensors="pt")
        with torch.inference_mode():
            states = network(**coded, output_hidden_states=True).hidden_states[layer]
        mask = coded["attention_mask"][..., None]
        means.append(((states * mask).sum(dim=1) / mask.sum(dim=1)).numpy())
    return np.vstack(means)


def some_batches(sentences, length):
    """Whole batches from along the sorted sentences: padded no more than in a run over all."""
    ordered = sorted(sentences, key=length)
    starts = np.linspace(0, len(ordered) - PEER_BATCH, 2 * PEER_BATCHES + 1, dtype=int)[1::2]
    return [ordered[start : start + PEER_BATCH] for start in starts]


def row_of(short_name, sentences):
    name = f"{OWNERS[short_name]}/{short_name}"
    encoder, tokeniser = load_encoder(name), AutoTokenizer.from_pretrained(name)
    network = AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    tokens = {text: len(tokeniser(text)["input_ids"]) for text in sentences}
    # SetFit sorts by characters. Sorting by tokens leaves almost no padding, and is harder to beat.
    samples = [some_batches(sentences, length) for length in (len, tokens.get)]
    peers = [partial(in_float32, network, tokeniser, batches, encoder.layer) for batches in samples]
    ours, *theirs = best_seconds(partial(encoder.vectors, sentences, cache=False), *peers)
    cells = []
    for seconds, batches in zip(theirs, samples, strict=True):
        whole = seconds * sum(tokens.values()) / sum(tokens[text] for text in chain(*batches))
        cells.append(f"{len(sentences) / whole:.0f} ({whole / ours:.1f}x)")
    exact, quantised = peers[1](), encoder.vectors(chain(*samples[1]), cache=False)
    error = np.sqrt(np.mean(((quantised - exact) / exact.std(axis=0)) ** 2))
    return short_name, encoder.layer, f"{len(sentences) / ours:.0f}", *cells, f"{error:.2f}"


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
        ["encoder", "layer", "sasi", "float32, by characters", "float32, by tokens", "error"],
        (row_of(name, sentences) for name in chosen(OWNERS)),
    )
