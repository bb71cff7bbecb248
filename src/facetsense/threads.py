"""Plain Python threads for kernels that release the GIL.

Numba's own `prange` is avoided: it is unsafe after a fork and under the caller's threads.
While several of our threads work, BLAS is limited to one, so that each does not start a pool.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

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


class _BlasLimit:
    """The limit belongs to the process, so its holders are counted and the last one lifts it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # the garbage collector may close a generator at any time
        self._holders = 0
        self._original: dict[str, int] = {}  # for each library that we have limited
        self._controller: Any = None
        self._n_modules = 0

    def hold(self) -> None:
        with self._lock:
            self.apply(in_worker=False)
            self._holders += 1

    def apply(self, in_worker: bool) -> None:
        with self._lock, self._libraries() as libraries:
            for library in libraries:
                # These may keep a limit for each thread, which no other thread could lift.
                is_local = library.internal_api == "mkl" or (
                    getattr(library, "threading_layer", None) == "openmp"
                )
                if (in_worker or not is_local) and (threads := library.num_threads or 1) > 1:
                    self._original[library.filepath] = threads
                    library.set_num_threads(1)

    def release(self) -> None:
        with self._lock:
            self._holders = max(self._holders - 1, 0)  # a forked child starts again from 0
            self.restore_if_free()

    def after_fork(self) -> None:
        """The threads that held the limit do not exist in the child."""
        self._lock, self._holders = threading.RLock(), 0
        self.restore_if_free()

    def restore_if_free(self) -> None:
        with self._lock:
            if self._holders or not self._original:
                return
            with self._libraries() as libraries:
                for library in libraries:
                    if library.num_threads == 1 and library.filepath in self._original:
                        library.set_num_threads(self._original[library.filepath])
                    # Within a user's `threadpool_limits` only that thread is obeyed. It retries.
                    if library.num_threads != 1:
                        self._original.pop(library.filepath, None)

    @contextmanager
    def _libraries(self) -> Iterator[list[Any]]:
        from threadpoolctl import ThreadpoolController

        if self._n_modules != len(sys.modules):  # a scan is slow, and BLAS arrives by an import
            self._n_modules = len(sys.modules)
            self._controller = ThreadpoolController().select(user_api="blas")
        yield self._controller.lib_controllers
        # threadpoolctl 3.8 ignores all but the thread that set a limit, until that leaves a block.
        with self._controller.limit():
            pass


_blas_limit = _BlasLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas_limit.after_fork)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread. Uses may be nested, and may overlap in different threads."""
    _blas_limit.hold()
    try:
        yield
    finally:
        _blas_limit.release()


@contextmanager
def in_background(work: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Do `work` on another thread while the block runs."""
    with one_blas_thread(), _pool(1) as pool:
        yield pool.submit(work)


def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, initializer=_blas_limit.apply, initargs=(True,))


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
    with one_blas_thread(), _pool(workers) as pool:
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
    # Each job holds the limit, and not this generator, which its caller may never finish.
    is_parallel = workers > 1

    def limited(job: Job) -> Result:
        try:
            _blas_limit.apply(in_worker=True)
            return work(job)
        finally:
            _blas_limit.release()

    pending: deque[Future[Result]] = deque()
    try:
        with ThreadPoolExecutor(workers) as pool:
            for job in jobs:
                if is_parallel:
                    _blas_limit.hold()
                pending.append(pool.submit(limited if is_parallel else work, job))
                if len(pending) > workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        _blas_limit.restore_if_free()
