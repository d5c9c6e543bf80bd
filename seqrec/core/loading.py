"""Opens the models that ``save`` and ``seqrec fit`` wrote."""

from pathlib import Path
from typing import Any

from seqrec.core import format1, registry
from seqrec.core.archive import Reader, Record, opened
from seqrec.core.errors import SeqrecError
from seqrec.core.model import OWN_CLASSES
from seqrec.core.parts import from_parts


def load_model(path: str | Path) -> Any:
    """Open a saved model. It has the settings, and all that it had learned, when it was saved.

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
    with opened(path) as (archive, description):
        if description["version"] == 1:
            return format1.migrate(archive, description, _restore, _own_class)
        reader = Reader(archive, model=lambda named: _restore(Record(**named)))
        return _restore(Record(**reader.content(description)))


def _restore(record: Record) -> Any:
    if record.own_class is None:
        model = _built_in(record.family, record.model)(**record.settings)
    else:  # a user's __init__ may want other arguments, or do work
        model = object.__new__(_own_class(record.own_class))
        vars(model).update(record.settings)
    vars(model).update(from_parts(type(model), model.learned_fields(), record.learned))
    vars(model).update(record.attributes)
    return model


def _built_in(family: str, name: str) -> Any:
    if name not in registry.models(family):
        raise SeqrecError(f"this seqrec has no model called {name!r}: upgrade seqrec")
    return registry.models(family)[name]


def _own_class(name: str) -> Any:
    if name not in OWN_CLASSES:
        raise SeqrecError(
            f"the saved model needs the class {name!r}, and a file carries no code: define or "
            f"import it before seqrec.load_model, or add --model FILE.py:{name} to the command"
        )
    return OWN_CLASSES[name]
