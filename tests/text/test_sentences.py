import random

import pytest

from sasi.errors import SasiError
from sasi.text import sentences
from sasi.text.sentences import split_sentences

# Each text is its sentences, with a bar at every cut.
CUT = [
    "What a treat! 🙄| Tomorrow I cook.",
    "What a treat!🙄🙄| Tomorrow I cook.",
    "So sturdy. 👍🏽 ❤️| It fell over.",
    "Money well spent. /s",
    "Money well spent.\n\n/s",
    "Money well spent. /s| The lid is gone.",
    "Money well spent. (!)| The lid is gone. ;-)",
    "Money well spent. #not #fail| The lid is gone. lol",
    "Money well spent. NOT!| Not one part fits.",
    "It came.| #Acme makes junk.",
    "It came.|\n\n🔥 The good parts come next.",
    "1. It drips.| 2. It hums.| 10. It stops.",
    "Faults: 1. It drips.| 2. It hums.",
    "Faults:|\n- it drips|\n- it hums",
    "1. It drips.| It hums.|\n2. It stops.| I wept.|\n(3) No lid|\n(4) No plug",
    "It drips, hums, etc.|  It stops.",
    "I give it 2.| It drips.",
    "It holds 12 oz. and no more.| It weighs 3 lbs.| That is a lot.",
    "Ugh :( It tore.| I wrote to them.| They sent another :)| Fine.",
    "We ❤ New York.",
    'The pan is 9" wide.| It warps.| The lid is 8" wide.',
    'The box says "Strong. Safe. Quiet." on it.| It is not.',
    'It says "never leaks."| It leaks.',
    'It leaks.| "Sealed" is a joke.',
    "It came (late. very late) on Monday.| (I had left.)| Fine.",
    "It came (late.| I had left.| Fine.",
    "Time for plan B\u00a0.| It tore.",
    "It tore.|\u00a0I wept.",
    "it tore.| i wrote to them.| no answer",
    "wow!!!| it tore!!!| what?!| never again",
    "It tore.|I wrote.|Thanks a lot!|Really",
    "Well... it tore...| Lovely…| Thanks.",
    "... and then it tore.| Lovely. ...",
    "Dr. Lee paid $3.50 at shop.example.com today.| Why?",
    "真快。🙄|等了两个小时！|还会再来吗？",
    "क्या बात है।| बहुत बढ़िया।",
]


@pytest.mark.parametrize("marked", CUT)
def test_cuts(marked):
    assert split_sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_long_quotation_is_cut_too():
    assert len(split_sentences('He wrote "' + "It tore in a day. " * 19 + 'Bye." I left.')) == 21


def test_languages():
    text = "Er kam am 3. Mai an. Gut."
    assert split_sentences(text, "DE-at") == ["Er kam am 3. Mai an.", "Gut."]
    for unknown in ("german", "xx", ""):
        with pytest.raises(SasiError, match="no language code.*`language=`"):
            split_sentences(text, unknown)


@pytest.mark.parametrize(
    "sentence", ["这家店送餐真快。", "It tore in a day, Dr. Lee. ", "很" * 4999 + "。"], ids=len
)
def test_the_library_sees_a_long_text_in_small_windows(sentence, monkeypatch):
    seen, segment = [], sentences.segment
    monkeypatch.setattr(sentences, "segment", lambda *a: seen.append(len(a[1])) or segment(*a))
    times = 200_000 // len(sentence)
    assert split_sentences(sentence * times) == [sentence.strip()] * times
    assert max(seen) <= 2000 and sum(seen) < 500_000


PARTS = [
    *"aAbZéßİǅяЖ好あกا1٣²_ .....!?,:;'\"()[]<>«»“”‘’「」-—*#/@\n\n\r\t\0。！？…।؟։",
    *"\x1c\x85\xa0\u1680\u2003\u200b\u200d\u2028\u202f\u3000\ufeff\u0301\ufe0f\ud83d🙄🇳",
    *[
        "Dr",
        "e.g",
        "No",
        "plan B",
        "It",
        " it ",
        "1.",
        ":(",
        ":)",
        "/s",
        "lol",
        "lbs.",
        ". ",
        "a@b.c",
    ],
]


@pytest.mark.parametrize("language", ["en", "de", "es", "fr", "ru", "el", "ar", "hi", "ja", "zh"])
def test_any_text_keeps_every_character(language):
    rng = random.Random(language)
    for size in [*range(30)] * 40 + [3000] * 3:
        text = "".join(rng.choices(rng.sample(PARTS, rng.randint(3, 40)), k=size))
        found = split_sentences(text, language)
        assert all(part and part == part.strip() for part in found)
        expected = "".join(text.replace("\ud83d", "\ufffd").split())
        assert "".join("".join(found).split()) == expected, ascii(text)
