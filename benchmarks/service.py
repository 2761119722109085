"""`sasi serve` under concurrent clients on the loopback address. Linux only, for the memory.

python -m benchmarks.service [CORPORA_DIR]
"""

import http.client
import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.common import table, texts_of
from benchmarks.scale import SASI

TEXTS = 480  # in each load


def client(host, batches):
    waits = []
    with closing(http.client.HTTPConnection(host)) as connection:
        for batch in batches:
            start = time.perf_counter()
            connection.request("POST", "/score", json.dumps({"texts": batch}))
            assert len(json.load(connection.getresponse())["results"]) == len(batch)
            waits.append(1000 * (time.perf_counter() - start))
    return waits


def loads(host, pid):
    tweets = texts_of("tweets-sentiment")[:TEXTS]
    for clients, size in ((1, 1), (4, 1), (16, 1), (4, 30)):
        batches = [tweets[start : start + size] for start in range(0, TEXTS, size)]
        start = time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            shares = [batches[n::clients] for n in range(clients)]
            waits = np.concatenate(list(pool.map(client, [host] * clients, shares)))
        rate = TEXTS / (time.perf_counter() - start)
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        figures = rate, *np.quantile(waits, [0.5, 0.95]), peak / 1000
        yield clients, size, *(f"{figure:.0f}" for figure in figures)


if __name__ == "__main__":
    command = [*SASI, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            host = server.stdout.readline().strip().removeprefix("http://")
            headings = ["clients", "texts a request", "texts/s", "median ms", "95% ms", "peak MB"]
            table("Tweets", headings, loads(host, server.pid))
        finally:
            server.terminate()
