"""What the commands do. Each has a function of its name, which takes its options."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from io import TextIOWrapper
from typing import Any

from seqrec.core.errors import SeqrecError

_MODULES = {"run": "book", "fit": "recommend"}  # commands that share another's module


def run(command: str, options: dict[str, Any]) -> int:
    """Run a command. Returns its exit status; a failure is one line on standard error."""
    # OpenMP's threads spin while they wait, which on a busy machine doubles the time of a fit.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, TextIOWrapper):  # a file's name may not fit the console's code page
        sys.stdout.reconfigure(errors="backslashreplace")
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up, as on Ctrl-C
    try:
        job = import_module(f"seqrec.jobs.{_MODULES.get(command, command)}")
        with _notes_shown():
            getattr(job, command)(**options)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except MemoryError:
        return _fail("out of memory: use a smaller log, a smaller k or a simpler model")
    except SeqrecError as error:
        return _fail(str(error))
    except OSError as error:
        where = error.filename or options.get("output")
        return _fail(f"{where}: {error.strerror}" if where and error.strerror else str(error))
    finally:
        signal.signal(signal.SIGTERM, usual)
    return 0


class _Notes(logging.Handler):
    """What the library read or decided, each thing once.

    A person at a terminal sees a note at once. A program gets the notes when the command has
    succeeded, so that a failure stays one line.
    """

    def __init__(self) -> None:
        super().__init__()
        self.notes: dict[str, None] = {}
        self.live = sys.stderr.isatty()

    def emit(self, record: logging.LogRecord) -> None:
        note = record.getMessage()
        if self.live and note not in self.notes:
            _say(note)
        self.notes[note] = None


@contextmanager
def _notes_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("seqrec"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
    for note in () if handler.live else handler.notes:
        _say(note)


def _fail(message: str, status: int = 1) -> int:
    sys.unraisablehook = lambda _: None  # a writer that was left half-way fails again as it closes
    _say(message)
    return status


def _say(message: str) -> None:
    print("seqrec:", *message.split(), file=sys.stderr)
