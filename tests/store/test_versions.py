"""Files that earlier releases saved must open whole.

saved_models.py writes a folder for each format. The release that wrote version-1 also wrote
more-of-version-1: a user's own class, `learned` with trees and no times, and `seqrec fit --gap`.
"""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import seqrec
from seqrec.core import registry
from seqrec.core.archive import VERSION
from seqrec.core.model import OWN_CLASSES

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("*version-*/*.seqrec"))
FORMAT_1 = [path for path in SAVED if path.parent.name.endswith("-1")]
MORE = HERE / "more-of-version-1"
IMPROVED = {"consensus"}  # since format 1, so that its lists may differ


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


@pytest.fixture(autouse=True)
def own_classes():
    registry.own_class(f"{HERE / 'own_models.py'}:Onward")


def history_for(model):
    log = seqrec.load(HERE / "version-1" / "log.csv")
    return seqrec.sessionize(log) if model.family == "sequences" else log


def members(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_every_model_and_version_has_a_file():
    assert {f"version-{n + 1}" for n in range(VERSION)} <= {path.parent.name for path in SAVED}
    assert {path.stem for path in SAVED if path.parent.name == f"version-{VERSION}"} == {
        f"{family}-{name}" for family in registry.FAMILIES for name in registry.models(family)
    }


@each(SAVED)
def test_a_saved_model_recommends_as_it_did(path, tmp_path):
    model = seqrec.load_model(path)
    if not model.available():
        pytest.skip(f"{model.name} needs its extra")
    recs = model.recommend(history_for(model), k=3)
    seqrec.data.write_recommendations(recs, tmp_path / "now.csv")
    now, then = pd.read_csv(tmp_path / "now.csv"), pd.read_csv(path.with_suffix(".csv"))
    if path in FORMAT_1 and model.name in IMPROVED:
        before = seqrec.data.read_recommendations(path.with_suffix(".csv"))
        assert seqrec.evaluate(recs, before, "best")["rougeL_f"].mean() > 0.75
    else:
        pd.testing.assert_frame_equal(now, then, rtol=1e-3)


@each(FORMAT_1)
def test_the_migration_keeps_every_setting_and_array(path, tmp_path):
    model = seqrec.load_model(path)
    model.save(tmp_path / "again")
    old, new = members(path), members(tmp_path / "again")
    arrays = {content for name, content in old.items() if name.endswith(".npy")}
    assert arrays and arrays <= set(new.values())

    description = json.loads(old["seqrec.json"])
    _, _, (_, *state) = description["shared"][description["root"][1]]
    plain = {name: value for _, name, value in state if not isinstance(value, list)}
    assert {name: getattr(model, name) for name in plain} == plain

    again, history = seqrec.load_model(tmp_path / "again"), history_for(model)
    pd.testing.assert_frame_equal(again.recommend(history), model.recommend(history))


def test_what_format_1_held_beside_arrays():
    assert seqrec.load_model(MORE / "sequences-repeat.seqrec").cutting_ == {
        "gap": "2h",
        "min_length": 2,
    }
    own = seqrec.load_model(MORE / "sequences-onward.seqrec")
    assert (own.match, own.inner_.beam) == ("loose", 3)
    assert len(own.inner_.recommend(own.seen, k=2)) == 2
    assert not seqrec.load_model(MORE / "actions-learned.seqrec").repeats_


def test_format_2_names_no_class():
    content = json.loads(members(HERE / "version-2" / "actions-mmf.seqrec")["seqrec.json"])[
        "content"
    ]
    assert (content["model"], content["settings"]["factors"]) == ("mmf", 4)
    assert content["learned"]["factors"]["items"] == ["array", "learned/factors/items.npy"]
    for path in HERE.glob("version-2/*.seqrec"):
        assert not re.search(r'"[A-Z][a-z]\w+"', members(path)["seqrec.json"].decode()), path


@each([MORE / "actions-learned.seqrec", MORE / "sequences-repeat.seqrec"])
def test_a_renamed_key_never_ends_in_a_traceback(path, tmp_path):
    parts, refused = members(path), 0
    text = parts.pop("seqrec.json").decode()
    keys = list(re.finditer(r'(?<=\["tuple", ")[^"]+|(?<=")\w+(?=":)', text))
    for at in np.random.default_rng(0).permutation(len(keys))[:25]:
        with ZipFile(tmp_path / "edited", "w") as archive:
            archive.writestr("seqrec.json", f"{text[: keys[at].end()]}x{text[keys[at].end() :]}")
            for name, content in parts.items():
                archive.writestr(name, content)
        try:
            model = seqrec.load_model(tmp_path / "edited")
        except seqrec.SeqrecError:
            refused += 1
        else:
            assert len(model.recommend(history_for(model)))
    assert refused


def test_a_class_that_is_not_defined_is_named(monkeypatch):
    monkeypatch.delitem(OWN_CLASSES, "Onward")
    with pytest.raises(seqrec.SeqrecError, match="needs the class 'Onward'"):
        seqrec.load_model(MORE / "sequences-onward.seqrec")
