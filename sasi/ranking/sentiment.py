"""Whether a sentiment tool would take a text for positive."""

import re
from functools import cache
from typing import Any

from sasi.files.rows import Row

_POSITIVE = 0.05  # VADER's own cut on its compound score
_CHARACTERS_READ = 3000  # its time grows with the square of a text's length
_SAYS_POSITIVE = re.compile(r"(?:very |somewhat )?(?:pos|happy|satisfied|good|promoter)", re.I)


@cache
def _analyser() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()


def reads_positive(row: Row) -> bool:
    """By the row's own `sentiment`, and otherwise by VADER (Hutto & Gilbert 2014)."""
    if "sentiment" in row:
        return bool(_SAYS_POSITIVE.match(row["sentiment"]))
    return _analyser().polarity_scores(row["text"][:_CHARACTERS_READ])["compound"] >= _POSITIVE
