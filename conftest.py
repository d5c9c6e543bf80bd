"""What the tests, the doctests and nbval share: the real data, tolerance, and no skips in CI."""

import os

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
    for item in items:
        if item.path.suffix == ".ipynb":
            item.sanitize = Approximate
            if not has(data_sets(item.parent.nb)):
                item.add_marker(pytest.mark.skip(NO_DATA))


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
