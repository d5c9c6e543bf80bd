"""The tables and sentences of the chapter ``contest``. Its studies are kept by data set."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from seqrec import data
from seqrec.book.evidence import Duel, estimates
from seqrec.book.prose import Prose, count, on_each, phrase
from seqrec.study import lead, leaderboard, summarize_study
from seqrec.study.tuning import AS_GIVEN
from seqrec.words import label

Studies = Mapping[str, pd.DataFrame]
Duels = Mapping[str, Duel]

TOTAL, POOLED = "all together", "all the cities together"  # in a table, and in a sentence
DEMO_EVENTS = 1_500  # the simulated log only shows the steps, so a small part of it will do
TRIP_METRICS = ["f1", "pairs_f1"]


def logs(
    datasets: list[str], target: str | None
) -> tuple[dict[str, pd.DataFrame], dict[str, tuple[Any, str]]]:
    """The logs to study as sequences, and those to study as items, each with its target."""
    cities, shops = {}, {}
    for name, source in data.labelled(datasets).items():
        log, named = data.load(source), data.named_set(source)
        if named and named.role == "simulated":
            log = data.sample_users(log, DEMO_EVENTS)
        goal = target or (named and named.target) or data.likely_target(log)
        if goal:
            shops[name] = source if named and named.test else log, goal
        if not (named and named.target and not named.places):
            cities[name] = log
    return cities, shops


def status(datasets: list[str]) -> Prose:
    """Which of these logs the models had not met."""
    names = data.labelled(datasets)
    role = {name: getattr(data.named_set(source), "role", "own") for name, source in names.items()}
    templates = {
        "confirmation": "Set aside until the models were final: {names:name}.",
        "development": "Seen while the models were built, and so no confirmation: {names:name}.",
        "simulated": "Only a sample of {names:name} is used, which confirms nothing.",
        "own": "Your own data: {names:name}.",
    }
    found = [
        phrase(template, names=[name for name in names if role[name] == kind])
        for kind, template in templates.items()
        if kind in role.values()
    ]
    return Prose(
        *(" ".join(getattr(each, form) for each in found) for form in ("markdown", "text"))
    )


def with_total(studies: Studies) -> dict[str, pd.DataFrame]:
    """The studies and, of several, one more that pools their users or trips."""
    if len(studies) < 2:
        return dict(studies)
    pooled = pd.concat(studies, names=["data"]).reset_index("data")
    for ids in pooled.columns.intersection(["user_id", "query_id"]):
        pooled[ids] = pooled["data"] + " " + pooled[ids].astype(str)
    everywhere = pooled.groupby("model")["data"].transform("nunique") == len(studies)
    return {**studies, TOTAL: pooled[everywhere].drop(columns="data").reset_index(drop=True)}


def duels(studies: Studies, model: str, metric: str | None = None) -> dict[str, Duel]:
    """The model against its strongest rival, in each study."""
    found = {name: lead(scores, model, metric) for name, scores in studies.items()}
    return {
        name: Duel(model, it.rival, it.mean, it.rival_mean, it.low, it.high, it.users)
        for name, it in found.items()
    }


def verdicts(found: Duels, case: str = "user") -> Prose:
    """The pooled duel as a sentence or, where there is none, each duel."""
    shown = {POOLED: found[TOTAL]} if TOTAL in found else found
    clauses = {
        name: phrase("over {cases}, {duel}", cases=count(duel.users, case), duel=duel)
        for name, duel in shown.items()
    }
    return on_each(clauses) if clauses else phrase("No log has this task.")


def grid(studies: Studies) -> pd.DataFrame:
    """A row a model, the best of the last study first, and a column a study."""
    means = {name: leaderboard(scores)["mean"] for name, scores in studies.items()}
    board = pd.DataFrame(means).sort_values(list(means)[-1], ascending=False, kind="stable")
    return board.rename_axis("model")


def choices(studies: Studies) -> pd.DataFrame:
    """The settings that differ from a model's defaults."""
    rows = [
        (name, model, settings)
        for name, scores in studies.items()
        if name != TOTAL
        for model, settings in scores.groupby("model")["settings"].first().items()
        if settings != AS_GIVEN
    ]
    return pd.DataFrame(rows, columns=["data", "model", "settings"]).set_index(["data", "model"])


def published(studies: Studies) -> dict[str, pd.DataFrame]:
    """The figures of Chen, Ong and Xie for the cities that have them, and their mean by trip."""
    named = {name: data.named_set(name) for name in studies if name != TOTAL}
    known = {name: each for name, each in named.items() if each and each.trips}
    found = {
        name: pd.DataFrame(each.trip_scores.values(), list(each.trip_scores))[TRIP_METRICS]
        for name, each in known.items()
    }
    if TOTAL in studies and len(known) == len(named):
        trips = {name: each.trips or 0 for name, each in known.items()}
        found[TOTAL] = sum(found[name] * trips[name] for name in known) / sum(trips.values())
    return found


def trip_table(studies: Studies, theirs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each city, the leading models' two scores, and then the published ones."""
    parts = {}
    for name, scores in studies.items():
        ours = _estimates(scores, TRIP_METRICS)
        shown = ours.index.isin(["consensus", "popular", *ours.index[:3]])
        known = [theirs[name].rename(index="published: {}".format)] if name in theirs else []
        parts[name] = pd.concat([ours[shown], *known])
    return pd.concat(parts, names=["data", "model"])


def against_published(studies: Studies, theirs: Mapping[str, pd.DataFrame]) -> Prose:
    """Where the consensus model stands beside the best published figures."""
    clauses = {}
    for name, figures in theirs.items():
        ours = _estimates(studies[name], TRIP_METRICS).loc["consensus"]
        sides = [_side(metric, ours[metric], figures[metric]["best"]) for metric in TRIP_METRICS]
        where = POOLED if name == TOTAL else name
        clauses[where] = phrase("our {f1}, and our {pairs}", f1=sides[0], pairs=sides[1])
    if not clauses:
        return phrase("There are no published figures for these logs.")
    opening = "The published best is, for each city and score, the highest of their nine methods."
    return phrase(opening + " {found:points}", found=on_each(clauses))


def repeats(name: str, scores: pd.DataFrame) -> Prose:
    """Whether doing the target again counted, and for how many users it happened."""
    ours = scores[scores["model"] == "learned"]
    again = int(ours["ndcg_repeat"].notna().sum())
    if not again:
        return phrase("On {data:name}, every true item is new to its user.", data=name)
    return phrase(
        """On {data:name} people repeat the target action, so a repeat counts as truth: {again} of
        the {users} have one to find.""",
        data=name,
        again=again,
        users=count(len(ours), "user"),
    )


def item_table(scores: pd.DataFrame) -> pd.DataFrame:
    """NDCG, with new and repeated targets apart where there are both, and else the hit rate."""
    both = scores["ndcg_repeat"].notna().any() and scores["ndcg_new"].notna().any()
    return _estimates(scores, ["ndcg", "ndcg_new", "ndcg_repeat"] if both else ["ndcg", "hr"])


def leads(contests: Mapping[str, Duels]) -> pd.DataFrame:
    """A row for each task and data set."""
    rows = [
        (
            task,
            name,
            duel.rival,
            duel.against,
            duel.score,
            duel.difference.value,
            duel.low,
            duel.high,
        )
        for task, found in contests.items()
        for name, duel in found.items()
    ]
    names = ["task", "data", "rival", "theirs", "ours", "lead", "low", "high"]
    return pd.DataFrame(rows, columns=names)


def headline(rows: pd.DataFrame) -> pd.DataFrame:
    """:func:`leads` in three columns, to fit a phone."""
    rows = rows.set_index(["task", "data"])
    rivals = [f"{score:.3f}, {label(name)}" for name, score in rows[["rival", "theirs"]].values]
    gaps = estimates(rows.rename(columns={"lead": "difference"}), "difference")
    return pd.DataFrame({"strongest rival": rivals, "ours": rows["ours"], "lead": gaps})


def tally(contests: Mapping[str, Duels]) -> Prose:
    """Wins, ties and losses, without the pooled rows, which would count each user twice."""
    each = [duel for found in contests.values() for name, duel in found.items() if name != TOTAL]
    wins, losses = sum(duel.wins for duel in each), sum(duel.loses for duel in each)
    return phrase(
        """In {contests} against the strongest rival, our models win {wins}, tie {ties} and
        lose {losses}. Their score is the higher one in {higher}.""",
        contests=count(len(each), "contest"),
        wins=wins or "none",
        ties=len(each) - wins - losses or "none",
        losses=losses or "none",
        higher=sum(duel.score > duel.against for duel in each) or "none",
    )


def recorded(rows: pd.DataFrame) -> dict[str, float]:
    """Both scores of each contest, by name."""
    return {
        f"{row['task']} {row['data']} {side}": row[side]
        for row in rows.to_dict("records")
        for side in ("ours", "theirs")
    }


def _estimates(scores: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """A row a model, best first by the first metric."""
    rows = summarize_study(scores, metrics, by=["model"]).set_index(["model", "metric"])
    order = rows["mean"].xs(metrics[0], level="metric").sort_values(ascending=False, kind="stable")
    return estimates(rows).unstack().loc[order.index, metrics].rename_axis(columns=None)


def _side(metric: str, ours: Any, best: float) -> Prose:
    side = "above" if ours.value > best else "below"
    sure = "" if not ours.low <= best <= ours.high else ", which lies within our interval"
    template = "{metric:name} of {ours:.3f} is {side} the published best ({best:.3f}{sure})"
    return phrase(template, metric=metric, ours=ours.value, side=side, best=best, sure=sure)
