"""Outputs are written whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import time

from filelock import FileLock

from seqrec.core.errors import SeqrecError

_PREFIX, _LOCK = ".seqrec-", ".in-use"
_DAY = 86_400  #: seconds after which a scratch folder that was never locked is surely abandoned


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch file that takes the place, and mode, of ``path`` if the block succeeds."""
    path = Path(path).resolve()
    with scratch_folder(path.parent) as folder:
        scratch = folder / path.name
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a private folder in ``parent``. If this process is killed, the next one removes it."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    # The system releases a lock when its process dies, however that happens.
    with TemporaryDirectory(dir=parent, prefix=_PREFIX) as name, FileLock(Path(name, _LOCK)):
        folder = Path(name, "work")
        folder.mkdir()
        yield folder


def check_writable(path: str | Path) -> None:
    """Refuse an output that cannot be written, before any work is done. Nothing is left behind."""
    path = Path(path).resolve()
    try:
        nearest = next(folder for folder in path.parents if folder.exists())
        with scratch_folder(nearest) as folder:
            (folder / path.name).touch()
    except OSError as error:
        reason = "a part of it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SeqrecError(f"cannot write {path} ({reason}): choose another -o") from None


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}{'?' * 8}"):  # as tempfile names them
        with suppress(OSError):  # it is in use, or another person's, or gone already
            if (folder / "work").is_dir():  # which is made once the lock is held
                with FileLock(folder / _LOCK, timeout=0):
                    pass
            elif time() - folder.stat().st_mtime < _DAY:
                continue
            shutil.rmtree(folder)
