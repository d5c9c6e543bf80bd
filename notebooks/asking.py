# %% [markdown]
# # What should we ask the user next?
#
# A recommender also chooses what it gets to learn, because people react to what it shows. The
# multi-action paper's third open question is how to draw out the actions that reveal the most.
# Suppose that a newcomer will look at a few screens of five items each. Which should they be?
#
# Obscure items waste the question, since few people have anything to say about them. Five
# bestsellers of one kind ask the same question five times. This chapter is our own attempt at
# something better.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run asking`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["deskdrop", "taobao"]
target = None  # by default, the action that sounds most like a goal
rounds = 8  # screens of five questions
k = 10  # the length of a list
seed = 0

# %%
import numpy as np
import pandas as pd

import seqrec
from seqrec import actions, data, plots
from seqrec.book import page
from seqrec.book.page import listing, on_each, phrase, say, table, versus
from seqrec.papers import gurbanov_ricci as paper

# %% [markdown]
# ## An interview
#
# In the **simulated** log, tourists favour certain districts, and a place's name starts with its
# district. Here is the first screen for someone of whom we know nothing. The *chance* is how likely
# they are to react to a place, and the *gain* how much we expect to learn from showing it.

# %%
names = data.item_names("demo")
model = seqrec.MMF("buy", seed=seed).fit(seqrec.load("demo"))


def screen(questions, caption):
    named = questions.assign(place=questions["item_id"].map(names))
    return table(named[["place", "chance", "gain"]], caption, digits=2)


opening = actions.ask(model, [], n=5)
screen(opening, "The first screen.")

# %% [markdown]
# Say that they put the last of these places in their cart, and pass over the rest.

# %%
*ignored, liked = opening["item_id"]
second = actions.ask(model, [(liked, "view"), (liked, "cart")], n=5, asked=ignored)
screen(second, f"The second screen, after a cart with {names[liked]} in it.")

# %% tags=["remove-input"]
district = names[liked].split()[0]
say(
    "The {district} district had {before} on the first screen, and has {after} on the second.",
    district=district,
    before=page.count(names[opening["item_id"]].str.startswith(district).sum(), "place"),
    after=names[second["item_id"]].str.startswith(district).sum(),
)

# %% [markdown]
# ## How the questions are chosen
#
# [The multi-action model](multi_action.ipynb#filling-in-the-blanks) describes each item by a short
# vector $y_i$, and finds a user's vector from their answers by least squares:

# %%
listing(paper.als_step)

# %% [markdown]
# Take a catalogue with two tastes, art and food, and a newcomer who likes the gallery. That answer
# has the indicator $p = 1$ and the confidence $c = 1 + \alpha$. Every other item has $p = 0$ and
# $c = 1$.

# %%
catalogue = pd.DataFrame(
    {"art": [1.0, 0.9, 0.0], "food": [0.0, 0.1, 1.0]}, ["gallery", "museum", "market"]
)
y, alpha = catalogue.to_numpy(), 40
p, c = np.array([1, 0, 0]), np.array([1 + alpha, 1, 1])
taste = paper.als_step([p], [c], y, regularization=1)
table(pd.DataFrame(taste, ["newcomer"], catalogue.columns), "The newcomer's vector.", digits=2)

# %% [markdown]
# The taste for food is near zero. Is that dislike, or have we just not asked? The matrix that
# `als_step` solves with can tell. Its inverse,
#
# $$S = \Big(\lambda I + \sum_i c_i \, y_i y_i^\top\Big)^{-1},$$
#
# is large in the directions where the user's taste is still unknown. (Read as Bayesian regression,
# $S$ is the covariance of the posterior.) A reaction to item $i$ raises its confidence by about
# $\alpha$, and so shrinks $S$ along $y_i$. The information in that is
#
# $$\tfrac12 \log\left(1 + \alpha \, y_i^\top S \, y_i\right).$$

# %%
S = np.linalg.inv(np.eye(2) + y.T * c @ y)
information = [np.log1p(alpha * y_i @ S @ y_i) / 2 for y_i in y]
table(catalogue.assign(information=information), "What a reaction would teach.", digits=2)

# %% [markdown]
# The museum is much like the gallery, so it would teach little. The market is the question to ask.
#
# `actions.ask` does this for a whole catalogue. An item's gain is its information times the chance
# of getting a reaction at all, which starts from the item's popularity and moves with the answers
# so far. After each pick it shrinks $S$ by what it expects to learn, so that the next pick tends to
# ask about something else.
#
# ## A replay on logs
#
# We cannot interview a log, but we can replay it. Some users are taken out before the model is
# fitted, and half of each one's target items are hidden. They then arrive as newcomers. Asked about
# an item, they answer with whatever else the log holds of them on it, which is mostly nothing.
# After each screen we recommend from the answers alone. The score is **NDCG**, which is 1 if the
# hidden items head the list, less if they come lower down, and 0 if the list has none.
#
# The *tailored* interview is the method above. The *popular* one asks about the items that interest
# the most users, and the *random* one about any.

# %%
replays = {}
for name, source in data.labelled(dataset).items():
    log, goal = actions.load_actions(source, target)
    replays[name] = actions.replay_questions(log, goal, rounds, k=k, seed=seed)

TAILORED, POPULAR, RANDOM = (f"the {how} interview" for how in ("tailored", "popular", "random"))
INTERVIEWS = {"posterior": TAILORED, "popular": POPULAR, "random": RANDOM}
replay = pd.concat(replays, names=["data"]).rename(INTERVIEWS, level="strategy")
steps = replay.groupby(["data", "strategy", "questions"], sort=False)
means = steps[["ndcg", "answers"]].apply(seqrec.summarize)

# %% tags=["hide-input"]
AXES = {"x": "questions", "hue": "strategy", "panel": "data", "xlabel": "questions asked"}
alt = "NDCG against the number of questions, for the tailored, popular and random interviews."
plots.curves(means.xs("ndcg", level="metric"), ylabel=f"NDCG at {k}", alt=alt, **AXES)

# %% [markdown]
# With no answers yet, every interview gives the same popular list. The bands are 95% intervals over
# users. The verdicts compare the interviews at their end on the same users, which is more exact.

# %%
final = {}
for name, steps in replays.items():
    last = steps.xs(steps.index.unique("questions").max(), level="questions")
    final[name] = {interview: last.loc[strategy] for strategy, interview in INTERVIEWS.items()}

# %% tags=["remove-input"]
against_random, against_popular = (
    on_each({name: versus(scores, TAILORED, rival, "ndcg") for name, scores in final.items()})
    for rival in (RANDOM, POPULAR)
)
say("{popular}\n\n{random}", popular=against_popular, random=against_random)
page.record(**{f"{name}_ndcg": scores[TAILORED]["ndcg"].mean() for name, scores in final.items()})

# %% [markdown]
# The next figure counts the questions that drew any reaction.

# %% tags=["hide-input"]
alt = "The mean number of answered questions against the number asked, for each interview."
plots.curves(means.xs("answers", level="metric"), ylabel="questions answered", alt=alt, **AXES)

# %% tags=["remove-input"]
answered = {
    name: phrase(
        "a user answers {popular:.1f} popular questions and {random:.1f} random ones, and {duel}",
        popular=scores[POPULAR]["answers"].mean(),
        random=scores[RANDOM]["answers"].mean(),
        duel=versus(scores, POPULAR, RANDOM, "ndcg"),
    )
    for name, scores in final.items()
}
say("Do more answers make better lists? {answered}", answered=on_each(answered))

# %% [markdown]
# ## What a replay cannot show
#
# - **Silence is not dislike.** A real person can judge an item that they had never seen. The log
#   cannot, so the replay favours items that were shown a lot, and is harsh on random questions.
# - **Asking changes people.** They discover things, get bored or leave. Replayed users never do.
# - **Time is ignored.** Answers and hidden items come from a user's whole history. On a news site,
#   an answer also reveals *when* the user was active, which a live interview already knows.
#
# ## The paper says / we measure

# %% tags=["remove-input"]
page.findings(
    {
        "Tailored recommendations can gather the most informative feedback.": against_random,
        "It names no method, and no rival.": against_popular,
    },
    ("the paper says", "we measure (NDCG, in a replay)"),
)

# %% [markdown]
# **A parameter worth changing:** `seqrec run asking -p rounds=20` shows whether the interviews move
# further apart when they are longer.
#
# ## Exercises
#
# **1.** Is a single screen worth the user's time? Compare the tailored interview after five
# questions with asking nothing.

# %% tags=["hide-cell"]
# Solution
duels = {}
for name, steps in replays.items():
    tailored = steps.loc["posterior"]
    scores = {"one screen": tailored.loc[5], "asking nothing": tailored.loc[0]}
    duels[name] = versus(scores, "one screen", "asking nothing", "ndcg")
say("{duels:points}", duels=on_each(duels))
