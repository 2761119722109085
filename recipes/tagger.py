"""Fit the heads that mark a cue, a complaint and a device, on a detector's token vectors.

python -m recipes.tagger DATA NETWORK        such as roberta-base

A tenth of marks.jsonl is held out, and the figures on it are printed.
"""

import random
import sys
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from recipes.sources import ROOT, read, starter, written
from sasi.detector.own_words import own_words
from sasi.detector.shipped import FOLDER, MULTILINGUAL, NETWORKS
from sasi.detector.tagger import CONTEXT, DEVICES, Tagger, Tags, candidate_spans, word_edges
from sasi.detector.windows import WINDOW, as_read
from sasi.encoder.vectors import Offsets, evened
from sasi.features.view import Span

_HIDDEN, _EPOCHS, _BATCH, _RATE, _DROPOUT = 128, 20, 32, 3e-3, 0.35


@dataclass
class Marked:
    text: str
    spans: list[Span | None]  # the cue and the complaint
    device: str


def marked_texts(data: Path, multilingual: bool) -> list[Marked]:
    """marks.jsonl holds no text, only a hash of each and its spans."""
    rows = [*read(data / "labelled.jsonl.gz"), *starter(), *written()]
    texts = {
        sha256(evened(row["text"]).encode()).hexdigest()[:12]: evened(row["text"])
        for row in rows
        if multilingual or row.get("language", "en") == "en"
    }
    found = []
    for mark in read(ROOT / "recipes" / "marks.jsonl"):
        if (source := texts.get(mark["key"])) and mark["cue"]:
            text = as_read(own_words(source))
            phrases = [source[slice(*mark[k] or (0, 0))].lower() for k in ("cue", "complaint")]
            places = [text.lower().find(phrase) for phrase in phrases]
            spans = [
                (at, at + len(p)) if p else None for at, p in zip(places, phrases, strict=True)
            ]
            if min(places) >= 0:
                found.append(Marked(text, spans, mark["device"]))
    return found


def among_plain(marked: Marked, plain: list[str], lots: random.Random) -> Marked:
    """As it would stand in a window of a review."""
    before, after = (lots.choice(plain) if lots.random() < 0.7 else "" for _ in range(2))
    shift = len(before) + bool(before)
    text = f"{before} {marked.text} {after}".strip()
    spans = [span and (span[0] + shift, span[1] + shift) for span in marked.spans]
    return Marked(text, spans, marked.device) if len(text) <= WINDOW else marked


class Heads(nn.Module):
    """The trainable form of `Tagger`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, _HIDDEN)
        self.near = nn.Linear(CONTEXT * _HIDDEN, _HIDDEN)
        self.whole = nn.Linear(_HIDDEN, _HIDDEN)
        self.spans = nn.Linear(_HIDDEN, 6)
        self.device = nn.Linear(2 * _HIDDEN, len(DEVICES))
        self.drop = nn.Dropout(_DROPOUT)

    def loss(self, states: list[torch.Tensor], answers: list[tuple]) -> torch.Tensor:
        x = nn.utils.rnn.pad_sequence(states, batch_first=True).float()
        mask = (x != 0).any(dim=2, keepdim=True)
        narrow = self.drop(self.narrow(self.drop(x)).relu()) * mask
        padded = nn.functional.pad(narrow, (0, 0, CONTEXT // 2, CONTEXT // 2))
        around = torch.cat([padded[:, step : step + x.shape[1]] for step in range(CONTEXT)], 2)
        mean = narrow.sum(1, keepdim=True) / mask.sum(1, keepdim=True)
        hidden = narrow + self.drop((self.near(around) + self.whole(mean)).relu())
        total = torch.zeros(())
        for own, said, tokens, (first, last, right, device) in zip(
            hidden, self.spans(hidden), states, answers, strict=True
        ):
            opens, closes, inside = said.split(2, dim=1)
            sums = inside.cumsum(0)
            scores = opens[first] + closes[last] + sums[last] - sums[first] + inside[first]
            chances = nn.functional.pad(scores, (0, 0, 0, 1)).log_softmax(0)
            cue = own[first[right[0]] : last[right[0]] + 1]
            devices = self.device(torch.cat([cue.mean(0), own[: len(tokens)].mean(0)]))
            total -= chances[right[0], 0] + chances[right[1], 1] + devices.log_softmax(0)[device]
        return total / len(states)


def answer(marked: Marked, offsets: Offsets) -> tuple:
    """The candidate spans, the nearest of them to each mark (-1 for none), and the device."""
    starts, ends = word_edges(marked.text, offsets)
    first, last = candidate_spans(starts, ends)
    right = [
        int((abs(starts[first] - span[0]) + abs(ends[last] - span[1])).argmin()) if span else -1
        for span in marked.spans
    ]
    return torch.tensor(first), torch.tensor(last), right, list(DEVICES).index(marked.device)


def fit(examples: list[Marked], read: list[tuple[Offsets, np.ndarray]]) -> dict[str, torch.Tensor]:
    sample = np.vstack([states for _, states in read[:500]]).astype("f4")
    centre, spread = sample.mean(axis=0), sample.std(axis=0)
    states = [torch.tensor((own - centre) / spread).half() for _, own in read]
    answers = [answer(marked, offsets) for marked, (offsets, _) in zip(examples, read, strict=True)]
    torch.manual_seed(0)
    heads, lots = Heads(len(centre)), random.Random(0)
    optimiser = torch.optim.AdamW(heads.parameters(), _RATE, weight_decay=0.2)
    steps = _EPOCHS * -(-len(states) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
    for _ in range(_EPOCHS):
        order = sorted(range(len(states)), key=lambda n: len(states[n]) * lots.uniform(1, 1.5))
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        for batch in lots.sample(batches, len(batches)):
            heads.loss([states[n] for n in batch], [answers[n] for n in batch]).backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    weights = heads.state_dict()
    weights["narrow.weight"] = (weights["narrow.weight"] / torch.tensor(spread)).half()
    weights["narrow.bias"] -= weights["narrow.weight"].float() @ torch.tensor(centre)
    return weights


def report(examples: list[Marked], tags: list[Tags]) -> None:
    def agrees(one: Span, other: Span | None) -> bool:
        ours, theirs = set(range(*one)), set(range(*other or (0, 0)))
        return 2 * len(ours & theirs) >= len(ours | theirs)

    pairs = list(zip(tags, examples, strict=True))
    for name, right in {
        "cue": [agrees(t.cue, marked.spans[0]) for t, marked in pairs if t.cue],
        "complaint": [agrees(t.complaint, marked.spans[1]) for t, marked in pairs if t.complaint],
        "device": [t.device == DEVICES[marked.device] for t, marked in pairs if t.device],
    }.items():
        print(f"{name}: given for {len(right) / len(pairs):.0%}, as marked in {np.mean(right):.0%}")


def main(data: Path, name: str) -> None:
    lots, marked = random.Random(0), marked_texts(data, name == MULTILINGUAL)
    lots.shuffle(marked)
    held, kept = marked[: len(marked) // 10], marked[len(marked) // 10 :]
    plain = [
        as_read(own_words(row["text"]))
        for row in read(data / "labelled.jsonl.gz")
        if row["grade"] == 0 and row["source"] in ("hotels", "cars", "clothing")
    ]
    kept += [among_plain(each, plain, lots) for each in kept[: len(kept) // 3]]
    texts = [each.text for each in held + kept]
    found = dict(NETWORKS[name].open().read(texts, lambda _, at, states: (at, states.astype("f2"))))
    vectors = [found[place] for place in range(len(texts))]
    # Labels on top need the spread of sarcastic texts' vectors, and these are at hand.
    means = np.array([states.mean(axis=0, dtype="f4") for _, states in vectors])
    np.save(FOLDER / f"{name}.moments.npy", [means.mean(axis=0), means.std(axis=0)])
    weights = fit(kept, vectors[len(held) :])
    save_file(weights, FOLDER / f"{name}.tagger.safetensors")
    tagger = Tagger({key: part.float().numpy() for key, part in weights.items()})
    tagged = zip(held, vectors, strict=False)
    report(held, [Tags.of(tagger(m.text, at, states.astype("f4"))) for m, (at, states) in tagged])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
