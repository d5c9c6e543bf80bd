# %% [markdown]
# # Many kinds of action, one prediction
#
# People who buy a thing have usually looked at it first, and perhaps put it in a cart. The classic
# recommender for such logs keeps one kind of action, say purchases, and throws the rest away.
# Gurbanov and Ricci propose to keep them all: one action is the **target**, and the others are
# evidence about it, for or against. Does that find better items?
#
# Their paper gives the model, a multi-action matrix factorization, and says that it did well in
# their earlier study. It prints no scores and comes with no data. Our defaults are two public logs:
# Deskdrop, where a company's staff read and like articles, and Taobao, a shop.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run multi_action`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["deskdrop", "taobao"]
target = None  # by default, the action that sounds most like a goal
factors = 128  # the numbers in a user's or an item's vector
cuts = 16  # the most dates at which a log with times is cut
k = 10  # the length of a list
seed = 0

# %%
import numpy as np
import pandas as pd
from IPython.display import display

import seqrec
from seqrec import actions, data, plots
from seqrec.book import page
from seqrec.book.page import listing, on_each, phrase, say, strongest, table, versus
from seqrec.papers import gurbanov_ricci as paper
from seqrec.plots import actions as draw
from seqrec.study import by_model

# %% [markdown]
# ## What a log of actions looks like
#
# Each row of a log says that a user did something to an item. The pictures of this chapter come
# from the first log, and the scores from all of them.

# %%
sources = data.labelled(dataset)
example = next(iter(sources))
log, goal = actions.load_actions(sources[example], target)
events = log["action"].value_counts()
table(events.rename("events"), f"The actions in {page.words(example)}.")

# %% tags=["remove-input"]
say(
    """The target is {goal:code}, which makes up {share:.0%} of these events. A target-only model
    sees nothing else.""",
    goal=goal,
    share=events[goal] / events.sum(),
)

# %% tags=["hide-input"]
if data.has_times(log):
    say("""Here is what it misses. Each line follows one user who did several things to one item,
        and a star is the target.""")
    display(draw.stories(log, goal, seed=seed))

# %% [markdown]
# ## Two numbers for every user and item
#
# The model boils down all that a user did to an item into two numbers. The **indicator** $p$ is a
# verdict: 1 for "wants it" and 0 for "does not". The **confidence** $c$ says how much that verdict
# should count. With no action, $p = 0$ and $c = 1$: probably not wanted, but who knows.
#
# The paper's own example is from a video service: someone who opens a film's page and does not
# watch it will rarely watch it later. Here is a tiny log of that kind. The target is `watch`.

# %%
films = pd.DataFrame(
    [
        ("Ann", "Metropolis", "open"),
        ("Ann", "Metropolis", "watch"),
        ("Ann", "Nosferatu", "open"),
        ("Ann", "Sunrise", "save"),
        ("Bob", "Metropolis", "watch"),
        ("Bob", "Faust", "watch"),
        ("Cy", "Nosferatu", "watch"),
    ],
    columns=["user_id", "item_id", "action"],
)
weights = {"watch": 1, "open": -0.5, "save": 0.25}

# %% [markdown]
# Both $p$ and $c$ depend on the counts $a^0, \dots, a^d$ of the user's actions on the item, where
# $a^0$ counts the target. The paper leaves the two functions open, so these are ours. Each other
# action has a weight $w_j$, for or against, and they add up to
#
# $$s = \sum_{j \ge 1} w_j \log_2(1 + a^j).$$
#
# Until the target is done, that is all the *evidence*: $e = s$. Once it is done, the other actions
# can add to it but not take away:
#
# $$e = \log_2(1 + a^0) + \max(s, 0).$$
#
# Then $p = 1$ where the target is done or $e > 0$, and $c = 1 + \alpha\,|e|$ with $\alpha = 40$.

# %%
listing(paper.evidence, paper.indicator, paper.confidence)

# %%
users, titles = ["Ann", "Bob", "Cy"], ["Metropolis", "Nosferatu", "Sunrise", "Faust"]
a, w = paper.counts(films, list(weights), users, titles), list(weights.values())
e, p, c = paper.evidence(a, w), paper.indicator(a, w), paper.confidence(a, w)

ann = pd.DataFrame({"film": titles, "e": e[0], "p": p[0], "c": c[0]})
table(ann, "What the model makes of Ann's actions.", digits={"e": 2, "c": 0})

# %% [markdown]
# Ann surely wants *Metropolis*: she watched it, so opening its page no longer counts against it.
# She fairly surely does not want *Nosferatu*, and of *Faust* we know nothing. Saving *Sunrise*
# gives it $p = 1$ with a modest confidence. That last step is our extension: in the paper, $p$ says
# only whether the target occurred.
#
# ## Filling in the blanks
#
# Would Ann like *Faust*? The model gives each user a short vector $x_u$ and each item a vector
# $y_i$, such that their dot product is close to $p_{ui}$, above all where the confidence is high:
#
# $$\begin{aligned} \min_{x, y} \ & \sum_{u, i} c_{ui} \left(p_{ui} - x_u^\top y_i\right)^2 \\
#   & + \lambda \Big(\sum_u \lVert x_u \rVert^2 + \sum_i \lVert y_i \rVert^2\Big). \end{aligned}$$
#
# The second term, weighted by $\lambda$, keeps the numbers small. The vectors are too short to
# store every $p$, so similar users end up with similar vectors, and that fills in the blanks. With
# the items held fixed, each user's best vector is a weighted least-squares fit, and the other way
# round. *Alternating least squares* (ALS) takes turns at the two.

# %%
listing(paper.objective, paper.als_step)

# %%
y = np.random.default_rng(0).random((len(titles), 2))  # two numbers an item, at random
costs = []
for _ in range(20):
    x = paper.als_step(p, c, y, regularization=1)
    y = paper.als_step(p.T, c.T, x, regularization=1)
    costs.append(paper.objective(p, c, x, y, regularization=1))

predicted = pd.DataFrame(x @ y.T, users, titles)
table(predicted, "The dot product of each user's vector with each film's.", digits=2)

# %% tags=["remove-input"]
say(
    """In {rounds} rounds the objective falls from {start:.1f} to {end:.1f}. Ann never touched
    *Faust*, yet it scores {faust:.2f} for her, because Bob, who shares *Metropolis* with her,
    watched it. To recommend is to sort a user's row, less the items whose target is done.""",
    rounds=len(costs),
    start=costs[0],
    end=costs[-1],
    faust=predicted.loc["Ann", "Faust"],
)

# %% [markdown]
# ## On a whole log
#
# `seqrec.MMF` is the same model on sparse matrices, fast enough for real logs. Given our weights,
# it finds the same $p$ and $c$ for Ann.

# %%
found = seqrec.MMF("watch", weights=weights).fit(films).preferences(films)
table(found[found["user_id"] == "Ann"], "Ann again, by the fast model.", digits=0)

# %% [markdown]
# Given no weights, it [learns them from the log](action_effects.ipynb). Its rival is `seqrec.ALS`,
# the same factorization on the target alone.

# %%
als = seqrec.ALS(goal, factors=factors, seed=seed).fit(log)
mmf = seqrec.MMF(goal, factors=factors, seed=seed).fit(log)
learned = pd.Series(mmf.weights_, name="weight").rename_axis("action")
table(learned, f"The weights learned from {page.words(example)}.", digits=2)

# %% tags=["hide-input"]
draw.preferences({"target only": als.preferences(log), "all actions": mmf.preferences(log)})

# %% [markdown]
# Each square is one of the busiest users on one of the busiest items. The targets are on both
# sides. What the right side has besides is what the other actions add.
#
# ## A fair test
#
# We hide some target actions, and give each user a list of `k` out of all items. The **hit rate**
# is the share of lists that hold one of the user's hidden items. One model *beats* another if the
# 95% interval of their difference, on the same users, lies above zero. They *tie* if it holds zero.
# As in the paper, an item whose target is done is not offered again, so repeats do not count.
#
# How we hide matters. A target often comes within minutes of a view, so hiding the one and keeping
# the other would give the answer away. We therefore cut a log in time, at several dates, and
# predict each following week. A log without times, such as Taobao, cannot be cut so. There one
# target a user is hidden, and the other actions on that item stay in the log. That does give much
# away, but it is the test that published results use.

# %%
test = {"k": k, "cuts": cuts, "seed": seed, "repeats": "no"}
results = {}
for name, source in sources.items():
    _, its_goal = actions.load_actions(source, target)
    models = {
        "als": seqrec.ALS(its_goal, factors=factors, seed=seed),
        "mmf": seqrec.MMF(its_goal, factors=factors, seed=seed),
        "conversion": "conversion",
    }
    results[name] = actions.compare_actions(source, its_goal, models, **test)
boards = pd.concat({name: each.table() for name, each in results.items()}, names=["data"])

# %% tags=["hide-input"]
alt = "The hit rate of each model on each log, with 95% intervals."
plots.dots(boards, value="hr", panel="data", xlabel=f"hit rate at {k}", alt=alt)

# %% tags=["remove-input"]
scores = {name: each.scores for name, each in results.items()}
against_als = on_each({name: versus(each, "mmf", "als", "hr") for name, each in scores.items()})
against_rules = on_each(
    {
        name: versus(each, "mmf", strongest(each, "hr", without=["mmf", "als"]), "hr")
        for name, each in scores.items()
    }
)
say(
    """{against_als}

    The others are plain rules. The *popular list* holds the commonest targets, and the *trending
    list*, which needs times, the items most active in the last three days. The *own-items rule*
    offers what the user has already touched, and the *conversion rule* sorts those items by how
    often such actions on them end in the target.

    Is the model better than the strongest rule? {against_rules}

    No setting is tuned here. [The contest](contest.ipynb) tunes every model on validation data.""",
    against_als=against_als,
    against_rules=against_rules,
)
page.record(**{f"{name}_{model}_hr": hr for (name, model), hr in boards["hr"].items()})

# %% [markdown]
# ## Reminders and discoveries
#
# A hidden item is *seen* if the user had already touched it, and *unseen* if not. Finding the first
# kind is a reminder, and finding the second a discovery, so we score them apart. The last column is
# pure discovery: the unseen items again, when a list may hold only items that the user never
# touched.

# %%
columns = ["hr", "low", "high", "hr_seen", "hr_unseen", "hr_untouched"]
table(boards[columns], "Where each model finds its hits. In brackets, the 95% interval.")

# %% tags=["remove-input"]
discoveries = {
    name: phrase(
        "{seen:.0%} of the test users had seen a hidden item, and at pure discovery {duel}",
        seen=each["als"]["hr_seen"].notna().mean(),
        duel=versus(each, "mmf", "als", "hr_untouched"),
    )
    for name, each in scores.items()
}
say("{discoveries:points}", discoveries=on_each(discoveries))

# %% [markdown]
# Two weaknesses give the rules their opening. Short vectors cannot remember every item that a user
# touched. And they know nothing of time, so they cannot tell a fresh article from a stale one.
# [The hybrid](hybrid.ipynb) adds time, and [the learned ranker](learned.ipynb) combines the factors
# with the rules.
#
# ## The paper says / we measure

# %% tags=["remove-input"]
page.findings(
    {
        "Several action types can beat a model of the target alone.": against_als,
        "An action can be evidence against.": "The model can say so: see *Nosferatu*.",
        "Finding $p$ and $c$ takes exploring the data.": "[We learn them](action_effects.ipynb).",
        "It reports no comparison with plain rules.": against_rules,
    },
    ("the paper says", "we measure (hit rate)"),
)

# %% [markdown]
# **A parameter worth changing:** `seqrec run multi_action -p factors=32` gives the vectors less
# memory. Watch the hit rate on seen items.
#
# ## Exercises
#
# **1.** Write the paper's strict version with your own functions: $p = 1$ only where the target
# occurred, and the other actions merely raise the confidence there. Does it beat target-only ALS?

# %% tags=["hide-cell"]
# Solution
strict = seqrec.MMF(
    goal,
    indicator=lambda counts: counts[goal] > 0,
    confidence=lambda counts: 1 + 20 * (counts[goal] > 0) * (counts > 0).sum(axis=1),
    factors=factors,
    seed=seed,
)
models = {"the strict version": strict}
trial = by_model(seqrec.run_study(sources[example], models, target=goal, **test))
duel = versus(trial | results[example].scores, "the strict version", "als", "hr")
say("On {data:name}, {duel}.", data=example, duel=duel)

# %% [markdown]
# **2.** Carry the paper's example over: give the commonest other action the weight $-0.5$, like
# opening a film's page. Does what held for films hold here?

# %% tags=["hide-cell"]
# Solution
commonest = events.drop(goal).index[0]
doubter = seqrec.MMF(goal, weights={commonest: -0.5}, factors=factors, seed=seed)
models = {"this version": doubter}
trial = by_model(seqrec.run_study(sources[example], models, target=goal, **test))
duel = versus(trial | results[example].scores, "this version", "mmf", "hr")
say("With {action:code} as evidence against, {duel}.", action=commonest, duel=duel)
