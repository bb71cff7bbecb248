"""The papers' measures and the usual benchmarks, each beside its baseline."""
