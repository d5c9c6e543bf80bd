"""What every model of both families promises. A new model is tested here by being registered."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import seqrec
from seqrec.core import registry

SMALL = {"target": "buy", "dim": 8, "factors": 8}
EVERY = [(family, name) for family in registry.FAMILIES for name in registry.models(family)]
each_model = pytest.mark.parametrize(("family", "name"), EVERY)


@each_model
def test_a_bad_setting_fails_at_once(family, name):
    for setting in registry.find(family, name).setting_fields():
        if setting.name != "target":
            with pytest.raises(seqrec.SeqrecError):
                registry.create(family, name, target="buy", **{setting.name: -1})


@each_model
def test_the_settings_to_search_exist(family, name):
    kind = registry.find(family, name)
    for settings in kind.search:
        model = registry.create(family, name, target="buy", **settings)
        assert settings.items() <= model._settings().items()


@each_model
def test_lists_and_their_file(family, name, tmp_path):
    model = registry.create(family, name, **SMALL)
    if not model.available():
        pytest.skip(f"{name} needs its extra")
    log = seqrec.simulate(users=40, items=30, seed=3)
    table, column = (
        (log, "item_id") if family == "actions" else (seqrec.sessionize(log), "sequence")
    )
    with pytest.raises(seqrec.SeqrecError, match="not fitted"):
        model.save(tmp_path / "model")

    users = [*log["user_id"].unique()[:5], -1]
    recs = model.fit(table).recommend(table, 4, users)
    assert recs.columns.tolist() == ["user_id", "rank", column, "score", "source"]
    assert recs["user_id"].tolist() == np.repeat(users, 4).tolist()
    assert recs["rank"].tolist() == [1, 2, 3, 4] * len(users)
    assert not recs.duplicated(["user_id", column]).any() and np.isfinite(recs["score"]).all()
    assert set(recs["source"]) <= {name, "popular"}

    model.save(tmp_path / "model")
    again = seqrec.load_model(tmp_path / "model")
    assert repr(again) == repr(model)
    pd.testing.assert_frame_equal(again.recommend(table, 4, users), recs, check_exact=True)


def test_an_own_class_is_found_in_a_file_or_a_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    code = "import seqrec\nclass Mine(seqrec.CustomModel):\n    name = '{}'\n"
    Path("my_models.py").write_text(code.format("first"))
    assert registry.find("sequences", "my_models:Mine").name == "first"
    assert registry.find("sequences", "my_models.py:Mine").name == "first"
    Path("my_models.py").write_text(code.format("other"))
    assert registry.find("sequences", "my_models.py:Mine").name == "other"
    for family, name, cause in [
        ("sequences", "my_models.py:Yours", "it has Mine"),
        ("sequences", "absent.py:Mine", "cannot import absent.py"),
        ("actions", "my_models.py:Mine", "takes no --target"),
    ]:
        with pytest.raises(seqrec.SeqrecError, match=cause):
            registry.find(family, name)
