"""Carries the line that says what was read from a chapter's kernel to the command that runs it."""

import logging
from typing import Any

from seqrec.book import glue

_NOTE = "note:"  # followed by the level of the message
#: The option that makes a kernel call :func:`send` as it starts.
KERNEL_OPTION = "--IPKernelApp.code_to_run=from seqrec.book.notes import send; send(); del send"


class _Sender(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.funcName == "load":
            glue.store(f"{_NOTE}{record.levelno}", record.getMessage())


def send() -> None:
    """In the kernel: put each message of ``seqrec.load`` among the running cell's outputs."""
    logger = logging.getLogger("seqrec")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Sender())


def receive(cell: Any, heard: set[str]) -> None:
    """In the command: take those messages out of a cell, and log the ones not yet ``heard``."""
    for output in list(cell.outputs):
        for key, message in glue.stored([output]).items():
            if key.startswith(_NOTE):
                cell.outputs.remove(output)
                if message not in heard:
                    heard.add(message)
                    logging.getLogger("seqrec").log(int(key.removeprefix(_NOTE)), "%s", message)
