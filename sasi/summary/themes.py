"""What the flagged texts complain of: topics by NMF over TF-IDF, named in the writers' words."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations

import numpy as np
import regex
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from sasi.detector.languages import language_of
from sasi.detector.own_words import own_words
from sasi.files.chunks import in_batches
from sasi.ranking.findings import Entry, Finding
from sasi.summary.groups import Group

OTHER = "(other)"
_FEWEST_MEMBERS, _MOST_THEMES, _THEME_WORDS = 3, 12, 4
_LEAST_WEIGHT = 0.2  # of a theme's word, against its first
_CHARACTERS_READ = 1000
_WORD = regex.compile(r"(?<![@\w'’])\p{L}{3,30}(?=['’]s\b|(?![\w'’]))")
_LINK = re.compile(r"https?://\S+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<![su])s)$")
# Besides function words: praise, which is not meant here, and words that name no subject.
_UNTELLING = """thanks thank thx great good love loved nice best better awesome amazing wonderful
fantastic excellent perfect brilliant glad happy fun wow appreciate congrats enjoy like just really
actually way guys yes yeah got get gets getting did does doing make makes making thing things know
want think thought going went come came let said say says sure maybe dont didnt cant wont doesnt ive
thats lol amp lot bad worst little need use used using try tried trying product item buy bought time
times day days today new right look looks looking guess took people man real idea probably"""
_NO_SUBJECT = ENGLISH_STOP_WORDS.union(_UNTELLING.split())


@dataclass(frozen=True)
class Theme:
    name: str
    members: list[Finding]  # the best to quote come first

    @property
    def quoted(self) -> list[Finding]:
        """Two with different sentences."""
        first = self.members[0]
        return [first, *[each for each in self.members if each.sentence != first.sentence][:1]]


def _whole_text(entry: Entry) -> str:
    return entry.row.get("source_text") or entry.row["text"]


@lru_cache(50_000)
def _stem(word: str) -> str:
    """Enough to join cancel, cancels and cancelled."""
    return re.sub(r"(?<=..)(.)\1$|(?<=...)e$", r"\1", _ENDING.sub("", word))


class Themes:
    """`found` holds the flagged texts' themes, the commonest first."""

    def __init__(self, flagged: Sequence[Finding], others: Sequence[str]) -> None:
        # A product's name would make a theme of the product, and those have their own table.
        products = {finding.entry.row.get("product", "") for finding in flagged}
        names = (words for name in products if len(words := _WORD.findall(name.lower())) <= 2)
        self._unwanted = _NO_SUBJECT.union(*names)
        self._topics = np.zeros((0, 0))
        self._flagged = [finding.entry for finding in flagged]
        distinct = {finding.entry.row["text"]: finding for finding in flagged}
        # In another language, the commonest words would be its function words.
        english = [distinct[text] for text in sorted(distinct) if language_of(text) == "en"]
        self._fit(english, list(map(_readable, others)))
        topics, members = self._assign(list(map(_document, flagged))), defaultdict(list)
        for topic, finding in zip(topics, flagged, strict=True):
            members[topic].append(finding)
        themes: dict[int, Theme] = {}
        for topic, own in sorted(members.items(), key=lambda item: (-len(item[1]), item[0])):
            if topic >= 0 and len({f.entry.row["text"] for f in own}) >= _FEWEST_MEMBERS:
                themes[topic] = self._theme(topic, own)
        self.found = list(themes.values())
        self._names = {topic: theme.name for topic, theme in themes.items()}
        self._known = dict(zip(map(_whole_text, self._flagged), topics, strict=True))

    def names(self, entries: Sequence[Entry]) -> list[str]:
        """The theme of any row, flagged or not."""
        texts = list(map(_whole_text, entries))
        topics = zip(texts, self._assign(list(map(_readable, texts))), strict=True)
        return [self._names.get(self._known.get(text, topic), OTHER) for text, topic in topics]

    def groups(self, export: Iterable[Entry]) -> list[Group]:
        rows = Counter(name for some in in_batches(export) for name in self.names(some))
        flagged = Counter(self.names(self._flagged))
        names = [*self._names.values(), OTHER]
        return [Group(name, rows[name], flagged[name]) for name in names if rows[name]]

    def _words(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text.lower()) if word not in self._unwanted]

    def _stems(self, text: str) -> list[str]:
        return list(map(_stem, self._words(text)))

    def _fit(self, flagged: list[Finding], others: list[str]) -> None:
        """Flagged texts are few, so the others help to show which words go together."""
        documents = list(map(_document, flagged))
        anywhere = Counter(stem for text in documents for stem in set(self._stems(text)))
        central = Counter(stem for f in flagged for stem in set(self._stems(_centre(f))))
        shared = sorted(s for s, n in central.items() if n > 1 and anywhere[s] >= _FEWEST_MEMBERS)
        if not shared:
            return
        self._vectoriser = TfidfVectorizer(
            analyzer=self._stems, vocabulary=shared, sublinear_tf=True
        )
        matrix = self._vectoriser.fit_transform(documents + others)
        # Both kinds of text weigh the same in the squared error.
        weights = np.ones((matrix.shape[0], 1))
        weights[len(flagged) :] = min(len(flagged) / max(len(others), 1), 1) ** 0.5
        count = min(round(len(flagged) ** 0.5), _MOST_THEMES, len(shared))
        factors = NMF(count, init="nndsvda", max_iter=1000, random_state=0)
        with warnings.catch_warnings(action="ignore"):  # topics need not converge to be of use
            topics = factors.fit(matrix.multiply(weights).tocsr()).components_
        # A theme keeps a few words, which no other has, so that its name says what it counts.
        topics *= np.arange(count)[:, None] == topics.argmax(axis=0)
        topics *= (-topics).argsort(kind="stable").argsort() < _THEME_WORDS
        topics *= topics >= _LEAST_WEIGHT * topics.max(axis=1, keepdims=True)
        self._topics = topics / np.linalg.norm(topics, axis=1, keepdims=True).clip(1e-12)

    def _assign(self, documents: list[str]) -> list[int]:
        """A text that has no word of any theme gets -1."""
        if not self._topics.size or not documents:
            return [-1] * len(documents)
        likeness = self._vectoriser.transform(documents) @ self._topics.T
        return np.where(likeness.max(axis=1) > 0, likeness.argmax(axis=1), -1).tolist()

    def _theme(self, topic: int, members: list[Finding]) -> Theme:
        texts = [_document(finding).lower() for finding in members]
        spellings = Counter(word for text in texts for word in self._words(text))
        commonest = {
            _stem(word): word for word in sorted(spellings, key=lambda w: (spellings[w], w))
        }
        weights, stems = self._topics[topic], self._vectoriser.get_feature_names_out()
        best = [stems[n] for n in (-weights).argsort() if weights[n] and stems[n] in commonest]

        name = ", ".join(words := [commonest[stem] for stem in best])
        for first, second in permutations(words, 2):  # "service, customer" is one phrase
            uses = sum(text.count(f"{first} {second}") for text in texts)
            if 2 * uses >= min(spellings[first], spellings[second]):
                name = ", ".join(
                    f"{first} {second}" if w == first else w for w in words if w != second
                )

        def quotability(finding: Finding) -> tuple[bool, bool, bool, float]:
            complaint = finding.why.quoted(finding.why.complaint) if finding.why else ""
            named = [
                not set(best).isdisjoint(self._stems(x)) for x in (complaint, _centre(finding))
            ]
            return named[0], named[1], bool(finding.why and finding.why.cue), finding.score

        return Theme(name, sorted(members, key=quotability, reverse=True))


def _readable(text: str) -> str:
    return _LINK.sub(" ", own_words(text[: 3 * _CHARACTERS_READ])[:_CHARACTERS_READ])


def _centre(finding: Finding) -> str:
    """The most sarcastic sentence without the words that are not meant, and the complaint."""
    sentence, why = _readable(finding.sentence), finding.why
    if why and why.cue:
        sentence = sentence.replace(why.quoted(why.cue), " ")
    return f"{sentence} {why.quoted(why.complaint)}" if why else sentence


def _document(finding: Finding) -> str:
    """The sentence counts twice, and a complaint within it three times."""
    return f"{_readable(finding.entry.row['text'])} {_centre(finding)}"
