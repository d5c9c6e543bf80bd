import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture
def on_an_older_cpu(tmp_path):
    """The table that an expression gives without this CPU's NumPy and BLAS kernels."""
    simd = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    older = {"NPY_DISABLE_CPU_FEATURES": " ".join(simd), "OPENBLAS_CORETYPE": "Nehalem"}

    def evaluate(expression):
        program = f"import sys, seqrec; ({expression}).to_pickle(sys.argv[1])"
        command = [sys.executable, "-c", program, tmp_path / "table"]
        subprocess.run(command, env=os.environ | older, check=True)
        return pd.read_pickle(tmp_path / "table")

    return evaluate


@pytest.fixture
def seqrec_command(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. Returns its output, or with ``fails`` its one line.

    The lines that a success printed on standard error are then in ``notes``.
    """
    from seqrec.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)  # a failing command sets it

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        run.notes = err.splitlines()
        assert all(line.startswith("seqrec: ") for line in run.notes), err
        assert not fails or len(run.notes) == 1, err
        return err if fails else out

    return run
