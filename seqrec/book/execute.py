"""Runs chapters through papermill, side by side, each in a kernel of its own."""

import logging
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path
from subprocess import DEVNULL
from time import perf_counter
from typing import Any, NamedTuple

import papermill
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output
from tqdm import tqdm

from seqrec.book import chapters, notes
from seqrec.book.chapters import INJECTED, Chapter
from seqrec.core.errors import SeqrecError

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class Run(NamedTuple):
    notebook: NotebookNode
    seconds: float


def execute(plan: Mapping[Chapter, dict[str, Any]]) -> dict[Chapter, Run]:
    """Run each chapter with its parameters. The first failure, or Ctrl-C, stops them all."""
    workers = min(len(plan), cpu_count())
    # Chapters that run side by side share out the cores, unless the user has set these variables.
    share = dict.fromkeys(_THREADS, str(cpu_count() // workers)) if workers > 1 else {}
    environment = {**share, **os.environ}
    # A user's chapter can import the modules beside it, as it can in Jupyter.
    if folders := [str(own.resolve().parent) for own in plan if isinstance(own, Path)]:
        paths = [*folders, os.environ.get("PYTHONPATH", "")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    kernels = _Kernels(environment)
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures come back as exceptions
    cells = sum(len(chapters.source(name).cells) + bool(plan[name]) for name in plan)
    bar = tqdm(desc="running", total=cells, unit="cell", disable=None, leave=False)
    heard: set[str] = set()
    with bar, ThreadPoolExecutor(workers) as pool:
        try:
            runs = {name: pool.submit(_run, name, plan[name], kernels, bar, heard) for name in plan}
            for done in as_completed(runs.values()):
                done.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            kernels.stop()
    return {name: run.result() for name, run in runs.items()}


class _Kernels:
    """Starts kernels in this very Python, whatever Jupyter has registered, and can end them."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.started: list[Any] = []
        self.stopped = False
        owner = self

        class Manager(AsyncKernelManager):
            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
                self.transport_encryption = "auto"  # a user's data crosses a local port
                options.update(env=environment, stdout=DEVNULL, stderr=DEVNULL)
                await super().start_kernel(**options)
                owner.started.append(vars(self.provisioner)["process"])
                if owner.stopped:  # while this kernel was starting
                    owner.stop()

        self.manager = Manager

    def stop(self) -> None:
        self.stopped = True
        for process in self.started:
            process.kill()


def _run(
    name: Chapter, parameters: dict[str, Any], kernels: _Kernels, bar: tqdm, heard: set[str]
) -> Run:
    source, start = chapters.source(name), perf_counter()
    try:
        with closing(ensure_event_loop()):  # papermill would leave this thread's loop open
            notebook = papermill.execute_notebook(
                chapters.source(name),
                None,
                parameters,
                progress_bar=False,
                on_cell_start=lambda **_: bar.update(),
                on_cell_executed=lambda cell, **_: notes.receive(cell, heard),
                extra_arguments=[notes.KERNEL_OPTION] if "dataset" in parameters else [],
                kernel_manager_class=kernels.manager,
            )
    except papermill.PapermillExecutionError as error:
        where = (
            "" if error.ename == "SeqrecError" else f"{error.ename} in cell {error.exec_count}: "
        )
        raise SeqrecError(f"chapter {name}: {where}{error.evalue}") from None
    except DeadKernelError:
        raise SeqrecError(f"chapter {name}: its process died, perhaps for lack of memory") from None
    return Run(_tidy(notebook, source, parameters), perf_counter() - start)


def _tidy(notebook: NotebookNode, source: NotebookNode, parameters: dict[str, Any]) -> NotebookNode:
    """Drop times, versions and chance, so that two runs give the same bytes."""
    notebook.metadata = source.metadata
    if parameters:
        notebook.metadata["papermill"] = {"parameters": parameters}
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if INJECTED in cell.metadata.tags:
            cell.id = INJECTED
        if cell.cell_type == "code":
            cell.outputs = _join_streams(cell.outputs)
    return notebook


def _join_streams(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Where a kernel cuts printed text into messages depends on timing."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if output.output_type == "stream" and joined and joined[-1].get("name") == output.name:
            output = new_output("stream", name=output.name, text=joined.pop().text + output.text)
        joined.append(output)
    return joined
