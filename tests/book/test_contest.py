"""The chapter's wording, on invented scores."""

import numpy as np
import pandas as pd
import pytest

from seqrec.book import contest
from seqrec.book.page import table

CITIES = {"toronto": 0.9, "glasgow": 0.5, "osaka": 0.7}


def invented(f1):
    ours = pd.DataFrame(
        {"query_id": range(20), "user_id": 0, "f1": f1 + np.linspace(-0.1, 0.1, 20)}
    )
    scores = pd.concat([ours.assign(model="consensus"), ours.assign(model="popular", f1=0.7)])
    return scores.assign(pairs_f1=0.1)


def test_cities_are_pooled_by_trip_and_set_beside_the_published_figures():
    studies = contest.with_total({city: invented(f1) for city, f1 in CITIES.items()})
    theirs = contest.published(studies)
    assert theirs[contest.TOTAL].loc["best"].tolist() == pytest.approx([0.764, 0.546], abs=5e-4)
    text = contest.against_published(studies, theirs).text
    assert "Toronto, our F1 of 0.900 is above the published best (0.754)" in text
    assert "Glasgow, our F1 of 0.500 is below the published best (0.801)" in text
    assert "published: best" in table(contest.trip_table(studies, theirs)).text

    duels = contest.duels(studies, "consensus")
    assert duels[contest.TOTAL].users == 60
    assert "win 1, tie 1 and lose 1." in " ".join(contest.tally({"trips": duels}).text.split())


def test_new_and_repeated_items_are_shown_apart():
    ours = pd.DataFrame({"user_id": range(4), "ndcg": 0.5, "ndcg_new": 0.25, "model": "learned"})
    scores = ours.assign(ndcg_repeat=[0.75, 0.75, None, None])
    assert contest.item_table(scores).loc["learned", "ndcg_repeat"].value == 0.75
    assert "2 of the 4 users" in " ".join(contest.repeats("demo", scores).text.split())
