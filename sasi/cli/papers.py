"""The researchers' side commands: `sasi lexicon`, `sasi tags` and `sasi corpora`."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from sasi.cli import console
from sasi.cli.evaluate import say_tables
from sasi.cli.options import ColumnFlags, Force, Json, RandomState, keywords
from sasi.errors import SasiError

_SHOWN = 15  # words from each end of a lexicon


@dataclass
class LexiconFlags:
    scoring: Annotated[str, Option(metavar="NAME", help="winner, proportional or normalised.")] = (
        "winner"
    )
    presence: Annotated[
        bool, Option("--presence/--counts", help="Count a word once in a text, or every time.")
    ] = True
    min_count: Annotated[int, Option(min=1, metavar="N", help="Leave out rarer words.")] = 5
    top: Annotated[
        int | None, Option(min=0, metavar="N", help="The words to keep from each end; 0 keeps all.")
    ] = 1000
    positive: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label of positive texts.")
    ] = None
    negative: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label of negative texts.")
    ] = None
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of labels, such as stars.")
    ] = None


def lexicon(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Texts labelled positive or negative.")
    ],
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the lexicon here.")] = None,
    own: LexiconFlags,
    columns: ColumnFlags,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Build a sentiment lexicon from labelled texts."""
    from sasi.api.papers import build_lexicon

    own.top = own.top or None
    found = build_lexicon(data, out=out, force=force, **keywords(own, columns))
    words = found.rows
    if out:
        console.note(f"Wrote {len(words):,} words to {out}.")
    if as_json:
        console.say_json(found.to_json())
    elif str(out) != "-":
        ends = words[:_SHOWN] + words[_SHOWN:][-_SHOWN:]
        rows = [(row | {"score": f"{row['score']:+.5f}"}).values() for row in ends]
        console.say_table(list(ends[0]), list(map(list, rows)))
        if not out and len(ends) < len(words):
            console.note(f"These are the two ends of {len(words):,} words; --out saves them all.")


@dataclass
class TagFlags:
    tag: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="A tag to use, such as sarcasm or ':)'; repeatable."),
    ] = None
    kind: Annotated[
        list[str] | None,
        Option(metavar="hashtags|smileys|emoji", help="The tags to look for.  [default: all]"),
    ] = None
    top: Annotated[int, Option(min=1, max=999, metavar="N", help="Use the N commonest tags.")] = 20
    min_count: Annotated[
        int, Option(min=1, metavar="N", help="The fewest texts that make a class.")
    ] = 10
    per_class: Annotated[
        int, Option(min=0, metavar="N", help="Sample a larger class down to N; 0 keeps all.")
    ] = 1000
    several: Annotated[
        str, Option(metavar="skip|rarest", help="What to do with a text that has two of the tags.")
    ] = "skip"
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="A column that holds each text's tag already.")
    ] = None
    eval: Annotated[
        bool, Option("--eval", help="Measure enhanced-knn at choosing among all the classes.")
    ] = False
    binary: Annotated[
        bool, Option("--binary", help="Measure it on each tag against untagged texts.")
    ] = False
    related: Annotated[bool, Option("--related", help="Show which tags go together.")] = False
    pairs: Annotated[int, Option(min=1, metavar="N", help="How many related pairs to show.")] = 10
    folds: Annotated[int, Option(metavar="N", help="Cross-validate in so many folds.")] = 10
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting of enhanced-knn.")
    ] = None


def tags(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Texts with tags in them.")],
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the labelled texts.")] = None,
    own: TagFlags,
    columns: ColumnFlags,
    random_state: RandomState = 0,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Label texts by their own hashtags, smileys or emoji."""
    from sasi.api.papers import label_by_tags

    piped = str(out) == "-"
    if piped and (as_json or own.eval or own.binary or own.related):
        raise SasiError("--out - fills standard output with rows; name a file to see more")
    options = keywords(own, columns)
    found = label_by_tags(files, out=out, random_state=random_state, force=force, **options)
    if piped:
        return
    if out:
        step = ["sasi", "eval", str(out), "--method", "enhanced-knn"]
        console.note(f"Wrote {out}. Next: {shlex.join(step)}")
    if as_json:
        console.say_json(found.to_json())
    else:
        say_tables(found.tables)


corpora = Typer(help="List and fetch public corpora.", no_args_is_help=True, rich_markup_mode=None)


@corpora.command("list")
def list_corpora(json: Json = False) -> None:
    """Show the corpora that can be fetched, with their terms."""
    from sasi.api import papers

    known = {row.pop("name"): row for row in papers.list_corpora()}
    if json:
        console.say_json(known)
    else:
        rows = [(name, row["about"], row["terms"], row["citation"]) for name, row in known.items()]
        console.say_table(("name", "what", "terms", "cite"), rows)


@corpora.command()
def get(
    name: Annotated[str, Argument(metavar="NAME", help="A name from `sasi corpora list`.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to write.")] = Path(),
    mirror: Annotated[
        str | None,
        Option(metavar="URL", envvar="SASI_MIRROR", help="Fetch from here, not GitHub."),
    ] = None,
    json: Json = False,
    force: Force = False,
) -> None:
    """Fetch a corpus from its authors' repository, and write it as JSON Lines."""
    from sasi.api.papers import get_corpus

    fetched = get_corpus(name, out, mirror=mirror, force=force).to_json()
    if json:
        console.say_json(fetched)
        return
    for path, rows in fetched.pop("files").items():
        console.say(f"Wrote {path} ({rows:,} rows)")
    for heading, text in fetched.items():
        console.say(f"{heading.capitalize()}: {text}")
