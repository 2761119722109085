import hashlib
import itertools
import pickle
import random

import numpy as np
import pytest

from sasi.text.copies import KnownTexts, copy_groups
from sasi.text.sketches import sketch
from sasi.text.tokeniser import tokenise

SHORT = "Don't you love it?"
MEDIUM = "Nothing says quality like a handle that comes off in your hand"
LONG = MEDIUM + " while the soup is still boiling and the guests are ringing at the door"
CHINESE = "等了整整两个小时才送到，汤全洒了，米饭也是凉的，真是太感谢这家店了"
RUSSIAN = "Спасибо огромное за посылку, которая шла всего три месяца и приехала совсем пустой"


def sketches(*texts):
    return sketch(tokenise(texts))


def are_copies(one, other):
    both = sketches(one, other)
    answers = {
        copy_groups(both).tolist() == [0, 0],
        bool(KnownTexts(both[:1]).holds(both[1:])[0]),
        bool(KnownTexts(both[1:]).holds(both[:1])[0]),
    }
    assert len(answers) == 1
    return answers.pop()


@pytest.mark.parametrize("text", ["Great kettle", "真快", SHORT, LONG, CHINESE, RUSSIAN])
@pytest.mark.parametrize(
    "form", ["RT @bob_1: {}", "{} #fail", "{} https://t.co/x 🙄❤️ :D", '"{}"!!! via @ann', " {}..."]
)
def test_decoration_makes_no_new_text(text, form):
    assert are_copies(text, form.format(text.upper()))


@pytest.mark.parametrize(
    "one, other",
    [
        (SHORT, "dont you love it"),
        (SHORT, "Don t you loveit"),
        (SHORT + " #a", SHORT + " #b #c"),
        (SHORT + " #Mondays", SHORT + " Mondays"),
        (MEDIUM, MEDIUM.replace("handle", "lid")),
        (MEDIUM, MEDIUM.replace("handle", "new handle")),
        (MEDIUM, MEDIUM + " -- Sent from my phone"),
        (LONG, LONG.replace("says", "spells").replace("door", "gate")),
        (LONG, f"RT @bob: {LONG}"[:70] + "… https://t.co/x"),
        (LONG + f" {RUSSIAN} {CHINESE}", LONG[:90] + "..."),
        (CHINESE, CHINESE.replace("米饭", "面条")),
        (CHINESE, CHINESE + " #外卖"),
        (CHINESE, CHINESE[:22] + "…"),
        (RUSSIAN, RUSSIAN.replace("три", "два")),
        ("🙄", "🙄"),
    ],
)
def test_near_copies(one, other):
    assert are_copies(one, other)


@pytest.mark.parametrize(
    "one, other",
    [
        ("I love it", "I hate it"),
        ("great product", "not a great product"),
        ("I would buy this kettle again and again", "I would not buy this kettle again and again"),
        ("I love #Mondays", "I love #pizza"),
        ("Oh great, the kettle broke after two days", "Oh great, the toaster broke after two days"),
        (MEDIUM, "Nothing says quality like a zip that splits on your trip"),
        (MEDIUM + " on Monday, as my aunt can tell you", MEDIUM + " while the soup is still hot"),
        ("dog bites man", "man bites dog"),
        ("味道很好", "味道不好"),
        ("送餐很快，味道很好", "送餐很慢，味道很好"),
        ("दिल अच्छा", "दाल अच्छी"),
        ("🙄", "😍"),
    ],
)
def test_different_texts(one, other):
    assert not are_copies(one, other)


def test_the_sentences_of_a_template_stay_apart_but_their_copies_do_not():
    slots = ["kettle lamp fan drill clock", "two three four five", "aunt boss son"]
    texts = [
        "I am so glad that the {} broke after {} days in front of my {}".format(*words)
        for words in itertools.product(*map(str.split, slots))
    ]
    copies = [f"RT @bob: {text}" for text in texts] + [f"{text} so true" for text in texts]
    assert copy_groups(sketches(*texts, *copies)).tolist() == [*range(60)] * 3
    known = KnownTexts(sketches(*texts[:40]))
    assert known.holds(sketches(*texts, *copies)).tolist() == ([True] * 40 + [False] * 20) * 3


def test_a_chain_of_small_changes_makes_no_giant_group():
    drifting = [" ".join(f"v{n}" for n in range(start, start + 30)) for start in range(400)]
    groups = copy_groups(sketches(*drifting))
    assert np.bincount(groups).max() < 20


def test_a_much_quoted_text_is_one_group():
    assert not copy_groups(sketches(LONG, *(f"word{n} {LONG}" for n in range(300)))).any()


def test_edited_copies_are_found_among_many_texts():
    rng = random.Random(0)
    vocabulary, weights = [f"w{n}" for n in range(300)], [1 / n for n in range(1, 301)]
    texts = [rng.choices(vocabulary, weights, k=rng.randint(12, 60)) for _ in range(3000)]
    first = sketches(*map(" ".join, texts))
    for words in texts:
        words[rng.randrange(len(words))] = "other"
    edited = sketches(*map(" ".join, texts))
    groups = copy_groups(np.concatenate([first, edited]))
    assert groups[:3000].tolist() == [*range(3000)]
    assert (groups[3000:] == groups[:3000]).mean() > 0.99
    held = pickle.loads(pickle.dumps(KnownTexts(first[:1500]))).holds(edited)
    assert held[:1500].mean() > 0.99 and not held[1500:].any()


def test_a_sketch_depends_on_its_text_alone():
    rng = random.Random(0)
    parts = [*"ab3 #@:;-'<.好🙄\n", "RT", "via", "...", "www.a.b", "not", " c d e "]
    texts = ["".join(rng.choices(parts, k=rng.randrange(12))) for _ in range(500)]
    assert np.array_equal(sketches(*texts), np.concatenate([sketches(text) for text in texts]))


def test_no_texts():
    assert not len(copy_groups(sketches())) and not len(
        KnownTexts(sketches(LONG)).holds(sketches())
    )
    assert KnownTexts(sketches()).holds(sketches(LONG)).tolist() == [False]


def test_sketches_never_change_since_models_hold_them():
    found = sketches(SHORT, f"RT @bob: {LONG} #fail…", CHINESE, RUSSIAN, "🙄", "")
    assert hashlib.sha256(found.tobytes()).hexdigest()[:16] == "88bb949317fd358f"
