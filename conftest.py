"""What the tests, the doctests and nbval share: the real data, tolerance, and no skips in CI."""

import os
from functools import partial
from itertools import groupby

import pytest

from seqrec.data import named

# nbval's kernels, and some tests, run in another folder.
os.environ["SEQREC_DATA"] = str(named.folder().resolve())
NO_DATA = "needs the real data sets: run `seqrec fetch`"


def has(names):
    return all(any((named.folder() / name).glob("*")) for name in names)


@pytest.fixture(scope="session")
def real_data():
    """The folder of the real data sets. Tests never download them."""
    if not has(named.DATASETS):
        pytest.skip(NO_DATA)
    return named.folder()


class Approximate(str):
    """An output that equals any other whose text is the same and whose numbers are within 1%."""

    __hash__ = None

    def __ne__(self, other):
        from seqrec.book.compare import agree

        return not agree(self, other)


def pytest_collection_modifyitems(items):
    cells = [item for item in items if item.path.suffix == ".ipynb"]
    if not cells:
        return
    from seqrec.book import chapters, compare  # Jupyter is slow to import

    for file, own_cells in groupby(cells, key=lambda item: item.parent):
        obstacle = chapters.lacks(file.path.stem) if has(data_sets(file.nb)) else NO_DATA
        spread = compare.spread(file.nb)
        for item in own_cells:
            item.sanitize = Approximate
            if spread is None:
                item.compare_outputs = partial(compare_without_warnings, item.compare_outputs)
            else:
                item.compare_outputs = partial(compare_to_spread, item, spread)
            if obstacle:
                item.add_marker(pytest.mark.skip(obstacle))


def compare_without_warnings(nbvals_comparison, new, old):
    """A library's warning is no result, and comes and goes with its versions."""
    new, old = ([out for out in outputs if out.get("name") != "stderr"] for outputs in (new, old))
    return nbvals_comparison(new, old)


def compare_to_spread(item, spread, new, old):
    from seqrec.book import compare, glue

    item.comparison_traceback = list(compare.beyond(spread, glue.stored(old), glue.stored(new)))
    return not item.comparison_traceback


def data_sets(notebook):
    cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    return [name for name in named.DATASETS for cell in cells if f'"{name}"' in cell.source]


def fail_skip_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"nothing may be skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skip_in_ci((yield))
