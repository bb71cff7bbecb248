"""Encoding on Dask: each worker reads and keeps its own shard, and reports only its counts."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from facetsense.errors import InputError
from facetsense.formats.files import files_in
from facetsense.progress import stage
from facetsense.shards import Remote, count_shards
from facetsense.text.corpus import LINE_END, Corpus, EncodedCorpus, Ids, IdStream
from facetsense.text.encoder import Encoded, Encoder, Splitter, encode
from facetsense.text.sources import file_batches, items_of

_FILES_A_SHARD = 4  # with fewer, whole files would make uneven shards


def encode_on(client: Any, corpus: Corpus, split: Splitter, encoding: str | None) -> EncodedCorpus:
    n_shards, items = count_shards(client), iter(items_of(corpus))
    first = list(islice(items, 1))
    if not (first and isinstance(first[0], os.PathLike)):
        # Texts that are in this process's memory can only be encoded here.
        words, counts, ids = encode(chain(first, items), split, encoding)
        return EncodedCorpus(words, counts, Remote.spread(client, IdStream, _dealt(ids, n_shards)))

    paths = [*first, *items]
    if not all(isinstance(path, os.PathLike) for path in paths):
        raise InputError("On a cluster, give either paths or texts, not a mix of both.")
    files = [file.absolute() for path in paths for file in files_in(path)]
    with stage("Reading", None, ""):
        parts = Remote.spread(
            client, _read_shard, range(n_shards), n_shards, files, split, encoding
        )
        totals: Counter[str] = Counter()
        for words, counts in parts.map(itemgetter(0, 1)):
            totals.update(dict(zip(words, counts.tolist(), strict=True)))
    ranked = dict(totals.most_common())
    counts = np.fromiter(ranked.values(), np.int64)
    return EncodedCorpus(list(ranked), counts, parts.derive(_in_common_ids, list(ranked)))


def _dealt(ids: IdStream, n_shards: int) -> Iterator[list[Ids]]:
    """Cut the ids into stretches of whole lines."""
    whole = ids.read(0, len(ids))
    starts = np.append(0, np.flatnonzero(whole == LINE_END) + 1)
    cuts = starts[np.searchsorted(starts, np.arange(1, n_shards) * len(whole) / n_shards)]
    return ([part] for part in np.split(whole, cuts))


def _read_shard(
    number: int, n_shards: int, files: list[Path], split: Splitter, encoding: str | None
) -> Encoded:
    batches = file_batches(files[number::n_shards], encoding)
    if len(files) < _FILES_A_SHARD * n_shards:
        own = islice(file_batches(files, encoding), number, None, n_shards)
        batches = (batch if batch.endswith("\n") else f"{batch}\n" for batch in own if batch)
    encoder = Encoder(split)
    return encoder.collect(encoder.encode_texts(batches))


def _in_common_ids(part: Encoded, words: list[str]) -> IdStream:
    index = {word: i for i, word in enumerate(words)}
    return part.ids.renumbered(np.array([index[word] for word in part.words], np.int32))
