"""Ten times the input, and a cluster on one machine."""

import os
import signal
import threading

import numpy as np
import polars as pl
from distributed import Client, LocalCluster
from harness import command, seconds, table

import facetsense as fs
from facetsense.word2vec.cluster import exchanges


def larger_inputs(data):
    row = table("Command", "Seconds", "Peak GB", "Without mapped files")
    for times in 1, 10:
        files = [data.wiki(part) for part in (1, 2, 3, 4)] * times
        options = "--epochs", 1, "--min-count", 5 * times, "-o", data.scratch / "model"
        row(
            f"`words fit`, one epoch, {65 * times}M words",
            *command("words", "fit", *files, *options),
        )
    # Halves of different plots, so that no two items are alike.
    plots, random = data.catalogue("films")["text"].to_list(), np.random.default_rng(0)
    pairs = random.integers(len(plots), size=(200_000, 2))
    texts = [plots[a][: len(plots[a]) // 2] + plots[b][len(plots[b]) // 2 :] for a, b in pairs]
    pl.DataFrame({"text": texts}).write_parquet(path := data.scratch / "items.parquet")
    row(
        "`facets fit`, 200,000 items", *command("facets", "fit", path, "-o", data.scratch / "model")
    )


def on_a_cluster(data):
    row, model = (
        table("Run", "Seconds", "Analogies", "Seconds an exchange", "MB an exchange"),
        fs.Word2Vec(),
    )
    local = seconds(lambda: model.fit(data.wiki(1)))
    row("Two threads", local, data.analogies(model.vectors_), "", "")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=4, **options) as cluster, Client(cluster) as client:
        model.set_params(client=client)
        rounds, total = model.epochs * exchanges([model.counts_.sum() // 4]), None
        for title in "Four workers", "One killed midway":
            if total:
                victim = next(iter(client.run(os.getpid).values()))
                threading.Timer(total / 2, os.kill, [victim, signal.SIGKILL]).start()
            before = loopback_bytes()
            total = seconds(lambda: model.fit(data.wiki(1)))
            costs = (total - local) / rounds, (loopback_bytes() - before) / rounds / 1e6
            row(title, total, data.analogies(model.vectors_), *costs)


def loopback_bytes():
    import psutil

    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent
