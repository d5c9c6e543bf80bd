import pandas as pd
import pytest

from seqrec.book import page


def test_a_table_is_whole_rounded_and_escaped():
    long = "<b>" + "x" * 200
    frame = pd.DataFrame({"<i>": [long] * 200, "score": 1 / 3, "item_id": 123456, "n": 123456})
    shown = page.table(frame, digits={"score": 2})
    assert repr(shown).splitlines()[1:] == [f"{long}  0.33  123456 123,456"] * 200
    html = shown._repr_html_()
    assert html.count("&lt;b&gt;" + "x" * 200) == 200 and "<i>" not in html


def test_a_named_index_shares_the_header_row():
    shown = page.table(pd.Series({"a": -1e-9, "b": None}, name="mean").rename_axis("model"))
    assert repr(shown).split() == ["model", "mean", "a", "0.0000", "b", "–"]


@pytest.mark.parametrize(
    ("value", "text"), [(0.007749, "0.00775"), (0.5, "0.500"), (1358, "1,358"), ("007", "007")]
)
def test_values_for_the_prose(monkeypatch, value, text):
    glued = {}
    monkeypatch.setattr(page, "glue", lambda key, value, display: glued.update({key: value}))
    page.say(x=value)
    assert glued == {"x": text}
