# %% [markdown]
# # Many kinds of action, one prediction
#
# People who buy a thing have usually looked at it first, and perhaps put it in a cart. The classic
# recommender for such logs keeps one kind of action, say purchases, and throws the rest away.
# Gurbanov and Ricci propose to keep them all: one action is the **target**, and the others are
# evidence about it, for or against. Does that find better items?
#
# Their paper gives the model, a multi-action matrix factorization (`MMF` here), and says that it
# did well in their earlier study. It prints no scores and comes with no data. We try the model on
# two public logs: **Deskdrop**, where a company's staff read and like articles, and **Taobao**, a
# shop.

# %% tags=["parameters"]
dataset = ["deskdrop", "taobao"]
target = None  # by default, the action that sounds most like a goal
factors = 128
cuts = 16  # the most dates at which a log with times is cut
k = 10  # the length of a list
seed = 0

# %% tags=["hide-input"]
import pandas as pd
from IPython.display import display

import seqrec
from seqrec import actions, data, plots
from seqrec.book.page import record, say, table
from seqrec.book.report import duel
from seqrec.plots import actions as draw

sources = data.labelled(dataset)
logs = {name: actions.load_actions(source, target) for name, source in sources.items()}
first, last = next(iter(logs)), list(logs)[-1]
log, goal = logs[first]

# %% [markdown]
# ## What a log of actions looks like
#
# Each row of a log says that a user did something to an item. Here is how often each thing happens.

# %% tags=["hide-input"]
events = pd.concat({name: rows["action"].value_counts() for name, (rows, _) in logs.items()})
table(events.rename("events").rename_axis(["data", "action"]))

# %% tags=["remove-cell"]
say(first=first, last=last, goal=goal, k=k, share=f"{(log['action'] == goal).mean():.0%}")

# %% [markdown]
# On {glue:text}`first` the target is {glue:text}`goal`, and it makes up {glue:text}`share` of the
# events. A target-only model sees nothing else. Where a log has times, we can watch what it misses:
# each line below follows one user who did several things to one item, and a star is the target.

# %% tags=["hide-input"]
if data.has_times(log):
    display(draw.stories(log, goal, seed=seed))

# %% [markdown]
# ## Two numbers for every user and item
#
# The model boils each such story down to two numbers. The **indicator** $p$ is a verdict: 1 for
# "wants it" and 0 for "does not". The **confidence** $c$ says how much that verdict should count.
# A pair with no action gets $p = 0$ and $c = 1$: probably not wanted, but who knows.
#
# The paper's own example is from a video service. Someone who opens a film's page and does not
# watch it will rarely watch it later. We write that as $p = 0$ with a *higher* confidence.

# %%
films = pd.DataFrame(
    [("Metropolis", "open"), ("Metropolis", "watch"), ("Nosferatu", "open"), ("Sunrise", "save")],
    columns=["item_id", "action"],
).assign(user_id="Ann")
toy = seqrec.MMF("watch", weights={"open": -0.5, "save": 0.25}).fit(films)
table(toy.preferences(films).sort_values("item_id"), digits=0, index=False)

# %% [markdown]
# Ann surely wants *Metropolis*, and fairly surely does not want *Nosferatu*. Saving *Sunrise* gives
# it $p = 1$ with a modest confidence. That last step is our extension: in the paper, $p$ says
# whether the target occurred.
#
# In general both numbers are functions of the counts $a^0, \dots, a^d$ of the user's actions on the
# item, where $a^0$ is the target. The paper leaves the functions open. Ours add up the *evidence*
#
# $$e = \sum_j w_j \log_2(1 + a^j), \qquad c = 1 + \alpha\,|e|,$$
#
# and set $p = 1$ where the target occurred or $e > 0$. The constant $\alpha$ is the confidence that
# one target action adds. You can pass the weights $w_j$, as above, or functions of your own. By
# default they are [learned from the log](action_effects.ipynb).

# %%
als = seqrec.ALS(goal, factors=factors, seed=seed).fit(log)
mmf = seqrec.MMF(goal, factors=factors, seed=seed).fit(log)
table(pd.Series(mmf.weights_, name="weight").rename_axis("action"), digits=2)

# %% [markdown]
# The target is worth 1, and each other action roughly the chance of the target that it adds, or
# takes away. Here is what the target-only model (`ALS`) and `MMF` make of the busiest users and
# items.

# %% tags=["hide-input"]
draw.preferences({"target only": als.preferences(log), "all actions": mmf.preferences(log)})

# %% [markdown]
# The dark cells, the targets, are on both sides. The paler ones on the right are what the other
# actions add: many more verdicts, each held less firmly.
#
# ## The objective
#
# Each user gets a short vector $x_u$ and each item a vector $y_i$, such that their dot product is
# close to $p_{ui}$, above all where the confidence is high:
#
# $$\begin{aligned} \min_{x, y} \ & \sum_{u, i} c_{ui} \left(p_{ui} - x_u^\top y_i\right)^2 \\
#   & + \lambda \Big(\sum_u \lVert x_u \rVert^2 + \sum_i \lVert y_i \rVert^2\Big). \end{aligned}$$
#
# The second term, weighted by $\lambda$, keeps the numbers small. A vector holds only `factors` of
# them, too few to store every cell, so similar users end up with similar vectors, and that fills in
# the blanks. With the items held fixed, each user's best vector is a weighted least-squares fit,
# and the other way round. *Alternating least squares* (ALS) takes turns at the two. To recommend is
# to sort the items by $x_u^\top y_i$, less those where the target is done.
#
# ## A fair test
#
# We hide some target actions, and give each user a list of {glue:text}`k` out of all items. The
# **hit rate** (`hr`) is the share of lists that hold one of the user's hidden items. **NDCG** also
# rewards a hit for being near the top. One model *beats* another if the 95% interval of their
# difference on the same users lies above zero. They *tie* if it includes zero.
#
# How we hide matters. On Deskdrop a like tends to come within minutes of its view, so hiding the
# like and keeping the view would give the answer away. We therefore cut the log in time, at several
# dates, and predict each following week. Taobao has no times. It comes with one held-out purchase a
# user, and the views and carts of that item stay in the log. That does give much away, but we keep
# this test because published results use it.

# %%
results = {}
for name, source in sources.items():
    settings = {"target": logs[name][1], "factors": factors, "seed": seed}
    models = {"als": seqrec.ALS(**settings), "mmf": seqrec.MMF(**settings)}
    results[name] = actions.compare_actions(source, target, models, k, seed, cuts)
boards = pd.concat({name: result.table() for name, result in results.items()}, names=["data"])
alt = "The hit rate of each model on each log, with 95% intervals."
plots.dots(boards, value="hr", panel="data", xlabel=f"hit rate at {k}", alt=alt)

# %% tags=["remove-cell"]
duels = [f"On {name}, {duel(each.scores, 'hr', 'mmf', 'als')}" for name, each in results.items()]
leaders = [f"{each.table().index[0]} on {name}" for name, each in results.items()]
say(verdict=" ".join(duels), leaders=" and ".join(leaders))
record(**{f"{name}_{model}_hr": hr for (name, model), hr in boards["hr"].items()})

# %% [markdown]
# `als` uses the target alone and `mmf` all actions. {glue:text}`verdict`
#
# The others are rules that learn nothing: the most `popular` targets, the items `trending` in the
# last three days, and the user's `own` touched items first. The highest hit rate of all belongs to
# {glue:text}`leaders`.
#
# ## Reminders and discoveries
#
# A hidden target is *seen* if the user had already touched that item, and *unseen* if not. Finding
# the first kind is a reminder, and finding the second a discovery, so we score them apart, as
# `hr_seen` and `hr_unseen`. `hr_untouched` is for the unseen targets when the model may offer
# untouched items only. `low` and `high` bound the 95% interval of `hr`.

# %% tags=["hide-input"]
table(boards, digits=3)

# %% tags=["remove-cell"]
say(seen=f"{results[last].scores['als']['hr_seen'].notna().mean():.0%}")
say(discovery=duel(results[last].scores_on("hr_untouched"), "hr_untouched", "mmf", "als"))

# %% [markdown]
# On {glue:text}`last`, {glue:text}`seen` of the test users had seen a hidden item, and `own` lives
# on those. At pure discovery there (`hr_untouched`), {glue:text}`discovery`
#
# Two weaknesses give the rules their opening. Short vectors cannot remember every item that a user
# touched, as `own` does. And they know nothing of time, so they cannot tell a fresh article from a
# stale one, as `trending` does.
#
# ## The paper says / we measure
#
# | the paper says | we measure (hit rate) |
# |---|---|
# | Several action types can beat a model of the target alone. | {glue:text}`verdict` |
# | An action can be evidence against. | The model can say so; exercise 2 tries it on views. |
# | Finding $p$ and $c$ takes exploring the data. | Ours are [learned](action_effects.ipynb). |
# | It reports no comparison with plain rules. | The best here: {glue:text}`leaders`. |
#
# [A learned ranking](learned.ipynb) combines the rules with the factors.
#
# **A parameter worth changing:** `seqrec run multi_action -p factors=256` gives the vectors more
# memory. Watch the hit rate on seen items.
#
# ## Exercises
#
# **1.** Write the paper's strict version with your own functions: $p = 1$ only where the target
# occurred, and the other actions merely raise the confidence of those pairs. Where does it land
# beside `als` and `mmf`, and does the interval of its difference from `als` exclude zero?

# %% tags=["hide-cell"]
strict = seqrec.MMF(
    goal,
    indicator=lambda counts: counts[goal] > 0,
    confidence=lambda counts: 1 + 20 * (counts[goal] > 0) * (counts > 0).sum(axis=1),
    factors=factors,
    seed=seed,
)
result = actions.compare_actions(sources[first], goal, {"strict": strict}, k, seed, cuts)
scores = {name: results[first].scores[name] for name in ("als", "mmf")}
table(seqrec.compare(scores | {"strict": result.scores["strict"]}, "hr", against="als"), digits=3)

# %% [markdown]
# **2.** Carry the paper's example over: make the commonest other action, a view, evidence against.
# Does what held for films hold here?

# %% tags=["hide-cell"]
view = log["action"].value_counts().drop(goal).index[0]
against = seqrec.MMF(goal, weights={view: -0.5}, factors=factors, seed=seed)
result = actions.compare_actions(sources[first], goal, {"against": against}, k, seed, cuts)
table(seqrec.compare(scores | {"against": result.scores["against"]}, "hr", against="mmf"), digits=3)
