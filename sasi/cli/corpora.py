"""`sasi corpora`: list and fetch public corpora."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sasi.cli import console
from sasi.cli.options import Json

if TYPE_CHECKING:
    from sasi.data.public import PublicCorpus

command = typer.Typer(
    help="List and fetch public corpora.", no_args_is_help=True, rich_markup_mode=None
)


def _credit(corpus: "PublicCorpus") -> dict[str, str]:
    publisher = corpus.publisher
    return {
        "source": f"https://github.com/{publisher.repository}",
        "terms": publisher.terms,
        "citation": publisher.citation,
    }


@command.command("list")
def list_corpora(json: Json = False) -> None:
    """Show the corpora that can be fetched, with their terms."""
    from sasi.data.public import CORPORA

    if json:
        console.say_json(
            {name: {"about": corpus.about, **_credit(corpus)} for name, corpus in CORPORA.items()}
        )
        return
    console.say_table(
        ["name", "what", "terms", "cite"],
        [
            [name, corpus.about, corpus.publisher.terms, corpus.publisher.citation]
            for name, corpus in CORPORA.items()
        ],
    )


@command.command()
def get(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A name from `sasi corpora list`.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write.")] = Path(),
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="SASI_MIRROR", help="Fetch from here, not GitHub."),
    ] = None,
    json: Json = False,
) -> None:
    """Fetch a corpus from its authors' repository, and write it as JSON Lines."""
    from sasi.data.public import find_corpus, get_corpus

    credit = _credit(find_corpus(name))
    files = {str(path): rows for path, rows in get_corpus(name, out, mirror).items()}
    if json:
        console.say_json({"files": files, **credit})
        return
    for path, rows in files.items():
        console.say(f"Wrote {path} ({rows:,} rows)")
    for heading, text in credit.items():
        console.say(f"{heading.capitalize()}: {text}")
