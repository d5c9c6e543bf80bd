"""The check of the committed results must bite, yet bear another CPU's last bits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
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
        ("+0.000 to +0.020", "-0.001 to +0.020", True),
        ("png;base64,iVB0+a/=", "png;base64,iVB1", True),
        ("holds", "fails", False),
        ("0.5 0.5", "0.5", False),
    ],
)
def test_numbers_within_one_percent_and_text_exactly(old, new, same):
    assert agree(old, new) == same


def nbval(root, variants, spread=(), **environment):
    """Check copies of the published chapter ``metric``, each with a line more of parameters."""
    shutil.copy(Path(__file__).parents[2] / "conftest.py", root)
    for name, line in variants.items():
        notebook = nbformat.read(root / "notebooks" / "metric.ipynb", 4)
        notebook.cells = notebook.cells[:3]
        notebook.cells[1].source += "\n" + line
        if name.startswith("tolerates"):
            notebook.cells[2].outputs += spread
        nbformat.write(notebook, root / f"{name}.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-rA", "-q"]
    notebooks = [f"{name}.ipynb" for name in variants]
    environment = {**os.environ, "CI": "", "SEQREC_DATA": str(root / "no-data"), **environment}
    return subprocess.run(
        [*command, *notebooks], cwd=root, env=environment, capture_output=True, text=True
    ).stdout


def test_what_passes_fails_and_is_skipped(tiny_book, run_cell):
    variants = {
        "warns": "rate = 0.251; import warnings; warnings.warn('soon', FutureWarning)",
        "moved": "rate = 0.255",
        "tolerates": "rate = 0.27; k = 5",
        "tolerates_less": "rate = 0.28",
        "needs_data": 'dataset = "rome"',
    }
    said = nbval(tiny_book, variants, run_cell("import seqrec.book.page as p; p.tolerate(0.05)"))
    assert "FAILED moved.ipynb::Cell 1" in said and "FAILED tolerates_less.ipynb::Cell 1" in said
    assert "2 failed, 6 passed, 2 skipped" in said and "seqrec fetch" in said


def test_in_ci_a_skip_is_a_failure(tiny_book):
    assert "2 errors" in nbval(tiny_book, {"needs_data": 'dataset = "rome"'}, CI="true")
