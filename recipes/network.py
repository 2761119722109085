"""An encoder with a linear head on its mean token vector, and the loop that tunes it."""

import random
from collections.abc import Callable, Sequence

import torch
from torch import nn
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MOST_TOKENS = 128
_WARM_UP = 0.06  # of the steps
_SORTED_BATCHES = 50  # so many batches are sorted by length together, to spare padding

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


class LowRank(nn.Module):
    """A frozen linear layer plus a trained change of low rank (LoRA, Hu et al. 2022)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.a = nn.Linear(frozen.in_features, rank, bias=False)
        self.b = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.b.weight)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.frozen(x) + self.b(self.a(x))


class Network(nn.Module):
    """With a `rank`, only low-rank changes are tuned; without, all but the embeddings."""

    def __init__(self, name: str, layers: int, outputs: int, rank: int = 0) -> None:
        super().__init__()
        self.tokeniser = AutoTokenizer.from_pretrained(name)
        self.body = AutoModel.from_pretrained(
            name, num_hidden_layers=layers, add_pooling_layer=False
        )
        (self.body if rank else self.body.embeddings).requires_grad_(False)
        for path, module in list(self.body.named_modules()):
            if rank and isinstance(module, nn.Linear):
                self.body.set_submodule(path, LowRank(module, rank))
        self.head = nn.Linear(self.body.config.hidden_size, outputs)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.centre, self.spread = torch.zeros(1, device=DEVICE), torch.ones(1, device=DEVICE)
        self.to(DEVICE).eval()

    def vectors(self, texts: Sequence[str]) -> torch.Tensor:
        batch = self.tokeniser(
            list(texts), padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="pt"
        ).to(DEVICE)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            states = self.body(**batch).last_hidden_state.float()
        mask = batch["attention_mask"][..., None]
        return (states * mask).sum(1) / mask.sum(1)

    def forward(self, texts: Sequence[str]) -> torch.Tensor:
        return self.head((self.vectors(texts) - self.centre) / self.spread)

    @torch.no_grad()
    def read(self, texts: Sequence[str], with_head: bool = True) -> torch.Tensor:
        """The outputs, or the vectors, of any number of texts."""
        order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        step = self.forward if with_head else self.vectors
        batches = [order[start : start + 64] for start in range(0, len(order), 64)]
        found = torch.cat([step([texts[place] for place in batch]) for batch in batches])
        return found[torch.tensor(order).argsort()]

    def tune(
        self,
        texts: Sequence[str],
        targets: torch.Tensor,
        loss: Loss,
        batch_size: int,
        rate: float,
        head_rate: float,
        lots: random.Random,
    ) -> None:
        """One pass over the texts: AdamW, with warm-up and linear decay."""
        sample = self.read(texts[:500], with_head=False)
        self.centre, self.spread = sample.mean(0), 4 * sample.std(0)
        batches = []
        for start in range(0, len(texts), span := batch_size * _SORTED_BATCHES):
            some = sorted(range(start, min(start + span, len(texts))), key=lambda p: len(texts[p]))
            batches += [some[at : at + batch_size] for at in range(0, len(some), batch_size)]
        lots.shuffle(batches)
        tuned = [weight for weight in self.body.parameters() if weight.requires_grad]
        groups = [{"params": tuned}, {"params": self.head.parameters(), "lr": head_rate}]
        optimiser, steps = torch.optim.AdamW(groups, rate), len(batches)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        )
        for batch in (bar := tqdm(batches, mininterval=30)):
            error = loss(self([texts[place] for place in batch]), targets[batch].to(DEVICE))
            error.backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            bar.set_postfix(loss=error.item(), refresh=False)
