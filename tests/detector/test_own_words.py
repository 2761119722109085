"""What the detector reads of a text, and how it is cut into windows."""

import random

import pytest

from sasi.detector.own_words import own_words
from sasi.detector.windows import WINDOW, as_read, as_written, window_spans

SAID = "Thanks for losing my parcel."


@pytest.mark.parametrize(
    "text",
    [
        f"@Postie @Help_Desk {SAID}",
        f".@Postie: {SAID} @Watchdog",
        f"\x1b[32m{SAID}\x1b[0m",
        f"RT @me: {SAID} https://t.co/x?a=1&reg=2",
        "[b]Thanks[/b] for losing my [url=https://example.com]parcel[/url].",
        "<p><b>Thanks</b> for losing my parcel&#46;</p>",
        "&lt;b&gt;Thanks&lt;/b&gt; for **losing** my [parcel](https://example.com/a).",
        f"[quote=Ann]What a lovely service.[/quote]{SAID}",
        f"<blockquote>What a lovely service.</blockquote>{SAID}",
        f"> What a lovely service.\n\n{SAID}",
        f"--- Delivery ---\n☐ Wow, so quick\n{SAID}\n[ ] Fine",
        f"Hi team,\n\n{SAID}\n\nKind regards,\nAnn Lee\nBuyer, Acme Ltd\n+1 555 0100",
        f"Dear Sir or Madam,\r\n{SAID}\r\nThanks,\r\nAnn",
        f"{SAID}\n-- \nAnn Lee",
        f"{SAID}\nAnn Lee\nAcme Ltd | +1 555 0100",
        f"{SAID} Best regards, Ann Lee, Acme Ltd. Sent from my iPhone",
        f"{SAID}\n\nOn Tuesday, Help wrote:\nWe are sorry.",
        f"{SAID}\n\nSent from my iPhone",
        f"{SAID}\n\nOn Mon, 4 May 2026 at 09:12, Help <help@example.com>\nwrote:\nWe are sorry.",
        f"On 4 May 2026, Help wrote:\n> We are sorry.\n\n{SAID}",
        f"{SAID}\n\n-----Original Message-----\nFrom: Help\nWe are sorry.",
        f"{SAID}\n\nFrom: Help Desk\nSent: Monday\nWe are sorry.",
    ],
)
def test_only_the_writers_words_are_left(text):
    assert own_words(text) == SAID


@pytest.mark.parametrize(
    "text",
    [
        "Two hours on hold.\nThanks.",
        "Two hours on hold.\nThanks!\nNow the line has gone dead.",
        "Hello, is anybody there?\nI have waited a week.",
        "> 3 hours on hold <sigh> and a < b",
        "On day 2 it broke, as I wrote before.",
        "@Postie's van is late, so ask @Ann about it.",
        "It broke.\nI rang +1 555 0100 and nobody came.",
        "AT&T & co [sic]",
    ],
)
def test_look_alikes_stay(text):
    assert own_words(text) == text


@pytest.mark.parametrize("seed", range(40))
def test_windows_hold_every_word_once_and_map_back(seed):
    lots = random.Random(seed)
    words = [
        "It",
        "broke",
        "again",
        "@Shop",
        "GREAT",
        "naïve",
        "好",
        "🙄",
        "ok.",
        "Why?",
        "\n\n",
        " ",
    ]
    words = lots.sample(words, lots.randint(1, len(words)))
    text = own_words(" ".join(lots.choices(words, k=lots.randint(1, 600))))
    spans = window_spans(text, "en")
    assert "".join("".join(text[a:b].split()) for a, b in spans) == "".join(text.split())
    for window in (text[start:end] for start, end in spans):
        assert len(window) <= WINDOW
        last = as_read(window).rpartition(" ")
        start, end = as_written(window, (len(last[0] + last[1]), len(as_read(window))))
        assert window[start:end] == window.split()[-1]
