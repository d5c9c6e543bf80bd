"""Opens the models that ``save`` and ``seqrec fit`` wrote."""

from pathlib import Path
from typing import Any

from seqrec import actions, sequences  # noqa: F401  (a file can only name classes that are defined)
from seqrec.core.archive import read_archive


def load_model(path: str | Path) -> Any:
    """Open a saved model. It recommends exactly as it did when it was saved.

    The file holds no code and none is run, so the class of a model of your own must be defined
    or imported first.

    Raises
    ------
    SeqrecError
        If the file is no model, is cut short, or comes from a newer seqrec.

    Examples
    --------
    >>> import tempfile, seqrec
    >>> sequences = seqrec.sessionize(seqrec.load("demo"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     seqrec.Repeat().fit(sequences).save(f"{folder}/repeat.seqrec")
    ...     seqrec.load_model(f"{folder}/repeat.seqrec")
    Repeat()
    """
    return read_archive(path)
