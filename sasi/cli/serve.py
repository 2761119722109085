"""`sasi serve`."""

import os
import signal
import sys
import time
from contextlib import suppress
from typing import Annotated, Unpack

from typer import Argument, Option

from sasi.api.options import ModelKeywords
from sasi.cli import console
from sasi.cli.flags import flags


@flags()
def command(
    model: Annotated[
        str, Argument(metavar="[MODEL]", help="A file from `sasi train`, or builtin.")
    ] = "builtin",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but the loopback needs a key in SASI_KEY.")
    ] = "127.0.0.1",
    **options: Unpack[ModelKeywords],
) -> None:
    """Give verdicts over HTTP: POST {"texts": [...]} to /score."""
    from sasi.api.detect import open_judge
    from sasi.web.service import check_access, serving

    check_access(host, key := os.environ.get("SASI_KEY", ""))
    judge = open_judge(model, **options)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serving(judge, host, port, key) as address, suppress(KeyboardInterrupt):
        console.say(address)
        sys.stdout.flush()
        while True:
            time.sleep(1)
