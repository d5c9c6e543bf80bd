import pandas as pd
import pytest

import seqrec


@pytest.fixture(scope="session")
def demo():
    return seqrec.load("demo")


@pytest.fixture(scope="session")
def make_log():
    """A log from ``"user item action"`` rows, an hour apart."""

    def make(*rows):
        log = pd.DataFrame([row.split() for row in rows], columns=["user_id", "item_id", "action"])
        return log.assign(timestamp=pd.date_range("2024-01-01", periods=len(log), freq="h"))

    return make
