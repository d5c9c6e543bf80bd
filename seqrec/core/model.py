"""What all models share: a name, settings, and a fitted state that can be saved."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from seqrec.core.archive import Storable, write_archive
from seqrec.core.errors import SeqrecError


@dataclass(eq=False)
class Model(Storable):
    """A dataclass whose fields are its settings. What ``fit`` learns ends in an underscore."""

    name: ClassVar[str]

    def save(self, path: str | Path) -> None:
        """Write the fitted model to one file, which :func:`seqrec.load_model` opens."""
        self._check_fitted()
        write_archive(self, path)

    def _check_fitted(self) -> None:
        if not any(name.endswith("_") for name in vars(self)):
            raise SeqrecError(f"the {self.name} model is not fitted: call fit first")
