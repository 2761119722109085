"""What the flagged texts complain of: topics by NMF over TF-IDF, named in the writers' words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from sasi.detector.own_words import own_words
from sasi.ranking.findings import Finding

OTHER = "(other)"
_FEWEST_MEMBERS, _MOST_THEMES, _TOPIC_WORDS, _NAME_WORDS = 3, 12, 8, 3
_CHARACTERS_READ = 1000
_WORD = regex.compile(r"(?<![@\w'’])\p{L}{3,30}(?=['’]s\b|(?![\w'’]))")
_LINK = re.compile(r"https?://\S+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<![su])s)$")
# Besides function words: praise, which is not meant here, and words that name no subject.
_NO_SUBJECT = ENGLISH_STOP_WORDS | frozenset(
    _WORD.findall(
        "thanks thank thx great good love loved nice best better awesome amazing wonderful fantastic "
        "excellent perfect brilliant glad happy fun wow appreciate congrats like just really actually "
        "way guys yes yeah got get gets getting did does doing make makes making thing things know "
        "want think going went come came let said say says sure maybe dont didnt cant wont doesnt "
        "ive thats lol amp lot bad worst little need use used using try tried trying product item "
        "buy bought time times day days today new right look looks guess"
    )
)


@dataclass(frozen=True)
class Theme:
    name: str
    members: list[Finding]  # the best to quote come first


def whole_text(finding: Finding) -> str:
    return finding.entry.row.get("source_text") or finding.entry.row["text"]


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
        self._vectoriser = TfidfVectorizer(analyzer=self._stems, min_df=2, sublinear_tf=True)
        self._topics = np.zeros((0, 0))
        self._names: dict[int, str] = {}
        documents = list(map(_document, flagged))
        self._fit(list(dict.fromkeys(documents)), list(map(_readable, others)))
        topics, members = self._assign(documents), defaultdict(list)
        for topic, finding in zip(topics, flagged, strict=True):
            members[topic].append(finding)
        self.found = []
        for topic, own in sorted(members.items(), key=lambda item: -len(item[1])):
            if topic >= 0 and len(set(map(whole_text, own))) >= _FEWEST_MEMBERS:
                self.found.append(self._theme(topic, own))
                self._names[topic] = self.found[-1].name
        self._known = dict(zip(map(whole_text, flagged), topics, strict=True))

    def names(self, texts: Iterable[str]) -> list[str]:
        """The theme of any text, flagged or not."""
        texts = list(texts)
        topics = zip(texts, self._assign(list(map(_readable, texts))), strict=True)
        return [self._names.get(self._known.get(text, topic), OTHER) for text, topic in topics]

    def _words(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text.lower()) if word not in self._unwanted]

    def _stems(self, text: str) -> list[str]:
        return list(map(_stem, self._words(text)))

    def _fit(self, flagged: list[str], others: list[str]) -> None:
        """Flagged texts are few, so the others help to show which words go together."""
        counts = Counter(stem for text in flagged for stem in set(self._stems(text)))
        shared = [stem for stem, count in counts.items() if count > 1]
        if len(flagged) < _FEWEST_MEMBERS or not shared:
            return
        matrix = self._vectoriser.fit_transform(flagged + others)
        # Both kinds of text weigh the same in the squared error.
        weights = np.ones((matrix.shape[0], 1))
        weights[len(flagged) :] = min(len(flagged) / max(len(others), 1), 1) ** 0.5
        count = min(round(len(flagged) ** 0.5), _MOST_THEMES, len(shared))
        factors = NMF(count, init="nndsvda", max_iter=2000, tol=1e-3, random_state=0)
        topics = factors.fit(matrix.multiply(weights).tocsr()).components_
        least = np.sort(topics)[:, -min(_TOPIC_WORDS, topics.shape[1]), None]
        topics *= topics >= np.maximum(least, 0.15 * topics.max(axis=1, keepdims=True))
        self._topics = topics / np.linalg.norm(topics, axis=1, keepdims=True).clip(1e-12)

    def _assign(self, documents: list[str]) -> list[int]:
        """A text that has none of any topic's leading words gets -1."""
        if not self._topics.size or not documents:
            return [-1] * len(documents)
        likeness = self._vectoriser.transform(documents) @ self._topics.T
        return np.where(likeness.max(axis=1) > 0, likeness.argmax(axis=1), -1).tolist()

    def _theme(self, topic: int, members: list[Finding]) -> Theme:
        words = [self._words(_document(finding)) for finding in members]
        uses = Counter(stem for own in words for stem in dict.fromkeys(map(_stem, own)))
        weights, columns = self._topics[topic], self._vectoriser.vocabulary_
        worth = {stem: n * weights[columns[stem]] for stem, n in uses.items() if stem in columns}
        best = sorted(worth, key=lambda stem: -worth[stem])[:_NAME_WORDS]
        best = best[:1] + [stem for stem in best[1:] if worth[stem] and uses[stem] > 1]
        spellings = Counter(word for own in words for word in own).most_common()
        name = ", ".join(next(w for w, _ in spellings if _stem(w) == stem) for stem in best)

        def quotability(finding: Finding) -> tuple[bool, bool, float]:
            complaint = finding.why.quoted(finding.why.complaint) if finding.why else ""
            parts = complaint, finding.sentence
            named = [not set(best).isdisjoint(self._stems(part)) for part in parts]
            return named[0], named[1], finding.score

        taken = name in self._names.values()
        name += f" ({len(self._names) + 1})" * taken
        return Theme(name, sorted(members, key=quotability, reverse=True))


def _readable(text: str) -> str:
    return _LINK.sub(" ", own_words(text[: 3 * _CHARACTERS_READ])[:_CHARACTERS_READ])


def _document(finding: Finding) -> str:
    """The complaint counts thrice, and the sentence twice."""
    why = finding.why
    text = _readable(finding.entry.row["text"])
    return f"{text} {_readable(finding.sentence)} {why.quoted(why.complaint)}" if why else text
