"""The jobs on a seed and its corpus: listing patterns, expanding, and what to label next."""

from dataclasses import dataclass
from typing import Any, Unpack

from sasi.api.keywords import job
from sasi.api.options import ExpandKeywords, PatternKeywords, SuggestKeywords
from sasi.api.planning import (
    corpus_inputs,
    files_named,
    make_plan,
    read_seed_and_corpus,
    seed_inputs,
    text_settings,
)
from sasi.api.results import Rows, Summarised, check_table
from sasi.data.dataset import Data
from sasi.data.labelled import SUGGESTED
from sasi.errors import SasiError
from sasi.features.patterns import extract_candidates
from sasi.files.atomic import PathName
from sasi.files.inputs import paths_of
from sasi.files.writing import write_rows
from sasi.patterns.listing import list_patterns
from sasi.progress import log
from sasi.training import expansion, suggestion
from sasi.training.plan import Plan
from sasi.training.pool import Expansion, Pool, gather_pool
from sasi.training.provenance import SeedHeadings, expanded_rows
from sasi.training.seed import Seed

MOST_SUGGESTED = 5000


@job
def extract_patterns(
    data: Any = None, corpus: Any = None, **options: Unpack[PatternKeywords]
) -> Summarised:
    """The patterns of labelled texts, the most telling first.

    `all` keeps those that occur in both classes, and `corpus` gives word frequencies.
    """
    out, force = options["out"], options["force"]
    inputs = seed_inputs(data, options)
    unlabelled = corpus_inputs(corpus, options, (), data is None)
    check_table(out, read := [*paths_of(inputs, unlabelled), *files_named(options)], force)
    labelled, texts = read_seed_and_corpus(inputs, unlabelled, options)
    seed = Seed.of(labelled, text_settings(options))
    counts = gather_pool(texts, seed.texts, Expansion("none"), 0).counts if texts else None
    classed = seed.texts.with_word_classes(seed.texts.word_classes(counts))
    candidates = extract_candidates(classed, edges=False)
    patterns = list_patterns(candidates, seed.targets, not options["all"], options["top"])
    rows = [pattern.to_row() for pattern in patterns]
    log.info(
        f"{len(candidates):,} patterns occur for more than one product; "
        f"{seed.texts.tokens.names_replaced:,} names were replaced by tags."
    )
    if out:
        write_rows(out, rows)
    return Summarised(rows, {"rows": len(labelled), "patterns": rows}, inputs=read)


def _read(
    seed: Any, corpus: Any, plan: Plan, options: ExpandKeywords | SuggestKeywords
) -> tuple[Data, Seed, Pool, list[PathName]]:
    """The seed as it was read and tokenised, its corpus, and the files that were read."""
    out, force = options["out"], options["force"]
    unlabelled = corpus_inputs(corpus, options, plan.columns, bundled=seed is None)
    if unlabelled is None:
        raise SasiError("your seed needs unlabelled texts of the same kind; add `corpus=`")
    inputs = seed_inputs(seed, options, plan.columns)
    check_table(out, read := [*paths_of(inputs, unlabelled), *files_named(options)], force)
    data, texts = read_seed_and_corpus(inputs, unlabelled, options)
    tokenised = Seed.of(data, text_settings(options))
    if (added := tokenised.targets.added).any():
        raise SasiError(
            f"{data.places[added.argmax()]}: this row was labelled by `sasi expand`; "
            "give `seed=` the file that was expanded"
        )
    pool = gather_pool(texts or (), tokenised.texts, plan.expansion, plan.random_state)
    return data, tokenised, pool, read


@job
def expand(
    seed: Any = None, corpus: Any = None, method: str = "hybrid", **options: Unpack[ExpandKeywords]
) -> Summarised:
    """Grow a labelled seed with rows from an unlabelled corpus, for `method` to learn from.

    The rows are the seed's and then the added ones; `to_json` says what was added, and why no more.
    """
    plan = make_plan(method, options)
    data, tokenised, pool, read = _read(seed, corpus, plan, options)
    additions = expansion.expand(plan, tokenised, pool)
    rows = list(expanded_rows(data, additions))
    if out := options["out"]:
        write_rows(out, rows)
    summary = {"seed_rows": len(data)} | additions.record(data.scheme.classes)
    return Summarised(rows, summary, inputs=read)


@dataclass(repr=False)
class Suggestions(Rows):
    """Corpus texts under the seed's own headings, with an empty label."""

    text_column: str


@job
def suggest(
    seed: Any = None, corpus: Any = None, count: int = 50, **options: Unpack[SuggestKeywords]
) -> Suggestions:
    """The corpus texts that are most worth labelling next.

    `pick` is "likeliest", for likely positives, or "varied", for texts unlike those labelled.
    By default it is the first where positives are rare.
    """
    if count > MOST_SUGGESTED:
        raise SasiError(f"`count=` is {MOST_SUGGESTED:,} at most, not {count:,}")
    if (pick := options["pick"]) not in (None, *suggestion.PICKS):
        raise SasiError(f"`pick=` is {' or '.join(suggestion.PICKS)}, not {pick!r}")
    language, random_state = options["language"], options["random_state"]
    plan = Plan(expansion=Expansion(language=language), random_state=random_state)
    data, tokenised, pool, read = _read(seed, corpus, plan, options)
    picked = suggestion.suggest(tokenised, pool, count, pick)
    headings, unit = SeedHeadings(data), pool.unit
    rows = [headings.corpus_row(row, None) | {"source": SUGGESTED} for row in picked]
    if len(rows) < count:
        log.info(f"Only {len(rows):,} {unit} differ enough from those before.")
    if out := options["out"]:
        write_rows(out, rows)
        log.info(
            f"Wrote {len(rows):,} {unit}. Fill in {headings.label!r} as in the seed "
            f"({data.scheme.describe()}), and give the file as a further `seed=`."
        )
    return Suggestions(rows, headings.text, inputs=read)
