"""The contract that every model keeps: a name, checked settings, lists, and a file."""

from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from seqrec.core.archive import Record, write_archive
from seqrec.core.errors import SeqrecError, check_count
from seqrec.core.packed import places_in_runs
from seqrec.core.parts import learned, to_parts

__all__ = ["OWN_CLASSES", "Model", "learned"]

#: The models that users have defined, by class name. A file can only name one of these.
OWN_CLASSES: dict[str, type["Model"]] = {}
MAX_SEED = 2**32 - 1  # gensim and scikit-learn take no more


@dataclass(eq=False)
class Model:
    """A dataclass whose arguments are its settings. What ``fit`` learns ends in an underscore.

    A subclass checks its settings in ``__post_init__``, after calling this one's.
    """

    #: What the commands, the study and the column ``source`` call the model.
    name: ClassVar[str] = "custom"
    #: The package of its family: ``sequences`` or ``actions``.
    family: ClassVar[str]
    #: The few settings that a study tries on validation data, beside the model's own.
    search: ClassVar[tuple[dict[str, Any], ...]] = ()
    #: Whether a study that names no models runs this one.
    usual: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if not cls.built_in():
            OWN_CLASSES[cls.__name__] = cls

    def __post_init__(self) -> None:
        for setting in self.setting_fields() if self.built_in() else ():
            value = getattr(self, setting.name)
            if setting.name == "seed":
                check_count("seed", value, low=0, high=MAX_SEED)
            if setting.type is bool and value not in (False, True):
                raise SeqrecError(f"{setting.name} must be True or False, not {value!r}")

    @classmethod
    def available(cls) -> bool:
        """Whether the libraries that the model needs are installed."""
        return True

    @classmethod
    def built_in(cls) -> bool:
        """Whether the class is part of seqrec, and not a user's own."""
        return cls.__module__.startswith("seqrec.")

    @classmethod
    def setting_fields(cls) -> list[Field[Any]]:
        return [each for each in fields(cls) if each.init]

    @classmethod
    def learned_fields(cls) -> list[Field[Any]]:
        return [each for each in fields(cls) if "name" in each.metadata]

    def save(self, path: str | Path) -> None:
        """Write the fitted model to one file, which :func:`seqrec.load_model` opens."""
        self._check_fitted()
        write_archive(self._record(), path)

    def _settings(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in self.setting_fields()}

    def _record(self) -> Record:
        """All that a file holds of the model. Private attributes are caches, and are left out."""
        settings, declared = self._settings(), self.learned_fields()
        named = {*settings, *(each.name for each in declared)}
        others = {
            name: value
            for name, value in vars(self).items()
            if name not in named and not name.startswith("_")
        }
        return Record(
            family=self.family,
            model=self.name,
            own_class=None if self.built_in() else type(self).__name__,
            settings=settings,
            learned=to_parts(self, declared),
            attributes=others,
        )

    def _check_fitted(self) -> None:
        if not any(name.endswith("_") for name in vars(self)):
            raise SeqrecError(f"the {self.name} model is not fitted: call fit first")

    def _lists(
        self,
        ids: pd.Index,
        user: np.ndarray,
        score: np.ndarray,
        personal: np.ndarray,
        **picked: Any,
    ) -> pd.DataFrame:
        """The table that ``recommend`` returns, from rows sorted by ``user`` and then best first.

        ``picked`` is the column of what is recommended. Rows that are not ``personal`` have the
        source ``popular``.
        """
        source = pd.Index(["popular", self.name])[personal.astype(int)]
        ranks = {"user_id": ids[user], "rank": places_in_runs(user) + 1}
        return pd.DataFrame({**ranks, **picked, "score": score, "source": source})
