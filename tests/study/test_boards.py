import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from seqrec import SeqrecError
from seqrec.study import lead, leaderboard, write_table

ODD = r"a_b|c <i>*50% & $x$ \n"


@pytest.fixture(scope="module")
def scores():
    rng = np.random.default_rng(0)
    ease = rng.random(60) / 2
    rows = [
        {"model": model, "seed": seed, "user_id": user, "ndcg": score}
        for model, gain in {"ours": 0.2, "near": 0.195, ODD: 0}.items()
        for seed in (0, 1)
        for user, score in enumerate(ease + gain + rng.normal(0, 0.02, 60))
    ]
    return pd.DataFrame(rows)


def test_a_leaderboard_pools_seeds_and_corrects_its_p_values(scores):
    board = leaderboard(scores, against="ours")
    wide = scores.pivot_table("ndcg", "user_id", "model")
    by_seed = scores.pivot_table("ndcg", "seed", "model")
    assert board.index.tolist() == ["ours", "near", ODD]
    assert board["spread"].to_dict() == pytest.approx(by_seed.std().to_dict())
    near, far = (stats.ttest_rel(wide[name], wide["ours"]).pvalue for name in ("near", ODD))
    assert board["p"].tolist() == pytest.approx([np.nan, near, 2 * far], nan_ok=True, abs=0)


def test_the_lead_is_over_the_strongest_rival(scores):
    assert lead(scores, "ours").rival == "near"
    ahead, behind = lead(scores, "ours", rivals=[ODD]), lead(scores, ODD)
    assert (ahead.verdict, behind.verdict) == ("leads", "trails")
    assert ahead.low < ahead.difference == pytest.approx(0.2, abs=0.01) and ahead.high > 0.2
    with pytest.raises(SeqrecError, match="no rival"):
        lead(scores, "ours", rivals=[])


def test_equal_models_tie(scores):
    ours = scores[scores["model"] == "ours"]
    found = lead(pd.concat([ours, ours.assign(model="twin")]), "ours")
    assert (found.verdict, found.p) == ("ties", 1)


def test_tables_are_escaped_rounded_and_bold_in_each_group(scores, tmp_path):
    both = pd.concat([scores.assign(match="mean"), scores.assign(match="best", ndcg=-scores.ndcg)])
    board = leaderboard(both)
    write_table(board, tmp_path / "t.md")
    html = MarkdownIt().enable("table").render((tmp_path / "t.md").read_text("utf-8"))
    assert html.count("<tr>") == 7 and html.count("<strong>") == 2
    assert r"<td>a_b|c &lt;i&gt;*50% &amp; $x$ \n</td>" in html
    assert f"<strong>{board['mean'].iloc[0]:.3f} ± " in html

    write_table(board, tmp_path / "t.tex")
    tex = (tmp_path / "t.tex").read_text("utf-8")
    assert tex.isascii() and tex.count(r"\textbf") == 2
    assert r"a\_b\textbar{}c $<$i$>${*}50\% \& \$x\$ \textbackslash{}n &" in tex
    assert {line.count(" & ") for line in tex.splitlines() if line.endswith(r"\\")} == {5}
