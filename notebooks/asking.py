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

# %% tags=["parameters"]
dataset = ["deskdrop", "taobao"]
target = None  # by default, the action that sounds most like a goal
rounds = 8  # screens of five questions
k = 10  # the length of a list
seed = 0

# %% tags=["hide-input"]
import pandas as pd

import seqrec
from seqrec import actions, data, plots
from seqrec.book.page import record, say, table
from seqrec.book.report import duel

# %% [markdown]
# ## An interview
#
# In the **simulated** log, tourists favour certain districts, and a place's name starts with its
# district. Here is the first screen for someone of whom we know nothing.

# %%
names = data.item_names("demo")
model = seqrec.MMF("buy", seed=seed).fit(seqrec.load("demo"))
opening = actions.ask(model, [], n=5)
table(opening.assign(place=opening["item_id"].map(names))[["place", "chance", "gain"]], digits=2)

# %% [markdown]
# `chance` is how likely the user is to react, and `gain` how much we expect to learn. Say that they
# cart the last of these places and pass over the rest.

# %%
*ignored, liked = opening["item_id"]
second = actions.ask(model, [(liked, "view"), (liked, "cart")], n=5, asked=ignored)
table(second.assign(place=second["item_id"].map(names))[["place", "chance", "gain"]], digits=2)

# %% tags=["remove-cell"]
say(liked=names[liked], questions=5 * rounds)

# %% [markdown]
# The second screen leans towards the district of {glue:text}`liked`, where a reaction has become
# likelier.
#
# ## How the questions are chosen
#
# [The factor model](multi_action.ipynb) finds a user's vector by least squares. That solution is
# also the peak of a normal distribution, the *posterior*, whose covariance
#
# $$S = \Big(\lambda I + \sum_i c_i \, y_i y_i^\top\Big)^{-1}$$
#
# says in which directions the user's taste is still unknown. As there, $y_i$ is an item's vector,
# $c_i$ the confidence and $\lambda$ the weight that keeps vectors small. A reaction to item $i$
# raises its confidence by about $\alpha$, and so shrinks $S$ along $y_i$. We weigh that information
# by the chance $q_i$ of getting a reaction at all:
#
# $$\text{gain}_i = q_i \cdot \tfrac12 \log\left(1 + \alpha \, y_i^\top S \, y_i\right).$$
#
# The chance starts from the item's popularity and moves with the answers so far. After each pick we
# shrink $S$ by what we expect it to teach, so the next one tends to ask about something else.
#
# ## A replay on real logs
#
# We cannot interview a log, but we can replay it. Some users are taken out before the model is
# fitted, and half of each one's target items are hidden. They then arrive as newcomers. Asked about
# an item, they answer with whatever else the log holds of them on it, which is mostly nothing.
# After each screen we recommend from the answers alone, and look for the hidden items.
#
# We compare three ways to choose the questions: `posterior` is the method above, `popular` asks
# about the items that interest the most users, and `random` about any.

# %%
replays = {
    name: actions.replay_questions(*actions.load_actions(source, target), rounds, k=k, seed=seed)
    for name, source in data.labelled(dataset).items()
}

# %% tags=["hide-input"]
steps = pd.concat(replays, names=["data"]).groupby(["data", "strategy", "questions"], sort=False)
means = steps[["ndcg", "answers"]].apply(seqrec.summarize)
AXES = {"x": "questions", "hue": "strategy", "panel": "data", "xlabel": "questions asked"}
alt = "NDCG against the number of questions, for posterior, popular and random choices."
plots.curves(means.xs("ndcg", level="metric"), ylabel=f"NDCG at {k}", alt=alt, **AXES)

# %% tags=["remove-cell"]
verdicts = {"popular": [], "random": []}
for name, replay in replays.items():
    final = replay.xs(replay.index.unique("questions").max(), level="questions")
    scores = {strategy: final.loc[strategy] for strategy in final.index.unique("strategy")}
    record(**{f"{name}_ndcg": scores["posterior"]["ndcg"].mean()})
    for rival, said in verdicts.items():
        said.append(f"On {name}, {duel(scores, 'ndcg', 'posterior', rival)}")
say(**{rival: " ".join(said) for rival, said in verdicts.items()})

# %% [markdown]
# All curves start from the same popular list. The bands are 95% intervals over users; the verdicts
# use the narrower paired ones. After {glue:text}`questions` questions: {glue:text}`popular`
#
# The next figure counts the questions that drew any reaction.

# %% tags=["hide-input"]
alt = "The mean number of answered questions against the number asked, for each strategy."
plots.curves(means.xs("answers", level="metric"), ylabel="questions answered", alt=alt, **AXES)

# %% [markdown]
# In a large catalogue, nearly every question goes unanswered. Yet more answers need not mean better
# lists: on Taobao, popular questions draw far more of them than random ones, and end with about the
# same NDCG.
#
# ## What a replay cannot show
#
# - **Silence is not dislike.** A real person can judge an item that they had never seen. The log
#   cannot, so the replay favours items that were shown a lot, and is harsh on random questions.
# - **Asking changes people.** They discover things, get bored or leave. Replayed users never do.
# - **Time is ignored.** Answers and hidden items come from a user's whole history. On a news site,
#   an answer also reveals *when* the user was active, which a live interview already knows.
#
# ## The paper says / we measure
#
# | the paper says | we measure (NDCG, in a replay) |
# |---|---|
# | Tailored recommendations can gather the most informative feedback. | {glue:text}`random` |
# | It names no method or baseline. | {glue:text}`popular` |
#
# **A parameter worth changing:** `seqrec run asking -p rounds=20` shows whether the strategies move
# further apart in a longer interview.
