"""The profile, figures and verdicts of the report on one log."""

import numpy as np
import pandas as pd
import pytest

from seqrec import compare, plots, sessionize, simulate, split
from seqrec.book import report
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


def test_verdicts_follow_the_paired_interval():
    rng = np.random.default_rng(0)
    base, noise = pd.DataFrame({"hr": rng.random(100)}), rng.normal(0, 0.2, (100, 1))
    sure = {"popular": base, "new": base + 0.01}
    unsure = {"popular": base, "new": base + 0.01 + noise - noise.mean()}
    assert "new wins" in report.verdict(compare(sure, "hr"), 100, "HR")
    assert "no sure winner" in report.verdict(compare(unsure, "hr"), 100, "HR")
    assert "no model finds" in report.verdict(
        compare({"a": base * 0, "b": base * 0}, "hr"), 100, "HR"
    )
    assert report.duel(sure, "hr", "popular", "new").startswith("popular loses to new")
    assert report.duel(unsure, "hr", "new", "popular").startswith("new ties with popular")


def test_too_few_users_stop_a_part(capsys):
    part = report.Part("Sequences")
    part.needs_users(split(sessionize(simulate(users=1))).task("II"))
    assert "it has 1 test user," in capsys.readouterr().out
    assert part.run(pytest.fail) is None


@pytest.mark.filterwarnings("error", "default::ResourceWarning")  # any test can leave garbage
@pytest.mark.parametrize("rows", [2, None])
@pytest.mark.parametrize("without", [[], ["timestamp"]])
def test_figures_draw_and_names_stay_text(log, rows, without):
    log = log[:rows].drop(columns=without).assign(session_id=lambda log: log.index)
    sequences, names = sessionize(log), [r"$\alpha$", r"$\nosuch$", "<script>", "=1+1"]
    bars = plots.top_items(pd.Series(1, names))
    timeline = plots.split_timelines({"split": split(sequences).sequences})
    for figure in plots.log_profile(log, sequences), timeline, bars:
        figure.draw_without_rendering()
    assert [label.get_text() for label in bars.axes[0].get_yticklabels()] == names
    assert sum(bar.get_height() for bar in timeline.axes[0].patches) == len(sequences)
