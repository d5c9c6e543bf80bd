"""The profile and figures of one log."""

import pandas as pd
import pytest

from seqrec import plots, sessionize, simulate
from seqrec.data import likely_target, sample_users


@pytest.fixture(scope="module")
def log():
    return simulate(users=80)


def test_a_sample_keeps_users_whole(log):
    sample = sample_users(log, 500)
    assert 500 <= len(sample) < 500 + log["user_id"].value_counts().max()
    assert log["user_id"].isin(sample["user_id"]).sum() == len(sample)


@pytest.mark.parametrize(
    ("actions", "target"),
    [
        (["VIEW", "BOOKMARK", "LIKE", "LIKE"], "LIKE"),
        (["view", "addtocart", "transaction", "transaction"], "transaction"),
        (["a"] * 200 + ["b"] * 20 + ["typo"], "b"),
        (["play", "play"], None),
    ],
)
def test_likely_target(actions, target):
    assert likely_target(pd.DataFrame({"action": actions})) == target


@pytest.mark.filterwarnings("error", "default::ResourceWarning")  # any test can leave garbage
@pytest.mark.parametrize("rows", [2, None])
@pytest.mark.parametrize("without", [[], ["timestamp"]])
def test_figures_draw_and_names_stay_text(log, rows, without):
    log = log[:rows].drop(columns=without).assign(session_id=lambda log: log.index)
    sequences, names = sessionize(log), [r"$\alpha$", r"$\nosuch$", "<script>", "=1+1"]
    bars = plots.top_items(pd.Series(1, names))
    for figure in plots.log_profile(log, sequences), bars:
        figure.draw_without_rendering()
    assert [label.get_text() for label in bars.axes[0].get_yticklabels()] == names
