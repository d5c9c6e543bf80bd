import pytest

from seqrec import SeqrecError
from seqrec.core.settings import pairs, typed


@pytest.mark.parametrize(
    ("default", "text", "value"),
    [
        (0.1, "1e-3", 0.001),
        (0.1, "5", 5.0),
        ("rome", "007", "007"),
        ("rome", "a=b,c", "a=b,c"),
        (None, "007", "007"),
        (None, '{"view": -0.5}', {"view": -0.5}),
        (None, "false", False),
        (True, "False", False),
        ([8], "[1, 2]", [1, 2]),
        ([8], "3", [3]),
        (["rome"], '["pisa", "007"]', ["pisa", "007"]),
        (["rome"], "pisa,demo", ["pisa", "demo"]),
    ],
)
def test_text_takes_the_type_of_the_default(default, text, value):
    assert repr(typed(pairs([f"x={text}"]), {"x": default})) == repr({"x": value})


def test_a_comma_in_a_file_name_makes_no_list(tmp_path):
    (path := tmp_path / "may, june.csv").touch()
    assert typed({"x": str(path)}, {"x": ["rome"]}) == {"x": [str(path)]}


@pytest.mark.parametrize(
    ("default", "text"),
    [
        (1, "x=1.5"),
        (0.1, "x=nan"),
        (True, "x=2"),
        ([1], "x=1,a"),
        ([1], "x="),
        ({}, "x=3"),
        (1, "x"),
    ],
)
def test_a_mistyped_value_is_refused(default, text):
    with pytest.raises(SeqrecError, match="x"):
        typed(pairs([text]), {"x": default})
