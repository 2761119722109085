import random
import tracemalloc

import numpy as np
import pytest

from sasi.errors import SasiError
from sasi.patterns import components, matcher as matching
from sasi.patterns.alignment import align
from sasi.patterns.components import MAX_COMPONENTS
from sasi.patterns.matcher import SLOT, Matcher
from sasi.text.hashing import word_ids
from tests.patterns.reference import fits, reference_value

HFW_ONLY = {"the", "of", "not", ".", "!", ","}
LITERALS = ["the", "of", "not", ".", "!", "really", "good"]  # the last two also fill slots
WEIGHTS = {"alpha": 0.5, "gamma": 0.2}


def random_patterns(rng, count, longest=12):
    components = [*LITERALS, *[SLOT] * 5]
    return [" ".join(rng.choices(components, k=rng.randint(1, longest))) for _ in range(count)]


def random_text(rng, length):
    """Each text has its own few words and rates, so that long ones do not match everything."""
    words = rng.sample([*LITERALS, ",", "box", "cable"], rng.randint(2, 10))
    return rng.choices(words, [rng.random() ** 4 for _ in words], k=length)


def check(patterns, texts, like=None, **weights):
    """Compare with the reference, which reads `like` if the texts are too long for it."""
    expected = [
        [reference_value(p, t, HFW_ONLY, **weights) for p in patterns] for t in like or texts
    ]
    found = Matcher(patterns, HFW_ONLY, **weights).match(texts)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, expected, rtol=1e-6)


def aligned(pattern, tokens, hfw_only=HFW_ONLY, **weights):
    fills_slot = np.array([token not in hfw_only for token in tokens], bool)
    return align(pattern, word_ids(tokens), fills_slot, **weights)


def test_shared_cases(shared):
    heading, _, *lines = (shared / "match-cases.tsv").read_text().splitlines()
    hfw_only = set(heading.split()[2:])
    assert lines
    for line in lines:
        pattern, text, value, why = line.split("\t")
        value, tokens = pytest.approx(float(value), abs=1e-6), text.split()
        assert Matcher([pattern], hfw_only).match([tokens])[0, 0] == value, why
        assert aligned(pattern, tokens, hfw_only).value == value, why
        assert reference_value(pattern, tokens, hfw_only) == value, why


@pytest.mark.parametrize(
    ("pattern", "text", "kind", "value", "positions"),
    [
        ("the CW of", "not the end of it", "exact", 1, (1, 2, 3)),
        ("the CW of", "the , end , of the end , of", "sparse", 0.1, (5, 6, 8)),
        ("the CW of CW .", "the end , .", "incomplete", 0.06, (0, 1, 3)),
        ("the CW of", "of the", "none", 0, ()),
        ("good CW good", "good good good", "exact", 1, (0, 1, 2)),
        ("good CW good", "good good", "incomplete", 0.2 / 3, (0, 1)),
        ("! CW CW CW not", "red box lid !", "none", 0, ()),
        ("! . CW CW CW not", "red box lid ! .", "incomplete", 0.2 / 6, (3, 4)),
        ("CW not CW", "box not lid", "exact", 1, (0, 1, 2)),
        ("CW CW CW", "box , lid , cable", "sparse", 0.1, (0, 2, 4)),
        ("CW CW CW", "box lid", "none", 0, ()),
        ("not", "box not", "exact", 1, (1,)),
        ("the CW .", "the CW .", "exact", 1, (0, 1, 2)),
    ],
)
def test_worked_cases(pattern, text, kind, value, positions):
    assert Matcher([pattern], HFW_ONLY).match([text.split()])[0, 0] == np.float32(value)
    assert aligned(pattern, text.split()) == (kind, pytest.approx(value), positions)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("weights", [{}, WEIGHTS, {"alpha": 0.3, "gamma": 0}])
def test_agrees_with_the_reference(seed, weights):
    rng = random.Random(f"{seed} {weights}")
    texts = [random_text(rng, length) for length in [*range(25), 40, 70]]
    check(random_patterns(rng, 60), texts, **weights)


def test_the_longest_patterns():
    rng = random.Random(0)
    patterns = random_patterns(rng, 4, MAX_COMPONENTS) + [
        " ".join(["not CW"] * (MAX_COMPONENTS // 2))
    ]
    texts = [pattern.replace(SLOT, "box").split() for pattern in patterns]
    check(patterns, [texts[-1], texts[-1][1:], texts[0], [*texts[1][:3], ",", *texts[1][3:]]])


@pytest.mark.parametrize(
    "length", [253, 254, 255, 256, 257, 65_533, 65_534, 65_535, 65_536, 200_000]
)
def test_lengths_at_the_limit_of_each_integer_type(length):
    rng = random.Random(length)
    patterns = random_patterns(rng, 40, 8)
    # No pattern has a comma, so a run of them counts as one.
    start, end = random_text(rng, 6), random_text(rng, 6)
    long, short = ([*start, *[","] * commas, *end] for commas in (length - 12, 1))
    check(patterns, [long], like=[short])
    check(patterns, [end, long, start], like=[end, short, start])


@pytest.mark.parametrize(
    ("module", "name", "value"),
    [
        (components, "PIECE_TEXTS", (8, 16)),
        (components, "PIECE_TOKENS", 50),
        (components, "CHUNK_BYTES", 1000),
        (matching, "WALKS_AT_ONCE", 7),
    ],
)
def test_values_do_not_depend_on_how_the_work_is_cut(monkeypatch, module, name, value):
    rng = random.Random(0)
    matcher = Matcher(random_patterns(rng, 100), HFW_ONLY, **WEIGHTS)
    texts = [random_text(rng, rng.randrange(40)) for _ in range(61)]
    whole = matcher.match(texts)
    monkeypatch.setattr(module, name, value)
    np.testing.assert_array_equal(matcher.match(texts), whole)


def test_values_do_not_depend_on_the_batch_or_on_the_other_patterns():
    rng = random.Random(0)
    patterns = random_patterns(rng, 300)
    texts = [random_text(rng, rng.choice([0, 3, 9, 20, 300])) for _ in range(2100)]
    matcher = Matcher(patterns, HFW_ONLY)
    whole = matcher.match(texts)
    for row in [*range(0, 2100, 37), 1023, 1024, 2099]:
        np.testing.assert_array_equal(matcher.match([texts[row]])[0], whole[row])
    np.testing.assert_array_equal(Matcher(patterns[::7], HFW_ONLY).match(texts), whole[:, ::7])


def test_no_match_runs_from_one_text_into_the_next():
    check(["the CW of", "the CW"], [["the"], ["box", "of"], [], ["the", "box"], ["of"]])


def test_copies_and_prefixes():
    patterns = ["the CW", "the CW of", "the  CW", "the", "the CW of"]
    check(patterns, [["the", "end", "of"], ["the", ",", "end"]])
    assert Matcher(patterns).literals == ["the", "of"]


def test_nothing_to_match():
    assert Matcher([]).match([["box"], []]).shape == (2, 0)
    assert Matcher(["the CW of"]).match([]).shape == (0, 1)
    check(["the CW of", "CW", "the"], [[], []])
    check(["the", "the of"], [["the", "of"], ["of"]])


def test_patterns_of_one_or_two_literals_at_every_length():
    matcher = Matcher(["the of", "of"])
    for length in range(300):
        values = matcher.match([["the", *["box"] * length, "of"]])
        np.testing.assert_allclose(values, [[0.1 if length else 1, 1]])


def test_match_symbols_takes_coded_tokens():
    matcher = Matcher(["the CW of", "of CW the"])
    symbols = np.array([0, -1, 1, 1, 0], np.int8)
    values = matcher.match_symbols(symbols, symbols < 0, np.array([0, 3, 3, 5], np.uint32))
    np.testing.assert_allclose(values, [[1, 0], [0, 0], [0, 0.2 / 3]], rtol=1e-6)


def test_a_long_text_with_many_literals_takes_little_memory():
    words = [f"w{number}" for number in range(1000)]
    matcher = Matcher(
        [f"{words[i - 1]} {word} CW {word} {words[i - 2]}" for i, word in enumerate(words)]
    )
    text = words * 200
    tracemalloc.start()
    values = matcher.match([text])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (values == np.float32(0.1)).all()
    assert peak < 300 * len(text)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Matcher([" "]), "empty"),
        (lambda: Matcher(["not " * (MAX_COMPONENTS + 1)]), f"limit is {MAX_COMPONENTS}"),
        (lambda: Matcher("not CW much"), "not a string"),
        (lambda: Matcher(["not CW much"], "not"), "not a string"),
        (lambda: Matcher(["not CW much"]).match("not very much"), "list of tokens"),
        (lambda: Matcher(["not CW much"]).match([["not"], "not very much"]), "list of tokens"),
        (lambda: Matcher(["not CW much"], gamma=-1), "from 0 up"),
        (lambda: aligned("", []), "empty"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(SasiError, match=message):
        call()


def test_align_agrees_with_the_matcher():
    rng = random.Random(0)
    patterns = random_patterns(rng, 60)
    texts = [random_text(rng, length) for length in range(30)]
    values = Matcher(patterns, HFW_ONLY, **WEIGHTS).match(texts)
    for tokens, row in zip(texts, values, strict=True):
        for pattern, value in zip(patterns, row, strict=True):
            found = aligned(pattern, tokens, **WEIGHTS)
            assert found.value == pytest.approx(value)
            assert list(found.positions) == sorted(set(found.positions))
            unused = iter(pattern.split())
            assert all(any(fits(c, tokens[i], HFW_ONLY) for c in unused) for i in found.positions)
            if found.positions:  # every shorter stretch of the text matches less well
                span = found.positions[-1] - found.positions[0]
                stretches = (tokens[start : start + span] for start in range(0, len(tokens), 5))
                assert all(aligned(pattern, s, **WEIGHTS).value < found.value for s in stretches)
