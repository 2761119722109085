"""Which language a text is in, and whether that is worth a second encoder."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import regex

from sasi.progress import log

MEASURED = {
    "en": "English",
    "es": "Spanish",
    "de": "German",
    "fr": "French",
    "it": "Italian",
    "pt": "Portuguese",
    "nl": "Dutch",
}
# Left to choose among all its languages, the library takes slang for Nigerian Pidgin or Latin.
_OTHERS = (
    "ar bg bn ca cs da el et fa fi gu he hi hr hu hy id ja ka km kn ko lo lt lv mk ml mr ms my "
    "ne no pa pl ro ru si sk sl sr sv sw ta te th tl tr uk ur vi zh am "
)
_CHARACTERS_READ = 300
_LEAST_ODDS, _LEAST_CHANCE = 12, 0.3  # of the likeliest language: against English, and among all
_FEWEST_WORDS = 3  # distinct, in Latin script; twice as many for the rarer languages
_WORD = regex.compile(r"\p{L}+")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]{2}", regex.V1)
_FEWEST_FOREIGN, _LEAST_FOREIGN_SHARE = 3, 0.03


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([*MEASURED, *_OTHERS.split()])
    return identifier


def language_of(text: str) -> str:
    """A two-letter code. A text is English unless it clearly is not."""
    text = text[:_CHARACTERS_READ]
    words = _CHARACTERS_READ if _OTHER_SCRIPT.search(text) else len(set(_WORD.findall(text)))
    if words < _FEWEST_WORDS:
        return "en"
    code, chance = _identifier().classify(text)
    if (
        code == "en"
        or chance < _LEAST_CHANCE
        or words < _FEWEST_WORDS * (1 + (code not in MEASURED))
    ):
        return "en"
    return code if chance > _LEAST_ODDS * dict(_identifier().rank(text))["en"] else "en"


def language_name(code: str) -> str:
    return MEASURED.get(code, f"the language '{code}'")


@dataclass
class Census:
    """The texts of one job so far, so that a stray line of a stream sets off no download."""

    texts: int = 0
    foreign: int = 0

    def needs_second_encoder(self, languages: list[str]) -> bool:
        foreign = len(languages) - languages.count("en")
        self.texts, self.foreign = self.texts + len(languages), self.foreign + foreign
        many = foreign >= max(_FEWEST_FOREIGN, _LEAST_FOREIGN_SHARE * len(languages))
        return many or 2 * self.foreign > self.texts


def note_languages(languages: list[str], were_read: bool) -> None:
    for code in sorted(set(languages) - {"en"}):
        if not were_read:
            log.warning(
                f"A few texts are in {language_name(code)}. They were not read, and are not "
                f"flagged: that needs a download of 1.1 GB, which `language='{code}'` allows."
            )
        elif code not in MEASURED:
            log.warning(
                f"Some texts are in {language_name(code)}, whose scores may mean little. The "
                f"detector is known to work in {', '.join(MEASURED.values())}."
            )
