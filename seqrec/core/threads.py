"""Threads for compiled kernels that release the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from numba import config
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
_pools = cache(ThreadpoolController)  # finding the libraries takes longer than a small query


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work that is threaded over rows. BLAS threads would contend, and change the last bits."""
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the pools are listed)

    with _pools().limit(limits=1, user_api="blas"):
        yield


def in_threads(work: Callable[[slice], T], size: int, grain: int) -> list[T]:
    """``work`` on consecutive slices of ``range(size)``, at least ``grain`` long, in order.

    ``NUMBA_NUM_THREADS`` sets the number of threads. Unlike numba's own pool, these are safe
    inside other threads and before a fork, and the kernels compile several times as fast.
    """
    threads = vars(config)["NUMBA_NUM_THREADS"]
    step = max(grain, -(-size // (4 * threads)))
    if size <= step or threads == 1:
        return [work(slice(0, size))]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, (slice(i, min(i + step, size)) for i in range(0, size, step))))
