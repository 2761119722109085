import random

import pytest

from sasi.features.texts import Texts
from sasi.ranking.findings import Entry, Finding, Leaders
from tests.samples import TEXTS

SKETCHES = list(Texts(TEXTS[:20]).sketches)


@pytest.mark.parametrize("seed", range(30))
def test_merged_rankings_equal_one_sort_of_everything(seed):
    draw = random.Random(seed)
    size, step = draw.randint(1, 25), draw.randint(1, 40)
    stream = [
        Finding(Entry({}, {}, "", n), draw.randrange(9), 0, False, draw.choice(SKETCHES))
        for n in range(200)
    ]
    whole = Leaders(size)
    for start in range(0, len(stream), step):
        part = Leaders(size)
        part.add(stream[start : start + step])
        whole.add(part.best())
    ordered = sorted(stream, key=lambda candidate: (-candidate.score, candidate.entry.line))
    marks = [candidate.sketch[0] for candidate in ordered]
    distinct = [c for place, c in enumerate(ordered) if c.sketch[0] not in marks[:place]]
    assert [c.entry.line for c in whole.best()] == [c.entry.line for c in distinct[:size]]
