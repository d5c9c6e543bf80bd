"""The check of the committed results must bite, yet bear another CPU's last bits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seqrec.book.compare import agree


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("0.0774", "0.0781", True),
        ("0.0774", "0.0790", False),
        ("0.0012", "0.0013", True),
        ("0.0012", "0.0014", False),
        ("4.0000e-01", "4.0800e-01", False),
        ("0.0500", "-0.0500", False),
        ("1,358 users", "1,360 users", True),
        ("rank 1", "rank 2", False),
        ("34%.", "35%.", True),
        ("user 123456", "user 123457", False),
        ("item 007", "item 7", False),
        ("Loc123", "Loc124", False),
        ("a  0.5", "a 0.5", True),
        ("holds", "fails", False),
        ("0.5 0.5", "0.5", False),
    ],
)
def test_numbers_within_one_percent_and_text_exactly(old, new, same):
    assert agree(old, new) == same


def nbval(root, **environment):
    shutil.copy(Path(__file__).parents[2] / "conftest.py", root)
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-rA", "-q"]
    notebooks = map(str, (root / "notebooks").glob("metric*.ipynb"))
    environment = {**os.environ, "CI": "", **environment}
    return subprocess.run(
        [*command, *notebooks], cwd=root, env=environment, capture_output=True, text=True
    ).stdout


def test_a_headline_that_moves_by_two_percent_fails(tiny_book):
    text = (tiny_book / "notebooks" / "metric.ipynb").read_text()
    for name, rate in ("metric", 0.251), ("metric_moved", 0.255):
        changed = text.replace("rate = 0.25", f"rate = {rate}")
        (tiny_book / "notebooks" / f"{name}.ipynb").write_text(changed)
    said = nbval(tiny_book)
    assert "FAILED notebooks/metric_moved.ipynb::Cell 1" in said
    assert "1 failed, 3 passed" in said


def test_missing_data_is_a_skip_but_in_ci_a_failure(tiny_book):
    notebook = tiny_book / "notebooks" / "metric.ipynb"
    notebook.write_text(notebook.read_text().replace("rate = 0.25", r"dataset = \"rome\""))
    nowhere = str(tiny_book / "no-data")
    said = nbval(tiny_book, SEQREC_DATA=nowhere)
    assert "2 skipped" in said and "seqrec fetch" in said
    assert "2 errors" in nbval(tiny_book, SEQREC_DATA=nowhere, CI="true")
