# %% [markdown]
# # Which actions predict the target?
#
# The [multi-action model](multi_action.ipynb) has to be told what each action means: is a skip a
# bad sign, and how much better is a cart than a view? Its authors worked that out by exploring
# their data, and ask, as their second open question, whether it can be discovered automatically.
# This chapter is our own answer: an effect with an interval for each action, each combination and
# each order, and from those the model's weights.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run action_effects`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["deskdrop", "taobao"]
target = None  # by default, the action that sounds most like a goal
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
# ## First, a log whose answer we know
#
# In the **simulated** log, tourists view places and sometimes buy a ticket. We planted three other
# actions. A `cart` makes a purchase likely, a `skip` makes it unlikely, and a `ping` is sprinkled
# at random after views. A good method should find that out unaided.
#
# Plain counting does not. Take each *pair* of a user and a place, and ask how often it ends in a
# purchase.

# %%
demo = seqrec.load("demo")
did = demo.value_counts(["user_id", "item_id", "action"]).unstack(fill_value=0) > 0
all_pairs = demo["user_id"].nunique() * demo["item_id"].nunique()
rates = {action: did.loc[did[action], "buy"].mean() for action in ["cart", "skip", "ping", "view"]}
rates["any pair, touched or not"] = did["buy"].sum() / all_pairs
table(pd.Series(rates, name="share bought").rename_axis("pairs with"), "Plain counting.")

# %% [markdown]
# A ping looks like a fine sign, but only because it comes with a view. We need each action's effect
# with the other actions held equal, and one logistic regression over all pairs gives it:
#
# $$\log \text{odds} = \beta_0 + \sum_j \beta_j \,[a^j > 0].$$
#
# The odds are those of the target. The bracket is 1 if the user did action $j$ on the item and 0 if
# not, and $\beta_j$ is that action's **effect**. An effect of $+1$ multiplies the odds by about
# 2.7, and 0 does nothing. One user's pairs resemble each other, so the 95% intervals treat users as
# the independent units.

# %%
planted = actions.action_effects(demo, "buy")
single = planted[planted["kind"] == "action"].set_index("pattern")

# %% tags=["hide-input"]
AXIS = {"value": "effect", "label": "pattern", "xlabel": "effect (log odds ratio)"}
plots.dots(single, alt="The effect of each action in the simulated log, with intervals.", **AXIS)

# %% tags=["remove-input"]
recovered = phrase(
    "a cart has an effect of {it[cart]:.2f}, a skip {it[skip]:.2f} and a ping {it[ping]:.2f}",
    it=page.estimates(single, "effect"),
)
say(
    """With the others held equal, {recovered}. A view has a large effect because it is set against
    the sea of places that the user never saw.""",
    recovered=recovered,
)
page.record(demo_cart=single["effect"]["cart"], demo_skip=single["effect"]["skip"])

# %% [markdown]
# ## Logs whose answer we do not know
#
# The same regression runs on any log. The table counts the pairs with each action, and the share of
# them that also have the target.

# %%
sources = data.labelled(dataset)
logs = {name: actions.load_actions(source, target) for name, source in sources.items()}
found = {name: actions.action_effects(log, goal) for name, (log, goal) in logs.items()}
effects = pd.concat(found, names=["data", None]).droplevel(1).set_index("pattern", append=True)
effects = effects.rename(columns={"rate": "share with the target"})

COLUMNS = ["pairs", "share with the target", "effect", "low", "high"]
singles = effects[effects["kind"] == "action"]
table(singles[COLUMNS], "Each action's effect, with its 95% interval.", digits={"effect": 2})

# %% tags=["remove-input"]
summaries = {}
for name, (_, goal) in logs.items():
    rising = singles.loc[name].query("low > 0").index
    template = "the odds of {goal:code} rise with {rising:code}"
    if rising.empty:
        template = "no action surely raises the odds of {goal:code}"
    summaries[name] = phrase(template, goal=goal, rising=rising)
say("{summaries:points}", summaries=on_each(summaries))
if negative := list(singles[singles["high"] < 0].index.unique("pattern")):
    say(
        """The effect of {negative:code} is negative. That means "less than the actions beside it
        would suggest". Where two actions travel together, it need not mean a bad sign, and the
        combinations tell which it is.""",
        negative=negative,
    )

# %% [markdown]
# ## Combinations
#
# Effects need not add up. So here each exact set of actions is set against its log's commonest set,
# usually a bare view, which sits at zero. A dot to the right of zero promises more than that. We
# show the sets that at least 30 pairs have.

# %% tags=["hide-input"]
combined = effects[effects["kind"] == "combination"]
common = combined[combined["pairs"] >= 30]
alt = "The effect of each combination of actions against the commonest one, with 95% intervals."
plots.dots(common if len(common) else combined, hue="data", alt=alt, **AXIS)

# %% [markdown]
# ## Order and delay
#
# With times, we can ask what a second action adds while the target is still to come: the pairs that
# reach "a, then b" are set against all that reach "a". In the simulated log, we planted that when a
# user both carts and skips a place, the later action decides.

# %%
both = planted.set_index("pattern").loc[["skip, then cart", "cart, then skip"]]
table(both[["pairs", "effect", "low", "high"]], "Two orders in the simulated log.", digits=2)

# %% tags=["hide-input"]
orders = effects[(effects["kind"] == "order") & (effects["pairs"] >= 30)].head(10)
if orders.empty:
    say(
        "No order can be measured on {sets:name}: that takes times, and 30 pairs with two actions.",
        sets=list(logs),
    )
else:
    display(table(orders[COLUMNS], "The commonest orders.", digits={"effect": 2}))
    display(draw.delays(orders.reset_index()))
    say("""The figure shows how long users take from the first action to the second, and from the
        second to the target. An action that leads to the target within seconds is a fine predictor
        and a useless one, because there is no time to recommend anything in between.
        [The hybrid](hybrid.ipynb) asks what an action still means an hour or a day later.""")

# %% [markdown]
# ## From effects to weights
#
# The model adds up a user's actions on an item, each by its weight:

# %%
listing(paper.evidence)

# %% [markdown]
# `seqrec.MMF` takes the weights from the single effects. The target is worth 1. Another action is
# worth the chance of the target that it adds or takes away, or nothing if its interval holds zero.
# A negative action counts more heavily if its pairs reach the target less often than the average
# touched pair. Here are the weights from the simulated log, at work on four short stories.

# %%
weights = seqrec.MMF("buy", seed=seed).fit(demo).weights_
stories = [("view",), ("view", "ping"), ("view", "cart"), ("view", "skip")]
a = np.array([[story.count(action) for story in stories] for action in weights])
evidence = paper.evidence(a, list(weights.values()))
told = pd.DataFrame({"story": stories, "evidence": evidence})
table(told, "Evidence above zero speaks for a purchase.", digits=2)

# %% [markdown]
# Is that better than not thinking at all? We compare it with giving every action the weight 1, on
# [hidden targets](multi_action.ipynb#a-fair-test), and learn the weights from the training part
# alone. The score is **NDCG**, which is 1 if the hidden items head the list, less if they come
# lower down, and 0 if the list has none.

# %%
EQUAL = "mmf with equal weights"
RULES = {rule: rule for rule in ["popular", "trending", "own", "conversion"]}
test = {"k": k, "cuts": cuts, "seed": seed, "repeats": "no"}
scores = {}
for name, source in ({"demo": "demo"} | sources).items():
    log, goal = logs.get(name, (demo, "buy"))
    equal = dict.fromkeys(log["action"].unique(), 1)
    models = {"mmf": seqrec.MMF(goal, seed=seed), EQUAL: seqrec.MMF(goal, weights=equal, seed=seed)}
    study = seqrec.run_study(source, models | RULES, target=goal, **test, optional=True)
    scores[name] = by_model(study)

# %% tags=["hide-input"]
boards = pd.concat({name: seqrec.compare(scores[name], "ndcg") for name in scores}, names=["data"])
alt = "NDCG with learned weights, with equal weights and for the plain rules, on each log."
plots.dots(boards, panel="data", xlabel=f"NDCG at {k}", alt=alt)

# %% tags=["remove-input"]
against_equal, against_rules = {}, {}
for name, each in scores.items():
    duel = versus(each, "mmf", EQUAL, "ndcg")
    against_equal[name] = phrase(
        "learning the weights {it.verb} equal ones ({it.evidence})", it=duel
    )
    rule = strongest(each, "ndcg", without=["mmf", EQUAL])
    against_rules[name] = versus(each, "mmf", rule, "ndcg")
    page.record(**{f"{name}_mmf_ndcg": duel.score})
say(
    """{equal}

    For scale, here is the model beside the strongest plain rule. {rules}""",
    equal=on_each(against_equal),
    rules=on_each(against_rules),
)

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
page.findings(
    {
        "How to find the actions that matter is an open question.": on_each({"demo": recovered}),
        "Finding them can improve recommendations (here, NDCG).": on_each(against_equal),
    }
)

# %% [markdown]
# These are associations. They say what an action foretells, and not what would happen if users were
# nudged into it.
#
# **A parameter worth changing:** any action can be the target. Try
# `seqrec run action_effects -p dataset=deskdrop -p target=BOOKMARK`.
#
# ## Exercises
#
# **1.** Delete the views from the simulated log, as if the shop had never recorded them. What
# becomes of the ping's effect, and why?

# %% tags=["hide-cell"]
# Solution
blind = actions.action_effects(demo[demo["action"] != "view"], "buy")
blind = blind[blind["kind"] == "action"].set_index("pattern")
say(
    """It moves from {before:+.2f} to {after:+.2f}. A ping now stands in for the view that came with
    it: the regression can hold equal only what the log records.""",
    before=single["effect"]["ping"],
    after=blind["effect"]["ping"],
)
