"""Files that earlier code saved must go on loading. saved_models.py wrote them."""

from pathlib import Path

import pandas as pd
import pytest

import seqrec
from seqrec.core.archive import VERSION

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("version-*/*.seqrec"))


def test_every_model_and_version_has_a_file():
    assert {path.parent.name for path in SAVED} == {f"version-{n + 1}" for n in range(VERSION)}
    assert {path.stem for path in SAVED if path.parent.name == f"version-{VERSION}"} == {
        f"{family}-{name}"
        for family in ("sequences", "actions")
        for name in getattr(seqrec, family).MODELS
    }


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_recommends_as_it_did(path, tmp_path):
    log = seqrec.load(path.with_name("log.csv"))
    history = seqrec.sessionize(log) if path.stem.startswith("sequences") else log
    recs = seqrec.load_model(path).recommend(history, k=3)
    seqrec.data.write_recommendations(recs, tmp_path / "now.csv")
    now, then = pd.read_csv(tmp_path / "now.csv"), pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(now, then, rtol=1e-3)
