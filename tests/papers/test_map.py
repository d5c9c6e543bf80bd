"""The page that leads from the papers to the code, and the plain code's independence."""

import ast
import re
from pathlib import Path

import pytest

from seqrec import data
from seqrec.book.chapters import ROOT
from seqrec.papers import gurbanov_ricci, ozsoy

PAGE = (ROOT / "book" / "map.md").read_text("utf-8")


def test_the_map_leads_to_every_numbered_function_and_to_no_other():
    numbered = r"(?:algorithm|equation|figure|table|section)_\d\w+"
    assert set(re.findall(numbered, PAGE)) == set(re.findall(numbered, " ".join(dir(ozsoy))))


def test_the_map_gives_the_terms_of_every_named_set():
    for name in data.NAMED_LOGS:
        assert re.search(rf"`{name}`.*\n: (?:.+\n)*?.*Terms:", PAGE), name


@pytest.mark.parametrize("module", [ozsoy, gurbanov_ricci])
def test_the_plain_code_imports_nothing_of_the_fast_code(module):
    nodes = ast.walk(ast.parse(Path(module.__file__).read_text("utf-8")))
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports and not [line for line in imports if re.search(r"seqrec|from \.", line)]
