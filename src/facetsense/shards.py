"""Work on a corpus is written once, for one shard. Locally there is one; on Dask, one a worker."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from facetsense.errors import FacetsenseError

Shard = TypeVar("Shard")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Local(Generic[Shard]):
    shard: Shard

    def derive(self, work: Callable[..., Result], *shared: Any) -> "Local[Result]":
        """`work(shard, *shared)` for each shard, kept where that shard is."""
        return Local(work(self.shard, *shared))

    def map(self, work: Callable[..., Result], *shared: Any) -> list[Result]:
        """The same, with the results brought here."""
        return [work(self.shard, *shared)]

    def map_each(self, work: Callable[[Shard, Any], Result], jobs: list[Any]) -> list[Result]:
        """`work(shard, job)`, with a job of its own for each shard."""
        return [work(self.shard, *jobs)]


@dataclass(frozen=True)
class Remote(Generic[Shard]):
    """Each shard is the result of a task, so Dask makes it again if its worker dies."""

    client: Any
    futures: list[Any]

    @classmethod
    def spread(
        cls, client: Any, work: Callable[..., Result], jobs: Iterable[Any], *shared: Any
    ) -> "Remote[Result]":
        """One task for each job: `work(job, *shared)`."""
        with _cluster_errors():
            # One task holds what is shared. Scattered data could not be made again.
            held = client.submit(_Held.open, _Held(shared), pure=False)
            futures = [client.submit(_apply, work, job, held, pure=False) for job in jobs]
        return Remote(client, futures)

    def derive(self, work: Callable[..., Result], *shared: Any) -> "Remote[Result]":
        return Remote.spread(self.client, work, self.futures, *shared)

    def map(self, work: Callable[..., Result], *shared: Any) -> list[Result]:
        results = self.derive(work, *shared)
        with _cluster_errors():
            return list(self.client.gather(results.futures))

    def map_each(self, work: Callable[[Shard, Any], Result], jobs: list[Any]) -> list[Result]:
        with _cluster_errors():
            return list(self.client.gather(self.client.map(work, self.futures, jobs, pure=False)))


Shards = Local[Shard] | Remote[Shard]


@dataclass(frozen=True)
class _Held:
    """Keeps Dask from searching long lists for tasks."""

    values: tuple[Any, ...]

    def open(self) -> tuple[Any, ...]:
        return self.values


def _apply(work: Callable[..., Result], job: Any, shared: tuple[Any, ...]) -> Result:
    return work(job, *shared)


def count_shards(client: Any) -> int:
    with _cluster_errors():
        workers = len(client.nthreads())
    if not workers:
        raise FacetsenseError("The Dask scheduler has no workers. Start some with `dask worker`.")
    return workers


@contextmanager
def _cluster_errors() -> Iterator[None]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    except (OSError, CancelledError, ClosedClientError, KilledWorker) as error:
        raise FacetsenseError(
            f"The Dask cluster failed: {error}. Check its scheduler, and its workers' memory."
        ) from error
