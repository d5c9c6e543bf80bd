import pandas as pd

import seqrec
from seqrec import plots
from seqrec.plots import actions


def test_a_wrong_clock_does_not_squeeze_the_profile_into_one_bar():
    log = seqrec.simulate(users=50)
    sequences = seqrec.sessionize(log)
    log.loc[0, "timestamp"] = pd.Timestamp("2099-01-01")
    *_, over_time, lengths = plots.log_profile(log, sequences).axes
    assert sum(bar.get_height() for bar in over_time.patches) == len(log) - 1
    assert sum(bar.get_height() for bar in lengths.patches) == len(sequences)


def test_an_explained_item_stands_under_its_name():
    explained = pd.DataFrame({"rank": [1, 2], "item_id": [7, 8], "reason": "", "trend": [1.0, -1]})
    ax = actions.reasons(explained, pd.Series({7: "Tea"})).axes[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["1. Tea", "2. 8"]
