"""The benchmarks' data, clocks and tables."""

import lzma
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import polars as pl

import facetsense as fs


class Data(NamedTuple):
    folder: Path
    scratch: Path

    def wiki(self, part):
        plain = self.scratch / f"wiki-{part}.txt"
        if not plain.exists():
            plain.write_bytes(lzma.decompress((self.folder / f"text/{plain.name}.xz").read_bytes()))
        return plain

    def catalogue(self, name):
        return pl.read_parquet(self.catalogue_file(name))

    def catalogue_file(self, name):
        return self.folder / f"catalogues/{name}.parquet"

    def benchmark(self, name):
        return self.folder / "word-benchmarks" / name

    def analogies(self, vectors):
        return fs.evaluate_words(vectors, self.benchmark("questions-words.txt"))[-1].score


class Usage(NamedTuple):
    seconds: float
    gigabytes: float  # resident, at the peak
    private_gigabytes: float  # the same without mapped files


def seconds(work, repeats=1):
    """The median."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def process(*arguments):
    """Run Python in a fresh process. Memory is read from Linux's /proc."""
    start, peaks = time.perf_counter(), {"VmHWM": 0, "RssAnon": 0}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, *map(str, arguments)], **quiet) as child:
        while child.poll() is None:
            for line in Path(f"/proc/{child.pid}/status").read_text().splitlines():
                name, _, value = line.partition(":")
                if name in peaks:
                    peaks[name] = max(peaks[name], int(value.split()[0]) * 1024 / 1e9)
            time.sleep(0.01)
    if child.returncode:
        raise RuntimeError(f"This failed: python {' '.join(map(str, arguments))}")
    return Usage(time.perf_counter() - start, *peaks.values())


def command(*arguments):
    return process("-m", "facetsense", *arguments)


def table(*header):
    """Print a Markdown header, and return what prints its rows."""

    def row(*cells):
        spelt = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(spelt)} |", flush=True)

    print()
    row(*header)
    print("|---" * len(header) + "|")
    return row
