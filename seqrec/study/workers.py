"""Runs a study's steps in this process or on a Dask cluster."""

import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from threading import Lock
from typing import Any

from seqrec.core.errors import SeqrecError
from seqrec.core.model import OWN_CLASSES
from seqrec.study import cache

#: ``submit(step, *earlier)`` stands for ``step`` applied to what earlier submissions stand for.
Submit = Callable[..., Any]
Plan = Callable[[Submit], Iterator[tuple[int, Any]]]

_ONE_AT_A_TIME = Lock()  # steps share pandas indexes, which threads must not build at once


def execute(plan: Plan, client: Any = None) -> Iterator[tuple[int, Any]]:
    """Yield the plan's numbered results as they finish.

    ``client`` is None for this process, or a Dask client, or the address of a Dask scheduler.
    """
    if client is None:
        yield from plan(lambda step, *earlier: step(*earlier))
        return
    try:
        import cloudpickle
        from distributed import Client, as_completed
    except ImportError:
        raise SeqrecError("a scheduler needs Dask: pip install distributed") from None

    for kind in OWN_CLASSES.values():
        if kind.__module__.startswith("_model_"):  # from FILE.py:Class, which no worker can import
            cloudpickle.register_pickle_by_value(sys.modules[kind.__module__])
    with ExitStack() as stack:
        if isinstance(client, str):
            try:
                client = stack.enter_context(Client(client, timeout=10, set_as_default=False))
            except (OSError, ValueError):
                raise SeqrecError(f"no Dask scheduler answers at {client}: check it") from None

        def submit(step: Callable[..., Any], *earlier: Any) -> Any:
            sent = partial(_on_worker, cache.SOURCE, cloudpickle.dumps(step))
            return client.submit(sent, *earlier, pure=False)

        # Data travels inside the steps: what is scattered is lost with the worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            numbers = {future: number for number, future in plan(submit)}
        stack.callback(client.cancel, list(numbers))
        for future in as_completed(numbers, loop=client.loop):
            yield numbers[future], future.result()


def _on_worker(source: str, step: bytes, *earlier: Any) -> Any:
    if source != cache.SOURCE:
        raise SeqrecError("a Dask worker runs another version of seqrec: install this one there")
    with _ONE_AT_A_TIME:
        return pickle.loads(step)(*earlier)
