from html import unescape

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from scipy.stats import bootstrap

from seqrec.book import glue, page
from seqrec.book.page import phrase, table, versus

MARKDOWN = MarkdownIt("gfm-like").use(dollarmath_plugin)
SIGNS = [*"\\`*_[]()<>&#|~$!-+=:.1a ", "http://a.bc", "www.a.bc", "a@b.cd", "&amp;", "<b>", "\n"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SIGNS), min_size=1, max_size=8).map("".join))
def test_a_value_stays_text(text):
    rendered = MARKDOWN.render(phrase("{text} is it.", text=text).markdown)
    tags = {tag.partition(">")[0].split(" ")[0].strip("/") for tag in rendered.split("<")[1:]}
    assert tags <= {"p", "span"} and 'class="math' not in rendered
    shown = "".join(part.rpartition(">")[2] for part in rendered.split("<"))
    assert unescape(shown).split() == [*text.split(), "is", "it."]


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{x}", 0.007749, "0.00775"),
        ("{x}", 0.5, "0.500"),
        ("{x}", 1358, "1,358"),
        ("{x}", "007", "007"),
        ("{x}", "rome", "rome"),
        ("{x}", ("a", "b"), "a → b"),
        ("{x:name}", ["rome"], "Rome"),
        ("{x!c:name}", ["demo", "rome", "a.csv"], "The simulated log, Rome and a.csv"),
        ("{x:.0%}", page.Estimate(0.5, 0.25, 0.75), "50% (95% interval 25% to 75%)"),
        ("{x:.2f}", page.Estimate(0.1, 3e-3, 0.2, True), "+0.100 (95% interval +0.003 to +0.200)"),
    ],
)
def test_values_in_a_sentence(template, value, text):
    assert phrase(template, x=value).markdown == text


def test_a_sentence_is_markdown_output_and_shared_values_are_unseen(run_cell):
    sentence, *unseen = run_cell("""
import pandas as pd
from seqrec.book.page import record, say, share, table
say("*{x}* leads.", x="<a>")
record(best=0.5)
share(winner="O'Neill", board=table(pd.DataFrame({"hr": [0.5]})))
""")
    assert sentence.data == {"text/markdown": "*&#60;a&#62;* leads.", "text/plain": "*<a>* leads."}
    keys = [output.metadata["scrapbook"]["name"] for output in unseen]
    assert keys == ["result:best", "winner", "board"]
    assert not [mime for output in unseen for mime in output.data if mime.startswith("text/")]
    assert glue.stored(unseen)["winner"] == "O'Neill"


@pytest.mark.parametrize(("gap", "verb"), [(0.2, "beats"), (0, "ties with"), (-0.2, "loses to")])
def test_a_verdict_follows_the_paired_interval(gap, verb):
    rng = np.random.default_rng(0)
    rival = rng.normal(5, 3, 200)  # the users differ far more than the models do
    model = rival + gap + np.repeat([-0.5, 0.5], 100)
    scores = {"knn": pd.DataFrame({"hr": model}), "popular": pd.DataFrame({"hr": rival})}
    duel = versus(scores, "knn", "popular", "hr")
    expected = bootstrap([model - rival], np.mean, method="percentile", rng=rng)
    assert (duel.low, duel.high) == pytest.approx(tuple(expected.confidence_interval), abs=0.01)
    assert phrase("{duel:short}", duel=duel).text == f"session kNN {verb} the popular list"


def test_too_few_users_give_no_verdict():
    scores = {"a": pd.DataFrame({"hr": [1, 1, None]}), "b": pd.DataFrame({"hr": [0, 0, None]})}
    duel = versus(scores, "a", "b", "hr")
    assert not duel.wins
    assert phrase("{duel}", duel=duel).text == "a cannot be compared with b (too few test users)"


def test_a_table_is_whole_rounded_and_escaped():
    long = "<b>" + "x" * 200
    frame = pd.DataFrame({"<i>": [long] * 200, "score": 1 / 3, "item_id": 123456, "n": 123456})
    shown = table(frame, "<u>", digits={"score": 2})
    assert repr(shown).splitlines()[2:] == [f"{long}  0.33 123456 123,456"] * 200
    markup = shown._repr_html_()
    assert markup.count("&lt;b&gt;" + "x" * 200) == 200
    assert "<i>" not in markup and "<u>" not in markup


def test_our_names_become_words_and_a_users_ids_stay():
    frame = pd.DataFrame({"model": ["popular"], "item": ["popular"], "hr_seen": [-1e-9]})
    head, row = repr(table(frame)).splitlines()
    assert head.split() == ["model", "item", "hit", "rate,", "seen", "items"]
    assert row.split() == ["popular", "list", "popular", "0.000"]


def test_an_interval_shares_the_cell_of_its_estimate_and_outer_labels_head_groups():
    index = pd.MultiIndex.from_product([["rome"], ["a", "b"]], names=["data", "model"])
    markup = table(pd.DataFrame({"mean": 0.5, "low": 0.4, "high": 0.6}, index), digits=1).html
    assert markup.count("<td>") == 4 and markup.count("Rome") == 1
    assert '<td>0.5 <small class="interval">(0.4&nbsp;to 0.6)</small></td>' in markup
