import random

import numpy as np
import pytest

from sasi.features import hashed
from sasi.text.hashing import IdIndex
from sasi.text.ragged import offsets_of


def plain_columns(text, shortest, longest):
    """A text's columns, each n-gram hashed by itself."""
    columns = set()
    for size in range(shortest, longest + 1):
        for start in range(len(text) - size + 1):
            value = 0
            for symbol in text[start : start + size]:
                value = (value ^ symbol) * 0x9E3779B1 % 2**32
            columns.add(value >> 32 - hashed.COLUMN_BITS)
    return sorted(columns - {hashed.ABSENT})


@pytest.mark.parametrize("count", [0, 1, 2, 50, 5000])
@pytest.mark.parametrize("lengths", [[0], [0, 1, 2], [0, 1, 3, 20]])
def test_a_text_has_each_of_its_own_ngrams_once(count, lengths):
    rng = random.Random(count)
    texts = [rng.choices(range(1, 5), k=rng.choice(lengths)) for _ in range(count)]
    offsets = offsets_of(np.array([len(text) for text in texts], int))
    symbols = np.array([symbol for text in texts for symbol in text], np.uint32)
    view = hashed.HashedView(2, 5)
    expected = [plain_columns(text, 2, 5) for text in texts]

    assert hashed.presence(view.blocks(symbols, offsets), offsets).tolil().rows.tolist() == expected
    table = np.arange(1 << hashed.COLUMN_BITS)
    sums = hashed.sum_present(view.blocks(symbols, offsets), offsets, table)
    assert sums.tolist() == list(map(sum, expected))


@pytest.mark.parametrize("count", [0, 1, 253, 254, 255, 70_000])
def test_ids_are_found_also_where_they_share_their_highest_bits(count):
    ids = np.random.default_rng(count).integers(1, 2**64 - 2, count + 100, np.uint64)
    ids[1::3] = ids[::3][: len(ids[1::3])] + 1
    asked = np.append(ids, np.array([0, 2**64 - 1], np.uint64))
    assert IdIndex(ids[:count]).find(asked).tolist() == [*range(count), *[-1] * 102]
