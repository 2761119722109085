import random

import pytest

from sasi.papers.tags import KINDS, find_tags


@pytest.mark.parametrize(
    ("text", "names", "rest"),
    [
        ("Great day #Sarcasm", ["#sarcasm"], "Great day"),
        ("so #fail  good #fail!", ["#fail", "#fail"], "so good!"),
        ("#not: a fine day (#irony)", ["#not", "#irony"], "a fine day"),
        ("we're #1 #1stworldproblems #好", ["#1stworldproblems", "#好"], "we're #1"),
        ("yes :-))) no :( &lt;333 :p", [":)", ":(", "<3", ":P"], "yes no"),
        ("so😂😂good ❤️ 👍🏽", ["😂", "😂", "❤", "👍"], "so good"),
        ("home 👨‍👩‍👧 🇳🇿🇫🇷 Acme™", ["👨‍👩‍👧", "🇳🇿", "🇫🇷"], "home Acme™"),
        ("see http://a.example/x#top at 10:30", [], "see http://a.example/x#top at 10:30"),
        ("We \ufe0fyou \U0001f3fd  all", [], "We you all"),
    ],
)
def test_tags_are_named_and_removed(text, names, rest):
    (found,) = find_tags([text])
    assert [tag.name for tag in found.tags] == names
    assert found.without(KINDS) == rest


def test_a_text_reads_the_same_wherever_its_tags_stood():
    chance = random.Random(0)
    for _ in range(200):
        words = chance.choices(["fine", "day,", "really?", "@you", "नमस्ते", "it's"], k=5)
        tagged = list(words)
        for tag in chance.choices(["#not", "#Fail", ":-)", "☀️", "👍🏿", "(#irony)"], k=2):
            tagged.insert(chance.randint(0, len(tagged)), tag)
        assert find_tags([" ".join(tagged)])[0].without(KINDS) == " ".join(words)
