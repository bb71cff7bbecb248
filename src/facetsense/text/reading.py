"""Reading a corpus for a fit, here or on Dask, where each worker reads and keeps its own shard."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from facetsense.documents.batches import Batch, recorded_batches
from facetsense.documents.choices import Choices
from facetsense.documents.reader import Documents, Input, Reader, inputs_of
from facetsense.documents.source import Recorder, Source
from facetsense.errors import InputError, collected_warnings, warn
from facetsense.formats.input_files import InputFile
from facetsense.progress import stage
from facetsense.shards import Local, Remote, count_shards
from facetsense.text.corpus import LINE_END, BatchStart, EncodedCorpus, Ids, IdStream, ranked_counts
from facetsense.text.encoder import Encoded, encode
from facetsense.text.tokens import split_at_spaces, tokenize

_FILES_A_SHARD = 4  # with fewer, whole files would make uneven shards


class _Shard(NamedTuple):
    encoded: Encoded
    source: Source
    warnings: list[str]


def read_corpus(
    documents: Documents,
    remembered: Choices | None,
    pretokenized: bool,
    min_count: int = 0,
    client: Any = None,
) -> EncodedCorpus:
    """With a Dask `client`, the shards lie on its workers."""
    inputs, n_shards = inputs_of(documents.source), client and count_shards(client)
    reader = Reader(documents.choices, remembered, is_verbatim=pretokenized)
    first = list(islice(inputs, 1))
    if client is not None and first and _is_on_disk(first[0]):
        return _read_on_workers(client, n_shards, [*first, *inputs], reader, min_count)
    recorder = Recorder(reader)
    batches = recorded_batches(chain(first, inputs), reader, recorder)
    words, counts, ids, starts = encode(
        batches, split_at_spaces if pretokenized else tokenize, min_count
    )
    # Texts that are in this process's memory can only be encoded here.
    shards = (
        Local(ids) if client is None else Remote.spread(client, IdStream, _dealt(ids, n_shards))
    )
    return EncodedCorpus(words, counts, shards, recorder.source(), starts)


def _is_on_disk(source: Input) -> bool:
    return isinstance(source, InputFile) and not source.is_pipe


def _dealt(ids: IdStream, n_shards: int) -> Iterator[list[Ids]]:
    """Cut the ids into stretches of whole lines."""
    whole = ids.read(0, len(ids))
    starts = np.append(0, np.flatnonzero(whole == LINE_END) + 1)
    cuts = starts[np.searchsorted(starts, np.arange(1, n_shards) * len(whole) / n_shards)]
    return ([part] for part in np.split(whole, cuts))


def _read_on_workers(
    client: Any, n_shards: int, inputs: list[Any], reader: Reader, min_count: int
) -> EncodedCorpus:
    if not all(map(_is_on_disk, inputs)):
        raise InputError("On a cluster, give either paths or texts, not a mix of both.")
    files = [replace(file, path=file.path.absolute()) for file in inputs]
    totals: Counter[str] = Counter()
    starts: list[BatchStart] = []
    offset = 0
    with stage("Reading", None, ""):
        parts = Remote.spread(client, _read_shard, range(n_shards), n_shards, files, reader)
        reports, lengths = zip(*parts.map(_report), strict=True)
    for report, length in zip(reports, lengths, strict=True):
        totals.update(dict(zip(report.encoded.words, report.encoded.counts.tolist(), strict=True)))
        starts += (s._replace(position=s.position + offset) for s in report.encoded.batch_starts)
        offset += length
    for message in dict.fromkeys(chain.from_iterable(report.warnings for report in reports)):
        warn(message)
    sources = [report.source for report in reports]
    read = (
        next(filter(None, each), None) for each in zip(*(s.inputs for s in sources), strict=True)
    )
    source = replace(sources[0], inputs=tuple(read)).with_files(
        chain(*(s.other_files for s in sources))
    )
    words, counts = ranked_counts(totals, min_count)
    return EncodedCorpus(words, counts, parts.derive(_in_common_ids, words), source, starts)


def _read_shard(number: int, n_shards: int, files: list[InputFile], reader: Reader) -> _Shard:
    reader = Reader(reader.given, reader.chosen, is_verbatim=reader.is_verbatim)  # tasks share it
    recorder = Recorder(reader)
    if len(files) >= _FILES_A_SHARD * n_shards:
        own = (file if i % n_shards == number else None for i, file in enumerate(files))
        batches = recorded_batches(own, reader, recorder)
    else:
        every = recorded_batches(files, reader, recorder)
        batches = map(Batch.ended, islice(every, number, None, n_shards))
    with collected_warnings() as warnings:
        encoded = encode(batches, split_at_spaces if reader.is_verbatim else tokenize, sys.maxsize)
    return _Shard(encoded, recorder.source(), warnings)


def _report(shard: _Shard) -> tuple[_Shard, int]:
    """All but the ids."""
    encoded = shard.encoded
    return shard._replace(encoded=encoded._replace(ids=IdStream([]))), len(encoded.ids)


def _in_common_ids(shard: _Shard, words: list[str]) -> IdStream:
    index = {word: i for i, word in enumerate(words)}
    new_ids = np.array([index[word] for word in shard.encoded.words], np.int32)
    return shard.encoded.ids.renumbered(new_ids)
