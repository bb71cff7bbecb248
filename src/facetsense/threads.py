"""Plain Python threads for kernels that release the GIL.

Numba's own `prange` is avoided: it is unsafe after a fork and under the caller's threads.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from facetsense.errors import check_whole

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 1024


def count_workers(workers: int | None = None) -> int:
    """`None` and -1 mean every core that this process may use."""
    if workers is None or workers == -1:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    check_whole("workers", workers, 1, MAX_WORKERS)
    return int(workers)


def run_all(work: Callable[[Job], object], jobs: Sequence[Job], workers: int) -> None:
    """Do every job once. An error or Ctrl-C stops each thread after its current job."""
    waiting, stopped = deque(jobs), threading.Event()

    def drain() -> None:
        while not stopped.is_set():
            try:
                job = waiting.popleft()
            except IndexError:
                return
            work(job)

    if min(workers, len(jobs)) <= 1:
        drain()
        return
    with ThreadPoolExecutor(workers) as pool:
        try:
            running = {pool.submit(drain) for _ in range(min(workers, len(jobs)))}
            while running:  # Windows cannot interrupt a wait that has no timeout
                done, running = wait(running, timeout=0.2, return_when=FIRST_EXCEPTION)
                for thread in done:
                    thread.result()
        finally:
            stopped.set()


def map_in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[Result]:
    """Like `map`, on threads, holding only a few jobs and results at a time."""
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
