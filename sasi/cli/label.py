"""`sasi label`."""

import signal
import sys
import threading
import time
from pathlib import Path
from typing import Annotated, Unpack

from typer import Argument, Option

from sasi.api.options import ExportKeywords
from sasi.cli import console
from sasi.cli.flags import Seeds, flags
from sasi.errors import SasiError

_SECONDS_TO_SHOW_FAILURE = 2


@flags(without="weight_column entities keep_label_tags")
def command(
    files: Annotated[
        list[str], Argument(metavar="FILE...", help="The export: files or quoted patterns.")
    ],
    out: Annotated[
        Path, Option(metavar="LABELS", help="The labels file; it is continued if it exists.")
    ],
    seed: Seeds = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The page's port; 0 takes a free one.")
    ] = 0,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Print the address, but do not open it.")
    ] = False,
    **options: Unpack[ExportKeywords],
) -> None:
    """Read, label and audit an export in the browser."""
    import webbrowser

    from sasi.api.label import label
    from sasi.web.server import serving

    session = label([Path(name) for name in files], out, seed or None, **options)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with session, serving(session, port, console.as_flags) as address:
        console.say(address)
        sys.stdout.flush()
        console.note(f"Each label is saved in {out} at once. Press Ctrl-C to stop.")
        if not no_browser:  # a text browser would keep this thread
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        try:
            session.watch()
        except SasiError:
            time.sleep(_SECONDS_TO_SHOW_FAILURE)
            raise
        except KeyboardInterrupt:
            console.note(f"Stopped. The same command continues from {out}.")
