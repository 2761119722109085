"""What every job's result offers: rows as a frame, as JSON, as a file and as a table."""

import html
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson

from sasi.api.keywords import job
from sasi.errors import SasiError
from sasi.files.atomic import PathName, check_output
from sasi.files.cells import cell_text, to_json
from sasi.files.chunks import Record, keys_of
from sasi.files.writing import encoder_for, write_rows
from sasi.progress import beginning

_SHOWN_ROWS, _SHOWN_CHARACTERS = 30, 200


class Result:
    """A subclass gives `records`, and may give more to `to_json`."""

    inputs: Sequence[PathName] = ()  # which `save` may not replace
    index: Any = None  # of the frame whose rows these are, for `to_frame`

    def records(self) -> Iterable[Record]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records())

    def to_frame(self) -> Any:
        """A pandas DataFrame."""
        try:
            import pandas
        except ModuleNotFoundError:
            raise SasiError("to_frame needs pandas; install it, or use list(result)") from None
        rows = self.records()
        rows = rows if isinstance(rows, list) else list(rows)
        return pandas.DataFrame(rows, index=self.index, columns=list(keys_of(rows)))

    def to_json(self) -> Any:
        """Plain lists, dicts, strings and numbers, as `json.dumps` takes them."""
        return orjson.loads(to_json(list(self.records())))

    @job
    def save(self, path: PathName, force: bool = False) -> None:
        """Write the rows. The extension picks the format."""
        check_output(path, self.inputs, force)
        write_rows(path, self.records())

    def _head(self) -> list[list[str]]:
        """The headings, the first rows, and a mark if there are more."""
        rows = list(islice(self.records(), _SHOWN_ROWS + 1))
        keys = keys_of(rows)
        cells = [[_short(row.get(key)) for key in keys] for row in rows[:_SHOWN_ROWS]]
        return [list(keys), *cells, *[["…"]] * (len(rows) > _SHOWN_ROWS)]

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            start = f'<{tag} style="text-align: left">'
            return "<tr>" + "".join(f"{start}{html.escape(c)}</{tag}>" for c in cells) + "</tr>"

        headings, *rows = self._head()
        body = "".join(line("td", row) for row in rows)
        # The class keeps a notebook from setting "$5 ... $10" as mathematics.
        start = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{start}<thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>"

    def __repr__(self) -> str:
        rows = (" | ".join(beginning(repr(cell)[1:-1], 40) for cell in row) for row in self._head())
        return "\n".join([type(self).__name__, *rows])


def _short(cell: Any) -> str:
    return beginning(
        f"{cell:.4g}" if isinstance(cell, float) else cell_text(cell), _SHOWN_CHARACTERS
    )


@dataclass(repr=False)
class Rows(Result):
    rows: list[Record]
    inputs: Sequence[PathName] = field(default=(), kw_only=True)

    def records(self) -> list[Record]:
        return self.rows

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(repr=False)
class Summarised(Rows):
    """Rows whose JSON is what the command's --json prints about them."""

    summary: dict[str, Any]

    def to_json(self) -> dict[str, Any]:
        return self.summary


def check_table(out: PathName | None, inputs: Iterable[PathName | None], force: bool) -> None:
    """Refuse, before the long work, a place or a format that rows cannot be written to."""
    check_output(out, inputs, force)
    encoder_for(out)


def is_page(path: PathName) -> bool:
    return str(path).lower().endswith((".html", ".htm"))


def check_page(page: PathName | None, inputs: Iterable[PathName | None], force: bool) -> None:
    if page is not None and not is_page(page):
        raise SasiError(f"cannot write {page}: a report is a web page; end its name in .html")
    check_output(page, inputs, force)


def check_apart(**outputs: PathName | None) -> None:
    """Refuse two settings that name one file."""
    settings: dict[str, str] = {}
    for setting, path in outputs.items():
        if path and (first := settings.setdefault(os.path.realpath(path), setting)) != setting:
            raise SasiError(f"`{first}=` and `{setting}=` both name {path}; give each its own file")
