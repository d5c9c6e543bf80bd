# %% [markdown]
# # The hybrid: order and delay
#
# To the [multi-action model](multi_action.ipynb), a bookmark from this morning and one from last
# spring are the same. The paper outlines a hybrid of two halves. *Sequence mining* reads the order
# of a user's actions on an item, and the delays between them. *Collaborative filtering*, here
# matrix factorization, draws on other users and items. Which half does the work?
#
# The paper gives no algorithm, so this version is ours: mining estimates the chance of the target
# action, that chance joins the evidence, and factorization then predicts. It needs a log with
# times.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run hybrid`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = "deskdrop"
target = None  # by default, the action that sounds most like a goal
half_life = "7D"  # how fast an action's effect on other items fades
cuts = 16  # the most dates at which the log is cut
k = 10  # the length of a list
seed = 0

# %%
from dataclasses import replace

import pandas as pd

import seqrec
from seqrec import actions, data, plots
from seqrec.book import page
from seqrec.book.page import listing, phrase, say, strongest, table, versus
from seqrec.papers import gurbanov_ricci as paper
from seqrec.plots import actions as draw
from seqrec.study import by_model

# %% [markdown]
# ## What counting forgets
#
# All that the multi-action model knows of a log comes through this function.

# %%
listing(paper.counts)

# %% [markdown]
# Ann skips a place, thinks again and puts it in her cart. Bob does the same two things the other
# way round.

# %%
steps = [("Ann", "skip"), ("Ann", "cart"), ("Bob", "cart"), ("Bob", "skip")]
two = pd.DataFrame(steps, columns=["user_id", "action"]).assign(item_id="Tower")
kinds, users = ["buy", "cart", "skip"], ["Ann", "Bob"]
a = paper.counts(two, kinds, users, ["Tower"])
table(pd.DataFrame(a[:, :, 0].T, users, kinds), "The counts cannot tell Ann from Bob.", digits=0)

# %% [markdown]
# ## Mining: what usually comes next?
#
# Mining keeps the order. A *pattern* is a user's last action on an item, the one before it if there
# was one, and how quickly one followed the other. For each pattern, we count how often the target
# came in the end. In the **simulated** log, where the later action decides, Ann and Bob part ways.

# %%
miner = seqrec.Hybrid("buy", factorize=False).fit(seqrec.load("demo"))
mined = miner.patterns().rename(columns={"0": "chance of a purchase"})
both = mined.index.str.contains("cart") & mined.index.str.contains("skip")
table(mined.loc[both, ["cases", "chance of a purchase"]], "Orders in the simulated log.")

# %% [markdown]
# Mining also keeps the delay. It counts again among the cases in which an hour, or a day, went by
# without any further action. A rare pattern borrows from all those that end in the same action, so
# that a few lucky cases cannot make it look certain.

# %%
log, goal = actions.load_actions(dataset, target)
hybrid = seqrec.Hybrid(goal, half_life=half_life, seed=seed).fit(log)
patterns = hybrid.patterns()

WAITS = {"0": "at once", "1 h": "after an hour", "1 day": "after a day"}
name = data.label(dataset)
table(
    patterns.head(8)[["cases", *WAITS]].rename(columns=WAITS),
    f"The chance that {goal} still comes, for the commonest patterns in {page.words(name)}.",
)

# %% tags=["remove-input"]
say(
    """The commonest pattern is {it.name:code}. At that moment, the chance of the target is
    {at_once:.1%}. After a silent day it is {later:.1%}. The figure follows the three commonest
    patterns through time, with those of the fifteen commonest that promise the least and the most
    after a day. Its scale is logarithmic.""",
    it=patterns.iloc[0],
    at_once=patterns["0"].iloc[0],
    later=patterns["1 day"].iloc[0],
)

# %% tags=["hide-input"]
lasting = patterns.head(15)["1 day"]
chosen = {*patterns.index[:3], lasting.idxmin(), lasting.idxmax()}
draw.decay(patterns[patterns.index.isin(chosen)])

# %% [markdown]
# ## Past the paper's limit: other items
#
# The paper names one limitation of its hybrid: an action on one item says nothing about the same
# user's other items. We add that, with **links**. From everyone's histories we learn which items
# people take up soon after which. Each of a user's actions then raises the chance of the items that
# tend to follow, by its [weight](action_effects.ipynb), and half as much with every `half_life`
# that passes.
#
# The simulated log shows whether this works, because its places lie on routes. A newcomer puts one
# place in the cart, and we ask the mining alone for places that they have not touched.

# %%
names, next_stop = data.item_names("demo"), data.planted().items["next"]
carted = next_stop.index[0]
onward = miner.recommend([(carted, "view"), (carted, "cart")], k=3, untouched=True)
onward = onward.assign(place=onward["item_id"].map(names), chance=onward["score"])
table(onward[["rank", "place", "chance"]], f"After a cart with {names[carted]} in it.")

# %% tags=["remove-input"]
is_found = onward["item_id"].iloc[0] == next_stop[carted]
say(
    "The next stop that we planted is {place}, which the links {outcome} first.",
    place=names[next_stop[carted]],
    outcome="put" if is_found else "fail to put",
)

# %% [markdown]
# ## Which half does the work?
#
# In the hybrid, each mined chance is added to the evidence $e$ of the multi-action model, and so
# moves both its indicator and its confidence. To see what a half is worth, we take it away. Without
# the factors, items are ranked by their mined chances. Without the mining, the multi-action model
# is left. We do this without our links, as in the paper, and with them.
#
# The test is [the one that cuts the log in time](multi_action.ipynb#a-fair-test), and the hit rate
# is the share of lists that hold one of the user's targets of the following week.

# %%
models = {
    "mmf": seqrec.MMF(goal, seed=seed),
    "mining without links": replace(hybrid, across_items=False, factorize=False),
    "hybrid without links": replace(hybrid, across_items=False),
    "mining with links": replace(hybrid, factorize=False),
    "hybrid with links": hybrid,
}
rules = {rule: rule for rule in ["popular", "trending", "own", "conversion"]}
test = {"k": k, "cuts": cuts, "seed": seed, "repeats": "no"}
scores = by_model(seqrec.run_study(log, models | rules, target=goal, **test))

# %% tags=["hide-input"]
alt = "The hit rate of mining alone, factorization alone, both, and the plain rules."
plots.dots(seqrec.compare(scores, "hr"), xlabel=f"hit rate at {k}", alt=alt)

# %% [markdown]
# What a half adds is the hit rate of the hybrid, less that of the other half alone. The gain is
# *sure* if its whole 95% interval lies above zero.

# %%
duels, gains = {}, {}
for links in "without links", "with links":
    mining = versus(scores, f"hybrid {links}", "mmf", "hr")
    factors = versus(scores, f"hybrid {links}", f"mining {links}", "hr")
    duels[links] = mining, factors
    gains[links] = {"mining adds": mining.difference, "the factors add": factors.difference}
table(pd.DataFrame(gains).T, "What each half adds, with its 95% interval.")

# %% tags=["remove-input"]
ANSWERS = {
    (True, True): "the work is shared: each half adds a sure gain to the other",
    (True, False): "mining does the work: the factors add no sure gain to it",
    (False, True): "the factors do the work: mining adds no sure gain to them",
    (False, False): "either half would do: neither adds a sure gain to the other",
}
answers = {links: ANSWERS[mining.wins, factors.wins] for links, (mining, factors) in duels.items()}
template = "On {data:name}, without links, **{plain}**. With our links, **{linked}**."
if len(set(answers.values())) == 1:
    template = "On {data:name}, with our links or without, **{plain}**."
which_half = phrase(
    template, data=name, plain=answers["without links"], linked=answers["with links"]
)
links_help = versus(scores, "hybrid with links", "hybrid without links", "hr")
rule = strongest(scores, "hr", without=models)
against_rule = versus(scores, "hybrid with links", rule, "hr")
say(
    """{which_half} The test has {users}, so a small gain would go unseen.

    Do the links themselves help? {links_help!c}. Beside the strongest plain rule,
    {against_rule}.""",
    which_half=which_half,
    users=page.count(links_help.users, "user"),
    links_help=links_help,
    against_rule=against_rule,
)
page.record(hybrid_hr=links_help.score, mining_hr=scores["mining with links"]["hr"].mean())

# %% [markdown]
# The halves have different jobs. Mining without links can only remind users of items that they have
# seen: its hits on unseen items come from the popular items that fill up a short list. Links and
# factors are the two ways to reach further.

# %%
shown = ["hr", "hr_seen", "hr_unseen"]
hits = pd.DataFrame({model: scores[model][shown].mean() for model in [*models, rule]})
table(hits.T.rename_axis("model"), "Where each model finds its hits.")

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
page.findings(
    {
        "The two halves can be combined.": which_half,
        "Its hybrid carries no action over to other items.": links_help,
        "It reports no comparison with plain rules.": against_rule,
    },
    ("the paper says", "we measure (hit rate)"),
)

# %% [markdown]
# The hybrid knows how old a user's actions are, but not what everyone is reading this week.
# [The learned ranker](learned.ipynb) uses both.
#
# **A parameter worth changing:** `seqrec run hybrid -p half_life=1D` makes a user's older actions
# fade faster.
#
# ## Exercises
#
# **1.** Is mining better than factorization at reminding, and worse at discovering? Compare the two
# halves, without links, on the seen items and on the unseen ones.

# %% tags=["hide-cell"]
# Solution
seen, unseen = (
    versus(scores, "mining without links", "mmf", metric) for metric in ("hr_seen", "hr_unseen")
)
say("On seen items, {seen}. On unseen ones, {unseen}.", seen=seen, unseen=unseen)
