import shutil
import sys
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from traitlets.config import Config

CHAPTER = """# %% [markdown]
# # Tiny {name}
#
# A formula, $\\frac{{a}}{{b}}$, and a link to [the report](your_data.ipynb).

# %% tags={tags}
{parameters}

# %% tags=["remove-input"]
{code}
"""
REPORT = """from pathlib import Path

import pandas as pd

from seqrec import SeqrecError, plots
from seqrec.book.page import say, share, table

text = Path(dataset).read_text() if dataset != "demo" else "simulated"
if text == "bad":
    raise SeqrecError("the log is bad")
board = pd.DataFrame({"mean": [0.5], "low": [0.4], "high": [0.6]}, index=[text])
say("The winner is {winner}, by [the metric](metric.ipynb).", winner=text)
table(board)

# %% tags=["remove-input"]
dot = plots.dots(board, xlabel="score", alt="One dot.")
share(dot=dot, board=table(board, "Shared."), score=0.5)
dot
"""
METRIC = """from seqrec.book.page import record

record(f=rate * 2, still=1)
print("k is", k)

# %% tags=["hide-input"]
foldedword = "drawing"

# %% tags=["hide-cell"]
print("a solution")
"""
FRONT = """# Front
It scores {glue:text}`../notebooks/your_data.ipynb::score:`.
```{glue} dot
:doc: /notebooks/your_data.ipynb
```
```{glue} board
:doc: /notebooks/your_data.ipynb
```
"""


def write_tiny_book(root):
    real = Path(__file__).parents[2]
    shutil.copytree(real / "book" / "static", root / "book" / "static")
    shutil.copy(real / "_config.yml", root)
    (root / "book" / "index.md").write_text(FRONT)
    (root / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nparts:\n- caption: All\n  chapters:\n"
        "  - file: notebooks/metric\n  - file: notebooks/your_data\n"
    )
    (root / "notebooks").mkdir()
    for name, tags, parameters, code in [
        ("metric", '["parameters"]', "rate = 0.25\nk = 10", METRIC),
        ("your_data", '["parameters", "remove-input"]', 'dataset = "demo"\nk = 10', REPORT),
    ]:
        text = CHAPTER.format(name=name, tags=tags, parameters=parameters, code=code)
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
def run_cell(monkeypatch):
    """Runs code as a notebook's cell and returns its outputs, without the seconds that a new
    kernel spends on imports."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.display_trap.hook = lambda value: value is None or display(value)  # a cell's last line
    shell.display_formatter.active_types = shell.display_formatter.format_types

    def run(code):
        with capture_output() as captured:
            result = shell.run_cell(code)
        result.raise_error()
        streams = {"stdout": captured.stdout, "stderr": captured.stderr}
        new = nbformat.v4.new_output
        return [
            *(new("stream", name=name, text=text) for name, text in streams.items() if text),
            *(new("display_data", each.data, metadata=each.metadata) for each in captured.outputs),
        ]

    yield run
    InteractiveShell.clear_instance()
