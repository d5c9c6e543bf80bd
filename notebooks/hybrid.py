# %% [markdown]
# # The hybrid: order and delay
#
# To the [multi-action model](multi_action.ipynb), a bookmark from this morning and one from last
# spring are the same. The paper outlines a hybrid of two halves. *Sequence mining* reads the order
# of a user's actions on an item, and the delays between them. *Collaborative filtering* draws on
# other users and items. Which half does the work?
#
# The paper gives no algorithm, so this version is ours: mining estimates the chance of the target
# action, that chance joins the action data, and matrix factorization then predicts. It needs a log
# with times.

# %% tags=["parameters"]
dataset = "deskdrop"
target = None  # by default, the action that sounds most like a goal
half_life = "7D"  # how fast an action's pull on other items fades
cuts = 16  # the most dates at which a log with times is cut
k = 10  # the length of a list
seed = 0

# %% tags=["hide-input"]
from dataclasses import replace

import seqrec
from seqrec import actions, data, plots
from seqrec.book.page import record, say, table
from seqrec.book.report import duel
from seqrec.plots import actions as draw

log, goal = actions.load_actions(dataset, target)
hybrid = seqrec.Hybrid(goal, half_life=half_life, seed=seed).fit(log)

# %% [markdown]
# ## Mining: what usually comes next?
#
# A *pattern* is a user's last action on an item, the one before it if there was one, and how
# quickly one followed the other. For each, we count its `cases` and the share of them in which the
# target came in the end: that is the column `0`. The later columns count again, among the cases in
# which that much time had passed without any further action.

# %%
patterns = hybrid.patterns()
table(patterns.head(8), digits=3)

# %% tags=["remove-cell"]
top = patterns.iloc[0]
say(data=data.label(dataset), goal=goal, pattern=top.name, k=k)
say(at_once=f"{top['0']:.1%}", next_day=f"{top['1 day']:.1%}")

# %% [markdown]
# On {glue:text}`data`, the commonest pattern is "{glue:text}`pattern`". At that moment, the chance
# of the target ({glue:text}`goal`) is {glue:text}`at_once`. After a silent day it is
# {glue:text}`next_day`. A rare pattern borrows from all those that end in the same action, so that
# a few lucky cases cannot make it look certain.

# %% tags=["hide-input"]
lasting = patterns.head(15)["1 day"]
draw.decay(
    patterns.loc[list({*patterns.index[:3], lasting.idxmin(), lasting.idxmax()})].sort_index()
)

# %% [markdown]
# These are the three commonest patterns, and the two of the fifteen commonest that promise the
# least and the most after a day. The scale is logarithmic. A model that only counts actions sees
# none of this fading.
#
# ## Past the paper's limit: other items
#
# The paper names one limitation of its hybrid: an action on one item says nothing about the same
# user's other items. We add that. From everyone's histories we learn *links*: which items people
# take up soon after which. Each of a user's actions then pulls on the items that tend to follow, by
# its [weight](action_effects.ipynb), and the pull halves with every `half_life` that passes. To
# turn pull into a chance, we count how many targets it foretold near the end of the training log.
#
# The **simulated** log shows whether this works, because its places lie on routes. A newcomer puts
# one place in the cart, and we ask the mining alone for places that they have not touched.

# %%
names, route = data.item_names("demo"), data.planted().items["next"]
miner = seqrec.Hybrid("buy", factorize=False).fit(seqrec.load("demo"))
carted = route.index[0]
onward = miner.recommend([(carted, "view"), (carted, "cart")], k=3, untouched=True)
table(onward.assign(place=onward["item_id"].map(names))[["rank", "place", "score"]], digits=3)

# %% tags=["remove-cell"]
say(carted=names[carted], planted=names[route[carted]])

# %% [markdown]
# The cart holds {glue:text}`carted`, and the planted next stop is {glue:text}`planted`.
#
# ## Mining, factorization, and both
#
# The mined chances join the evidence $e$ of the multi-action model as one more action, so they move
# both its indicator $p$ and its confidence $c$. We [cut the log in time](multi_action.ipynb) and
# score each part on the week that follows each cut.

# %%
models = {
    "mining (same item)": replace(hybrid, factorize=False, across_items=False),
    "mining": replace(hybrid, factorize=False),
    "mmf": "mmf",
    "hybrid (same item)": replace(hybrid, across_items=False),
    "hybrid": hybrid,
}
result = actions.compare_actions(log, goal, models, k, seed, cuts)
alt = "The hit rate of mining alone, factorization alone, both, and the baselines."
plots.dots(result.board("hr"), xlabel=f"hit rate at {k}", alt=alt)

# %% tags=["remove-cell"]
board = result.table()
say(
    with_mining=duel(result.scores, "hr", "hybrid", "mmf"),
    with_factors=duel(result.scores, "hr", "hybrid", "mining"),
    across=duel(result.scores, "hr", "hybrid", "hybrid (same item)"),
    rule=duel(result.scores, "hr", "hybrid", "trending"),
    users=len(result.scores["mmf"]),
)
record(hybrid_hr=board["hr"]["hybrid"], mining_hr=board["hr"]["mining"])

# %% [markdown]
# `mmf` is factorization alone, `mining` is mining alone, and `hybrid` is both. "Same item" turns
# the links off. Does mining add to the factors? Over {glue:text}`users` users,
# {glue:text}`with_mining` Do the factors add to mining? There, {glue:text}`with_factors`
#
# The table shows where each finds its hits: on items that the user had seen (`hr_seen`), on unseen
# ones (`hr_unseen`), and on unseen ones when only untouched items may be offered (`hr_untouched`).

# %% tags=["hide-input"]
table(board, digits=3)

# %% [markdown]
# Mining on the same item can only remind: its hits on unseen items come from the popular items that
# fill up a short list. Links and factors are what reach further.
#
# ## The paper says / we measure
#
# | the paper says | we measure (hit rate) |
# |---|---|
# | The two halves can be combined. | {glue:text}`with_mining` {glue:text}`with_factors` |
# | Its hybrid carries no action over to other items. | With links, {glue:text}`across` |
# | It reports no comparison with plain rules. | {glue:text}`rule` |
#
# The hybrid knows how old a user's actions are, but not what everyone is reading this week.
# [The learned model](learned.ipynb) uses both.
#
# **A parameter worth changing:** `seqrec run hybrid -p half_life=1D` makes a user's older actions
# fade faster.
