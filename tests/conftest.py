import shutil
import sys
from pathlib import Path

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


CHAPTER = """# %% [markdown]
# # Tiny {name}
#
# A formula, $\\frac{{a}}{{b}}$, and a link to [the report](your_data.ipynb).

# %% tags=["parameters"]
{parameters}

# %%
from pathlib import Path

from seqrec import SeqrecError
from seqrec.book.page import pd, record, say, share, table

{code}
"""
REPORT = """
from seqrec import plots

text = Path(dataset).read_text() if dataset != "demo" else "simulated"
if text == "bad":
    raise SeqrecError("the log is bad")
board = pd.DataFrame({"mean": [0.5], "low": [0.4], "high": [0.6]}, index=[text])
say(winner=text)
table(board)

# %%
share("dot", plots.dots(board, xlabel="score", alt="One dot."))

# %% [markdown]
# The winner is {glue:text}`winner`.

# %% tags=["hide-cell"]
print("a solution")
"""
METRIC = """
record(f=rate * 2, still=1)
say(winner="nobody")
print("k is", k)
"""


def write_tiny_book(root):
    real = Path(__file__).parents[1]
    shutil.copytree(real / "book" / "static", root / "book" / "static")
    shutil.copy(real / "_config.yml", root)
    (root / "book" / "index.md").write_text(
        "# Front\n```{glue} dot\n:doc: /notebooks/your_data.ipynb\n```"
    )
    (root / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nparts:\n- caption: All\n  chapters:\n"
        "  - file: notebooks/metric\n  - file: notebooks/your_data\n"
    )
    (root / "notebooks").mkdir()
    for name, parameters, code in [
        ("metric", "rate = 0.25\nk = 10", METRIC),
        ("your_data", 'dataset = "demo"\nk = 10', REPORT),
    ]:
        text = CHAPTER.format(name=name, parameters=parameters, code=code)
        (root / "notebooks" / f"{name}.py").write_text(text)


@pytest.fixture(scope="session")
def published_tiny_book(tmp_path_factory):
    from seqrec.book.publish import publish

    root = tmp_path_factory.mktemp("tiny")
    write_tiny_book(root)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("seqrec.book.chapters.ROOT", root)
        publish([])
    return root


@pytest.fixture
def tiny_book(published_tiny_book, tmp_path, monkeypatch):
    """A published book of two small chapters stands in for the real one."""
    root = shutil.copytree(published_tiny_book, tmp_path / "tiny")
    monkeypatch.setattr("seqrec.book.chapters.ROOT", root)
    return root


@pytest.fixture
def seqrec_command(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. Returns its output, or with ``fails`` its one line."""
    from seqrec.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)  # a failing command sets it

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        assert len(err.splitlines()) == fails, err
        return err if fails else out

    return run
