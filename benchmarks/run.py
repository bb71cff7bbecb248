"""Rerun the benchmarks, and print the tables of docs/benchmarks.md.

    python benchmarks/run.py DATA [NAME ...]

DATA is a folder laid out as that page says. Run it on an idle machine.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import facet_quality
import k_embeddings
import operations
import scale
import sense_quality
import trainer
from harness import Data

BENCHMARKS = {
    "trainer": trainer.beside_peers,
    "operations": operations.beside_peers,
    "queries": operations.queries,
    "senses": sense_quality.default_method,
    "k-embeddings": k_embeddings.paper_tables,
    "table-3": facet_quality.table_3,
    "components": facet_quality.beside_components,
    "facet-senses": facet_quality.by_sense,
    "scale": scale.larger_inputs,
    "cluster": scale.on_a_cluster,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; all if none")
    arguments = parser.parse_args()
    chosen = {name: BENCHMARKS[name] for name in arguments.names or BENCHMARKS}
    with TemporaryDirectory() as scratch:
        for name, benchmark in chosen.items():
            print(f"\n## {name}", flush=True)
            benchmark(Data(arguments.data, Path(scratch)))
