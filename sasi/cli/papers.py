"""The researchers' side commands: `sasi lexicon`, `sasi tags` and `sasi corpora`."""

import shlex
from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option, Typer

from sasi.api.options import FORCE, LexiconKeywords, TagKeywords
from sasi.cli import console
from sasi.cli.evaluate import say_tables
from sasi.cli.flags import Json, flags
from sasi.errors import SasiError

_SHOWN = 15  # words from each end of a lexicon


@flags(without="weight_column")
def lexicon(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Texts labelled positive or negative.")
    ],
    as_json: Json = False,
    **options: Unpack[LexiconKeywords],
) -> None:
    """Build a sentiment lexicon from labelled texts."""
    from sasi.api.papers import build_lexicon

    options["top"] = options["top"] or None
    found = build_lexicon(data, **options)
    words, out = found.rows, options["out"]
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


@flags(without="weight_column")
def tags(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Texts with tags in them.")],
    as_json: Json = False,
    **options: Unpack[TagKeywords],
) -> None:
    """Label texts by their own hashtags, smileys or emoji."""
    from sasi.api.papers import label_by_tags

    piped = str(out := options["out"]) == "-"
    if piped and (as_json or options["eval"] or options["binary"] or options["related"]):
        raise SasiError("--out - fills standard output with rows; name a file to see more")
    found = label_by_tags(files, **options)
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
    force: Annotated[bool, Option("--force", help=FORCE.help)] = False,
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
