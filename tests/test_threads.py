import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import scipy.linalg  # noqa: F401
import threadpoolctl

from facetsense.threads import in_background, map_in_order, one_blas_thread, run_all

BLAS = threadpoolctl.ThreadpoolController().select(user_api="blas")
pytestmark = pytest.mark.skipif(not BLAS.info(), reason="this BLAS has no limit to set")


def limits(_=None):
    return {library["num_threads"] for library in BLAS.info()}


@pytest.fixture
def three_threads():
    """As on a machine with three cores: no thread is within a `threadpool_limits` block."""
    with ThreadPoolExecutor(1) as other:
        limit = other.submit(BLAS.limit, limits=3).result()
    yield
    with limit:
        pass


def seen_by_our_threads():
    seen = list(map_in_order(limits, range(20), 2))
    run_all(lambda _: seen.append(limits()), range(4), 2)
    with in_background(limits) as background:
        return set().union(*seen, background.result())


def test_our_threads_have_one_blas_thread_each(three_threads):
    assert seen_by_our_threads() == {1}
    assert limits() == {3}


def test_the_users_own_limit_comes_back():
    with threadpoolctl.threadpool_limits(5, "blas"):
        assert set().union(*map_in_order(limits, range(20), 2)) == {1}
        assert limits() == {5}
        assert seen_by_our_threads() == {1}
        assert limits() == {5}


def test_nested_uses_and_errors(three_threads):
    with one_blas_thread():
        assert list(map_in_order(lambda _: seen_by_our_threads(), range(2), 2)) == [{1}, {1}]
        assert limits() == {1}
    for run in (run_all, map_in_order):
        with pytest.raises(ZeroDivisionError):
            list(run(lambda job: 1 / job, range(9), 2))
    assert limits() == {3}


def test_the_first_to_enter_may_be_the_first_to_leave(three_threads):
    first = one_blas_thread()
    with ThreadPoolExecutor(1) as other:
        other.submit(first.__enter__).result()
        with one_blas_thread():
            other.submit(first.__exit__, None, None, None).result()
            assert limits() == {1}
        assert limits() == {3}


def test_an_unfinished_map_does_not_keep_the_limit(three_threads):
    results = map_in_order(limits, range(100), 2)
    assert next(results) == {1}
    for _ in range(1000):  # the jobs that were started run to their end
        if limits() == {3}:
            break
        threading.Event().wait(0.01)
    assert limits() == {3}
    assert next(results) == {1}
    results.close()
    assert limits() == {3}


def test_libraries_are_not_sought_again_at_each_call(monkeypatch):
    seen_by_our_threads()
    monkeypatch.setattr(threadpoolctl.ThreadpoolController, "__init__", None)
    assert seen_by_our_threads() == {1}


def test_a_library_that_loads_late_is_limited_too():
    program = """if True:
        import numpy, threadpoolctl
        from facetsense.threads import map_in_order, one_blas_thread
        def limits(_):
            found = threadpoolctl.threadpool_info()
            return [one["num_threads"] for one in found if one["user_api"] == "blas"]
        before = limits(0)
        with one_blas_thread():
            import scipy.linalg
            assert all(set(seen) == {1} for seen in map_in_order(limits, range(4), 2))
        assert set(limits(0)) == set(before)"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_its_threads_back(three_threads):
    with one_blas_thread():
        if not (child := os.fork()):
            os._exit(limits() != {3})
    assert os.waitpid(child, 0)[1] == 0
