import logging
import subprocess
import sys
from importlib import import_module

import pytest

import seqrec
from seqrec import run_study
from seqrec.study import cache

MODEL = """
from dataclasses import dataclass
from typing import ClassVar
import seqrec

DEPTH = 1

class Helper:
    def __init__(self, extra=0):
        self.depth = DEPTH + extra

@dataclass(eq=False)
class Mine(seqrec.CustomModel):
    name: ClassVar[str] = "mine"
    skip = 0

    def suggest(self, history, k):
        return [(each[self.skip : Helper().depth], 1.0) for each in history]
"""


@pytest.fixture(scope="module")
def log():
    return seqrec.simulate(users=60)


@pytest.fixture
def added(log, tmp_path):
    """Runs a study, and says whether it put anything new in the cache."""
    sequences, folder = seqrec.sessionize(log, min_length=2), tmp_path / "cache"

    def run(model="random", table=sequences, **options):
        before = len(list(folder.glob("*")))
        run_study(table, {"model": model}, cache=folder, **options)
        return len(list(folder.glob("*"))) > before

    return run


def test_a_change_of_data_settings_or_our_code_is_never_served_from_the_cache(
    log, added, monkeypatch
):
    assert added() and not added()
    parts = seqrec.split(seqrec.sessionize(log, min_length=2)).sequences
    tested = parts["user_id"].isin(parts["user_id"][parts["part"] == "D"])
    for part in "ABD":
        row = parts.index[tested & (parts["part"] == part)][0]
        changed = parts.drop(columns="part")
        changed.at[row, "sequence"] += changed.at[row, "sequence"][:1]
        assert added(table=changed)
    assert added(table=parts.astype({"user_id": str}))
    assert added(seqrec.Random(seed=1))
    for option in {"k": 3}, {"matches": "best"}, {"variants": "S"}, {"strict": True}, {"sample": 5}:
        assert added(**option)
    monkeypatch.setattr(cache, "SOURCE", "edited")
    assert added()


def test_item_models_are_cached_too(log, added):
    assert added("own", log, target="buy") and not added("own", log, target="buy")
    assert added("own", log[1:], target="buy") and added("own", log, target="cart")


def test_a_users_file_and_what_it_reads_are_part_of_the_key(added, tmp_path, monkeypatch):
    file = tmp_path / "cached_model.py"
    file.write_text(MODEL)
    assert added(f"{file}:Mine") and not added(f"{file}:Mine")
    (tmp_path / "neighbour.py").write_text("LIMIT = 3")
    assert added(f"{file}:Mine")

    monkeypatch.syspath_prepend(tmp_path)
    module = import_module("cached_model")
    module.DEPTH = 2
    assert added(module.Mine()) and not added(module.Mine())
    module.DEPTH = 3
    assert added(module.Mine())
    module.Mine.skip = 1
    assert added(module.Mine())
    # The old code is still what runs, so its result must not be filed under the new text.
    file.write_text(MODEL.replace("1.0", "2.0"))
    assert not added(module.Mine())
    assert added(f"{file}:Mine")


def test_a_class_whose_source_cannot_be_read_is_not_cached(added, caplog):
    exec(MODEL, cell := {"__name__": "__main__"})
    with caplog.at_level(logging.INFO, "seqrec"):
        assert not added(cell["Mine"]())
    assert "Not cached: mine" in caplog.text


def test_another_process_finds_the_cache(log, added, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    script = (
        "import seqrec, sys; table = seqrec.sessionize(seqrec.simulate(users=60), min_length=2); "
        "seqrec.run_study(table, {'model': sys.argv[1]}, cache=sys.argv[2])"
    )
    address = f"{tmp_path / 'model.py'}:Mine"
    subprocess.run([sys.executable, "-c", script, address, tmp_path / "cache"], check=True)
    assert list((tmp_path / "cache").iterdir()) and not added(address)
