# %% [markdown]
# # Which actions predict the target?
#
# The [multi-action model](multi_action.ipynb) has to be told what each action means. Its authors
# worked that out by exploring their data, and ask, as their second open question, whether it can be
# discovered automatically. This chapter is our answer: a signed effect with an interval for each
# action, each combination and each order, and from those the model's weights.

# %% tags=["parameters"]
dataset = ["deskdrop", "taobao"]
target = None  # by default, the action that sounds most like a goal
k = 10  # the length of a list
seed = 0

# %% tags=["hide-input"]
import pandas as pd
from IPython.display import display

import seqrec
from seqrec import actions, data, plots
from seqrec.book.page import note, record, say, table
from seqrec.book.report import duel
from seqrec.plots import actions as draw

sources = data.labelled(dataset)
logs = {name: actions.load_actions(source, target) for name, source in sources.items()}
ODDS = {"value": "effect", "label": "pattern", "xlabel": "effect (log odds ratio)"}

# %% [markdown]
# ## First, a log whose answer we know
#
# In the **simulated** `demo` log, tourists view places and sometimes buy a ticket. We planted three
# other actions. A `cart` makes a purchase likely, a `skip` makes it unlikely, and a `ping` is
# sprinkled at random. The method is told none of this.

# %%
planted = actions.action_effects(seqrec.load("demo"), "buy")
single = planted[planted["kind"] == "action"]
plots.dots(
    single, alt="On the simulated log, cart is positive, skip negative and ping zero.", **ODDS
)

# %% tags=["remove-cell"]
found = single.set_index("pattern")["effect"]
say(**{name: f"{found[name]:+.2f}" for name in ("cart", "skip", "ping")})
say(signs=", ".join(f"{name} {found[name]:+.2f}" for name in ("cart", "skip", "ping")))
record(demo_cart=found["cart"], demo_skip=found["skip"])

# %% [markdown]
# It finds an effect of {glue:text}`cart` for a cart, {glue:text}`skip` for a skip and
# {glue:text}`ping` for a ping. An effect of $+1$ multiplies the odds of the target by about 2.7,
# and 0 does nothing.
#
# Plain counting would be fooled. Every ping follows a view, so pinged items are bought far more
# often than the average item. We therefore fit one logistic regression over *all* pairs of a user
# and an item, touched or not, which holds the other actions equal:
#
# $$\log \frac{P(\text{target})}{1 - P(\text{target})} = \beta_0 + \sum_j \beta_j \,[a^j > 0].$$
#
# The bracket is 1 if the user did action $j$ on the item and 0 if not, and $\beta_j$ is that
# action's effect. One user's pairs resemble each other, so the 95% intervals treat users as the
# independent units.
#
# ## The real logs

# %% tags=["hide-input"]
effects = pd.concat({name: actions.action_effects(*each) for name, each in logs.items()})
effects = effects.droplevel(1).rename_axis("data").reset_index()
single, combined, ordered = (
    effects[effects["kind"] == kind] for kind in ("action", "combination", "order")
)
NUMBERS = ["data", "pattern", "pairs", "rate", "effect", "low", "high"]
table(single[NUMBERS], digits={"rate": 3, "effect": 2, "low": 2, "high": 2})

# %% [markdown]
# `pairs` counts the pairs of a user and an item with that action, and `rate` is the share of them
# that also have the target. `low` and `high` bound the effect's interval. A view has a huge effect
# because it is set against the sea of items that the user never saw.
#
# Read a negative effect with care when the actions travel together. On Deskdrop, a comment mostly
# comes with a follow, so its effect says "less than that follow would suggest". It does not say
# that commenting is a bad sign. Combinations settle such cases.
#
# ## Combinations
#
# Here each exact set of actions is set against its log's commonest one, which sits at zero. We show
# those with at least 30 pairs.

# %% tags=["hide-input"]
alt = "The effect of each combination of actions against the commonest one, with 95% intervals."
common = combined[combined["pairs"] >= 30]
plots.dots(common if len(common) else combined, hue="data", alt=alt, **ODDS)

# %% [markdown]
# A dot to the right of zero promises more than the commonest combination, usually a bare view.
# Effects need not add up: on Taobao, a view with a cart promises more than a bare view, but a bare
# cart promises less.
#
# ## Order and delay
#
# With times, we can ask what a second action adds while the target is still to come: the pairs that
# reach "a, then b" are set against all that reach "a".

# %% tags=["hide-input"]
ordered = ordered[ordered["pairs"] >= 30].head(10)
if ordered.empty:
    display(note("No order can be measured: that takes times, and 30 pairs with two actions."))
else:
    display(table(ordered[NUMBERS], digits={"rate": 3, "effect": 2, "low": 2, "high": 2}))
    display(draw.delays(ordered))

# %% [markdown]
# The figure shows how long users take from the first action to the second, and from the second to
# the target. Those delays matter as much as the effects. An action that leads to the target within
# seconds is a fine predictor and a useless one, because there is no time to recommend anything in
# between. [The hybrid](hybrid.ipynb) asks what an action still means an hour or a day later.
#
# In the simulated log, we planted that when a user both carts and skips a place, the later action
# decides. That comes out too:

# %% tags=["hide-input"]
both = planted[planted["pattern"].isin(["skip, then cart", "cart, then skip"])]
table(both[NUMBERS[1:]], digits=2)

# %% [markdown]
# ## From effects to weights
#
# `MMF` turns the single effects into its weights. The target is worth 1. Another action is worth
# the chance of the target that it adds or takes away, or nothing if its interval includes zero. A
# negative action counts more heavily if its pairs reach the target less often than the average
# touched pair. A skip can thus outweigh the view before it, and the model reads the pair as "surely
# not wanted". The weights take each effect at face value, so Deskdrop's comment gets a negative one
# despite the caution above.
#
# Is that better than not thinking at all? We compare it with giving every action the weight 1, on
# [held-out targets](multi_action.ipynb). The weights are learned from the training part alone; with
# times, the table shows those of the last cut-off.

# %% tags=["hide-input"]
results = {}
for name, source in ({data.label("demo"): "demo"} | sources).items():
    log, goal = logs.get(name) or actions.load_actions(source)
    equal = seqrec.MMF(goal, weights=dict.fromkeys(log["action"].unique(), 1), seed=seed)
    models = {"mmf": "mmf", "equal weights": equal}
    results[name] = actions.compare_actions(source, goal, models, k, seed, cuts=16)
weights = pd.concat(
    {name: pd.Series(each.models["mmf"].weights_) for name, each in results.items()}
)
table(weights.rename("weight").rename_axis(["data", "action"]), digits=2)

# %% tags=["hide-input"]
boards = pd.concat({name: each.board("ndcg") for name, each in results.items()}, names=["data"])
alt = "NDCG with learned weights (mmf), with equal weights and for the baselines, on each log."
plots.dots(boards, panel="data", xlabel=f"NDCG at {k}", alt=alt)

# %% tags=["remove-cell"]
duels = [
    f"On {n}, {duel(each.scores, 'ndcg', 'mmf', 'equal weights')}" for n, each in results.items()
]
leaders = [f"{boards.loc[name].index[0]} on {name}" for name in sources]
say(verdict=" ".join(duels), leaders=" and ".join(leaders))
record(**{f"{name}_mmf_ndcg": boards["mean"][name, "mmf"] for name in results})

# %% [markdown]
# `mmf` has the learned weights. {glue:text}`verdict`
#
# The plain rules are there for scale. The highest NDCG belongs to {glue:text}`leaders`.
#
# ## The paper says / we measure
#
# | the paper says | we measure |
# |---|---|
# | Finding the actions that matter is open. | On the simulated log: {glue:text}`signs`. |
# | Doing so can improve recommendations. | By NDCG: {glue:text}`verdict` |
#
# These are associations. They say what an action foretells, and not what would happen if users were
# nudged into it.
#
# **A parameter worth changing:** any action can be the target. Try
# `seqrec run action_effects -p dataset=deskdrop -p target=BOOKMARK`.
