"""`sasi lexicon`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sasi.cli import console
from sasi.cli.options import ColumnOptions, Json

_SHOWN = 15  # from each end


def command(
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="Texts labelled positive or negative.")
    ],
    *,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the lexicon here.")] = None,
    scoring: Annotated[
        str, Option(metavar="NAME", help="winner, proportional or normalised.")
    ] = "winner",
    presence: Annotated[
        bool, Option("--presence/--counts", help="Count a word once in a text, or every time.")
    ] = True,
    min_count: Annotated[int, Option(min=1, metavar="N", help="Leave out rarer words.")] = 5,
    top: Annotated[
        int, Option(min=0, metavar="N", help="The words to keep from each end; 0 keeps all.")
    ] = 1000,
    positive: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label of positive texts.")
    ] = None,
    negative: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A label of negative texts.")
    ] = None,
    label_column: Annotated[
        str | None, Option(metavar="NAME", help="The column of labels, such as stars.")
    ] = None,
    columns: ColumnOptions,
    as_json: Json = False,
) -> None:
    """Build a sentiment lexicon from labelled texts."""
    from sasi.data.dataset import read_labelled
    from sasi.features.texts import Texts
    from sasi.files.atomic import check_output
    from sasi.files.writing import write_rows
    from sasi.papers.lexicon import build_lexicon, find_sides

    check_output(out, data)
    dataset = read_labelled(data, **asdict(columns), label_column=label_column, labels="classes")
    classes = dataset.reading.classes
    sides = find_sides(classes, positive or (), negative or ())
    named = {
        name: [label for label, side in zip(classes, sides, strict=True) if side == sign]
        for name, sign in (("positive", 1), ("negative", -1), ("left_out", 0))
    }
    for name, labels in named.items():
        if labels:
            console.note(f"{name.replace('_', ' ').capitalize()}: {', '.join(map(repr, labels))}.")
    of_rows = sides[dataset.reading.encode(dataset.labels)]
    entries = build_lexicon(Texts(dataset.rows), of_rows, scoring, presence, min_count, top)
    if out:
        write_rows(out, map(asdict, entries))
        console.note(f"Wrote {len(entries):,} words to {out}.")
    if as_json:
        console.say_json({"rows": len(dataset), **named, "words": list(map(asdict, entries))})
    elif str(out) != "-":
        ends = entries[:_SHOWN] + entries[_SHOWN:][-_SHOWN:]
        console.say_table(
            ("word", "score", "positive", "negative"),
            [(word, f"{score:+.5f}", *counts) for word, score, *counts in map(astuple, ends)],
        )
        if not out and len(ends) < len(entries):
            console.note(f"These are the two ends of {len(entries):,} words; --out saves them all.")
