# %% [markdown]
# # Can one model beat every rule?
#
# The multi-action paper's first open question is how to get relevant recommendations out of users'
# actions at all. [Its model](multi_action.ipynb) can lose to rules that learn nothing: remind
# shoppers of what they viewed, show readers what is trending, offer customers what they usually
# buy. Which rule wins depends on the log. Can one model find that out for itself, and beat them
# all?
#
# The learned ranker is our own answer, and what `seqrec recommend LOG --target ACTION` uses.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run learned`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["rome", "deskdrop", "taobao", "30music-sample"]  # the first one gives the example
target = None  # by default, the action that sounds most like a goal
models = []  # more rivals: names such as ease, or FILE.py:Class
cuts = 16  # the most dates at which a log with few target actions is cut
k = 10  # the length of a list
seed = 0

# %%
import pandas as pd
from IPython.display import display

import seqrec
from seqrec import data, plots
from seqrec.book import contest
from seqrec.book.page import (
    count,
    findings,
    on_each,
    phrase,
    record,
    say,
    share,
    strongest,
    table,
    versus,
)
from seqrec.data.splits import is_target
from seqrec.plots import actions as draw
from seqrec.study import by_model, leaderboard

# %% [markdown]
# ## One user's list
#
# The **target** is the action to predict, such as a purchase. A log that does not tell actions
# apart, such as one of visits to places, is a log of the target alone. We fit the model, and ask
# it to explain the list of a user with a short history.

# %%
sources = data.labelled(dataset)
logs = {name: seqrec.load(source) for name, source in sources.items()}
if "demo" in logs:  # the simulated log only shows the steps, so a part of it will do
    logs["demo"] = data.sample_users(logs["demo"], contest.DEMO_EVENTS)
goals = {name: target or data.likely_target(log) or "visit" for name, log in logs.items()}

example = next(iter(logs))
log, names = logs[example], data.item_names(sources[example])
model = seqrec.Learned(goals[example], seed=seed).fit(log)

sizes = log.groupby("user_id")["item_id"].nunique()
history = log[log["user_id"] == (sizes - 4).abs().idxmin()]  # a user of about four items
why = model.explain(history, k=6)


# %% tags=["remove-input"]
def named(items):
    return ["" if pd.isna(item) else str(names.get(item, item)) for item in items]


say(
    "In {data:name}, this user's history holds {items}.",
    data=example,
    items=named(history["item_id"].unique()[:12]),
)
explained = why.assign(item=named(why["item_id"]), chance=why["score"], like=named(why["like"]))
table(explained.set_index("rank")[["item", "chance", "did", "like"]], "The user's list.")

# %% [markdown]
# New items and those that the user already knows share one list and one scale: a score is the
# chance that the item is among the user's next targets. *Did* is what the user has done with the
# item, and *like* names the other item of their history that points to it most.
#
# The figure shows why each is there. Blue means that a group of signals raises the item's odds
# above those of a typical candidate of its kind, and red that it lowers them.

# %% tags=["hide-input"]
draw.reasons(why, names)

# %% [markdown]
# ## How it learns
#
# It is a **two-stage ranker**: a cheap step finds a few candidates, and a trained one orders them.
#
# 1. **It makes validation folds.** With times, it goes back to a series of dates and hides all that
#    follows. Without, it hides one target action a user, several times over.
# 2. **It retrieves candidates** from what is left: the user's own items, those that other users
#    had together with them (item kNN), and the popular and trending ones.
# 3. **It describes each one** by the groups of signals in the figure. *Conversion* is how often a
#    view or cart of the item led to the target. *Buying again* is how often the user has chosen the
#    item, how long ago, and whether it is due by its usual interval. *Factors* is the score of
#    [matrix factorization](multi_action.ipynb), which only a small log needs.
# 4. **It learns which candidates were the hidden ones**, by logistic regression, once each for
#    untouched, touched and already chosen items. Given enough examples, gradient-boosted trees
#    refine that. Given hardly any, it stays near its prior weights.
#
# ## Against the strongest rival
#
# | rival | what it recommends |
# |---|---|
# | popular, trending | what most users chose, ever or lately |
# | own items, conversion | what the user has touched, by popularity or by conversion rate |
# | buy again | what the user has chosen most often, or most often lately |
# | factorization | the paper's model and its [hybrid](hybrid.ipynb); with one action, plain ALS |
#
# Each rival's few settings are chosen on validation data, carved from the training data. The
# learned ranker has none to choose. A log with times is cut at a date, and the truth is the target
# actions that follow; where those are few, we pool the weeks after several dates. Taobao has a
# published test purchase for each user. The score is NDCG, which is 1 when the true items head the
# list.

# %%
RULES = ["popular", "trending", "own", "conversion", "buy_again"]


def study(source, log, goal, cuts=None):
    factorizations = ["mmf", "hybrid"] if "action" in log else ["als"]
    field = ["learned", *RULES, *factorizations, *models]
    options = {"target": goal, "k": k, "cuts": cuts, "seed": seed}
    return seqrec.run_study(source, field, tune=True, optional=True, with_lists=True, **options)


scores, lists = {}, {}
for name, log in logs.items():
    few = is_target(log, goals[name]).sum() < 20_000 and data.has_times(log)
    source, dates = (log, None) if name == "demo" else (sources[name], cuts if few else None)
    scores[name], lists[name] = study(source, log, goals[name], dates)

# %% tags=["hide-input"]
boards = pd.concat(
    {name: leaderboard(each, "ndcg") for name, each in scores.items()}, names=["data"]
)
alt = "The NDCG of every item model on each log, with 95% intervals."
plots.dots(boards, panel="data", xlabel=f"NDCG at {k}", alt=alt)

# %% tags=["remove-input"]
duels = contest.duels(scores, "learned", "ndcg")
say("{found:points}", found=contest.verdicts(duels))
say(
    """{status} The ranker's constants were chosen on validation data, but three corrections
    followed a look at Deskdrop's test weeks. [The contest](contest.ipynb) has the test on
    a log that no model had seen, and [the peers](../book/peers.md) set it against another
    library.""",
    status=contest.status(list(sources.values())),
)
table(contest.choices(scores), "The settings that validation chose for the rivals.")

# %% [markdown]
# ## Reminders and discoveries
#
# A model can score well by reminding alone. So we split the true items into those that the user had
# already touched and the rest, and give the **hit rate**: the share of users whose list holds one.

# %% tags=["hide-input"]
hits = {
    name: each.groupby("model")[["hr", "hr_seen", "hr_unseen"]].mean()
    for name, each in scores.items()
}
leaders = {name: hits[name].loc[["learned", duels[name].rival]] for name in scores}
table(pd.concat(leaders, names=["data"]), "Hit rates of the ranker and of its strongest rival.")

# %% [markdown]
# Where most targets were seen before, one list spends most of its places on reminders. For
# discovery, pass `untouched=True`, which fills the list with new items alone.
#
# ## Buying again
#
# A grocer's customers mostly buy what they have bought before. By default (`repeats="auto"`), where
# a log shows that people repeat the target, lists may hold a repeat and a repeat counts as truth.
# To the logs above in which they do, we add a **simulated** shop where half of the goods run out,
# each after its own usual interval.

# %%
shop = seqrec.simulate(seed=seed, routines=True)
again = {name: each for name, each in scores.items() if each["ndcg_repeat"].notna().any()}
again["the simulated shop"] = seqrec.run_study(
    shop, ["learned", "buy_again", "popular"], target="buy", k=k, tune=True
)

# %% tags=["remove-input"]
on_repeats = {
    name: versus(by_model(each), "learned", "buy_again", "ndcg") for name, each in again.items()
}
ratios = {
    name: phrase("{duel}, a ratio of {duel.ratio:.2f}", duel=duel)
    for name, duel in on_repeats.items()
}
say("{found:points}", found=on_each(ratios))
shown = ["learned", "buy_again", "popular"]
apart = {name: contest.item_table(each).loc[shown] for name, each in again.items()}
table(pd.concat(apart, names=["data"]), "NDCG on all true items, on new ones and on repeats.")

# %% [markdown]
# The rule fills its list with the user's past, and so finds a new item only when that past runs
# out. The ranker weighs each repeat against each new item. The simulated shop is its best case,
# since purchases there keep to a schedule. Where they do not, expect a smaller lead.
#
# ## Beside published results
#
# Taobao is a standard benchmark for recommenders that use several kinds of action. These are
# [published scores](../book/bibliography.md) of other models, under the same protocol; we did not
# re-run them.

# %% tags=["hide-input"]
published = pd.DataFrame(
    {"hr": [0.0411, 0.1233, 0.1918, 0.3324], "ndcg": [0.0240, 0.0677, 0.1103, 0.1626]},
    ["LightGCN, purchases only", "MB-CGCN", "MuLe", "CascadingRank"],
)
if goals.get("taobao") == "buy" and k == 10:
    ours = scores["taobao"].groupby("model")[["hr", "ndcg"]].mean()
    both = pd.concat([published, ours.loc[["own", "conversion", "learned"]]])
    display(table(both.sort_values("hr").rename_axis("model"), "Taobao: published, and ours."))
    say(
        """Note where the two rules land. This benchmark keeps the views of the test purchase in the
        training data, so it mostly measures which viewed item gets bought. The order of the items
        in its files is a further clue. Our models cannot use that: they order users and items by a
        hash of their ids."""
    )
else:
    say("Those scores are for purchases on Taobao with k = 10, which this run does not have.")

# %% [markdown]
# ## Can the scores be believed?
#
# We sort all recommendations into equally large groups by score, and count the hits in each. On the
# diagonal, a score of 5% comes true one time in twenty.

# %% tags=["hide-input"]
listed = {name: rows[rows["model"] == "learned"] for name, rows in lists.items()}
draw.calibration(listed)

# %% tags=["remove-input"]
averages = {
    name: phrase(
        "it predicts {mean[score]:.1%} on average, and {mean[hit]:.1%} are hits",
        mean=rows[["score", "hit"]].mean(),
    )
    for name, rows in listed.items()
}
say(
    """{found:points} With times, a score is the chance within one validation fold: the span in
    which 4% of the log's target actions occur, or 8% where repeats count. A test of another length
    or pace moves off the line.""",
    found=on_each(averages),
)

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
on_paper = {}
for name, each in scores.items():
    readings = by_model(each[each["model"].isin(["learned", "mmf", "hybrid"])])
    if len(readings) > 1:
        best = strongest(readings, "ndcg", without=["learned"])
        on_paper[name] = versus(readings, "learned", best, "ndcg")
against_paper = on_each(on_paper) if on_paper else phrase("No log here has several actions.")
tally = contest.tally({"items": duels})
findings(
    {
        "It is open how to get relevant recommendations from actions.": tally,
        "Factorization of all actions, or its hybrid, predicts the target.": against_paper,
    }
)
leads = contest.leads({"items": duels})
caption = phrase(
    "NDCG of lists of {items}, with the 95% interval of the lead.", items=count(k, "item")
)
share(headline=table(contest.headline(leads), caption.text), tally=tally)
record(**contest.recorded(leads))

# %% [markdown]
# All of this predicts what users did unprompted. A reminder of something that they would have
# bought anyway counts as a hit, and only an experiment can tell what it is worth.
#
# **A parameter worth changing:** `seqrec run learned -p dataset=deskdrop -p target=BOOKMARK` makes
# it learn another goal, with no other change.
