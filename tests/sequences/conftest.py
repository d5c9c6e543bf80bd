from functools import partialmethod

import pytest

from seqrec.sequences.transformer import Transformer


@pytest.fixture(scope="module", autouse=True)
def small_transformer():
    """The tests that run over every model would spend a minute on one of full size."""
    small = partialmethod(Transformer.__init__, dim=16, layers=1, samples=16)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Transformer, "__init__", small)
        yield


def pytest_runtest_setup(item):
    """Before any fixture fits a model."""
    if "transformer" in item.name.partition("[")[2] and not Transformer.available():
        pytest.skip("needs the extra transformer")
