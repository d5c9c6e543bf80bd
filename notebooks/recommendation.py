# %% [markdown]
# # Recommending a list of trails
#
# Every trail now has [a vector](training.ipynb), whether or not anyone has walked it. How do we
# get from there to ten walks for a particular person, and do they resemble what that person went
# on to do? This is the paper's Algorithm 2. We follow it by hand for one tourist, and then run it
# for everyone.

# %% tags=["parameters"]
dataset = "rome"
min_length = 2
k = 10
neighbours = 10
seed = 0

# %%
import numpy as np
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import record, say, table
from seqrec.plots import trails

# %% [markdown]
# ## What is known and what is hidden
#
# The vectors are learned from the earlier half of all trails. A person's **history** is their own
# trails in that half, if any, and their first trail in the later half. What they walk after it is
# the **truth**, which we hide. The paper calls this configuration II; the chapter on [cold
# start](cold_start.ipynb) draws all five.

# %%
sequences = seqrec.sessionize(seqrec.load(dataset), min_length=min_length)
task = seqrec.split(sequences).task("II")
model = seqrec.FastTextSeq(seed=seed).fit(task.corpus)

# %% tags=["hide-input"]
names = data.item_names(dataset)


def readable(rows, *columns):
    spelled = [trails.named(trail, names) for trail in rows["sequence"]]
    return table(rows[list(columns)].assign(trail=spelled), digits=3, index=False)


def of(user, rows):
    return rows[rows["user_id"] == user]


# %% [markdown]
# We pick two people whose trails are easy to draw, without looking at how well they are served.
# Here is the first one's history.

# %% tags=["hide-input"]
both = pd.concat([task.history, task.truth])
first, *others = trails.legible_users(both, count=2, trails=2)
history = of(first, task.history)
readable(history)

# %% [markdown]
# ## Algorithm 2 by hand
#
# The method is content-based filtering: recommend what is most like what the person already has.
# It takes three steps. Average the vectors of the history into one **query**; take its cosine with
# every trail of the corpus; keep the best, leaving out the person's own.

# %%
query = model.vectors(history["sequence"].tolist()).mean(axis=0)
candidates = pd.DataFrame({"sequence": model.vocabulary})
candidates["cosine"] = model.vectors(model.vocabulary) @ query / (np.linalg.norm(query) or 1)
fresh = candidates[~candidates["sequence"].isin(set(history["sequence"]))]
readable(fresh.nlargest(3, "cosine"), "cosine")

# %% [markdown]
# In symbols, with $H$ for the history and $\hat v$ for a vector scaled to length 1, the list is
# the $k$ candidates $s \notin H$ with the highest
#
# $$\operatorname{score}(s) = \cos\Big(v_s,\ \frac{1}{|H|} \sum_{h \in H} \hat v_h\Big).$$
#
# The paper does not say how several sequences become one query, nor whether a person's own may be
# recommended; the mean and the exclusion are our reading. `recommend` does the same for all users
# at once, and agrees with the three rows above.

# %%
recs = model.recommend(task.history, k=k)
readable(of(first, recs).head(5), "rank", "score")

# %% [markdown]
# The model was given a history, not a user id. So it serves someone who was not in the corpus
# without being fitted again.
#
# ## On the map
#
# Now we uncover the truth, and draw it beside the first two recommendations.


# %% tags=["hide-input"]
def draw(user):
    past, future = (of(user, rows)["sequence"] for rows in (task.history, task.truth))
    walked = {"last known trail": past.iloc[-1], "true next trail": future.iloc[0]}
    offered = {f"rank {row.rank}": row.sequence for row in of(user, recs).head(2).itertuples()}
    alt = "Two maps: a person's last known and true next trail, and two recommended trails."
    return trails.on_map({"Walked": walked, "Recommended": offered}, dataset, alt)


# %%
draw(first)

# %% [markdown]
# And the second person.

# %%
draw(others[0] if others else first)

# %% [markdown]
# Compare the recommendations with each of the two walked trails. The method looks for more of the
# *known* one, and it is right only when the next walk resembles the earlier ones. Two people prove
# nothing, so we count this for everyone: what share of the places in a recommended trail has the
# person already visited, and what is that share for their true next trails?

# %% tags=["hide-input"]
visited = task.history.explode("sequence").groupby("user_id")["sequence"].agg(set)


def familiar(rows):
    steps = rows.explode("sequence")
    pairs = zip(steps["user_id"], steps["sequence"], strict=True)
    return steps.assign(known=[item in visited[user] for user, item in pairs])


again = {"recommended": familiar(recs), "true": familiar(task.truth)}
again = pd.DataFrame({name: r.groupby("user_id")["known"].mean() for name, r in again.items()})
table(seqrec.summarize(again).rename_axis("places already visited"), digits=3)

# %% tags=["remove-cell"]
say(**{f"again_{name}": f"{share:.0%}" for name, share in again.mean().items()})
say(dataset=data.label(dataset), users=len(again), k=k, neighbours=neighbours)

# %% [markdown]
# Over the {glue:text}`users` test users of {glue:text}`dataset`, {glue:text}`again_recommended` of
# the recommended places are ones they have seen, against {glue:text}`again_true` of the places
# where they really go next. `low` and `high` bound a 95% interval for the mean.
#
# ## A second reading: neighbours
#
# The paper also sets a "number of neighbors" to 10, which Algorithm 2 never uses, and mentions
# collaborative filtering in passing. Here is one way to read that: give each person in the corpus
# the mean of their trails' vectors, find the {glue:text}`neighbours` people nearest to the query,
# and let them propose *their* trails. Those can lead to places that the history does not contain.

# %%
social = seqrec.FastTextSeq(neighbours=neighbours, seed=seed).fit(task.corpus)
readable(of(first, social.recommend(history, k=k)).head(5), "rank", "score")

# %% [markdown]
# Here a score is a sum of votes, each weighted by how near the voter is.
#
# ## How good are the lists?
#
# We score with ROUGE-L F, which the [next chapter](rouge.ipynb) explains: 1 when a recommended
# trail is the true one, 0 when they share no place. There are two ways to *match* a list with the
# truth. Under `mean` every trail in the list counts; under `best` only the closest does, as if the
# tourist chose from the list. Beside the two readings stand three rules that learn nothing: the
# most popular trails, the person's own trails again (`repeat`, which fills up with popular ones),
# and random ones.

# %%
models = {
    "fasttext": model,
    "fasttext, neighbours": social,
    "popular": seqrec.Popular(),
    "repeat": seqrec.Repeat(),
    "random": seqrec.Random(seed=seed),
}
scores = seqrec.run_study(sequences, models, matches=["mean", "best"], k=k)
boards = {
    match: seqrec.compare(seqrec.study.by_model(scores, match=match), against="fasttext")
    for match in ("mean", "best")
}
board = pd.concat(boards, names=["match"])

# %% tags=["hide-input"]
plots.dots(
    board,
    panel="match",
    xlabel="ROUGE-L F",
    alt="ROUGE-L F of FastText, its neighbour variant and three baselines, with 95% intervals.",
)

# %% tags=["hide-input"]
shown = board[["mean", "difference", "difference_low", "difference_high"]]
table(shown.rename(columns={"mean": "ROUGE-L F"}))

# %% tags=["remove-cell"]
for (match, name), row in board.iterrows():
    key = f"{name.split()[-1]}_{match}"
    ahead, behind = row["difference_high"] < 0, row["difference_low"] > 0
    say(
        **{
            key: row["mean"],
            f"{key}_verdict": "beats" if ahead else "loses to" if behind else "ties with",
        }
    )
    record(**{key: row["mean"]})

# %% [markdown]
# `difference` is a model's score less FastText's, on the same people. The last two columns bound
# its 95% interval, and one that holds zero is a tie. Under `mean`, FastText
# {glue:text}`random_mean_verdict` random trails and {glue:text}`popular_mean_verdict` the popular
# ones. Under `best` it {glue:text}`popular_best_verdict` the popular trails and
# {glue:text}`random_best_verdict` the random ones. That match rewards variety: a list of
# near-copies of one trail is a single guess made {glue:text}`k` times.
#
# ## The paper says, we measure
#
# ```{list-table}
# :header-rows: 1
#
# * - the paper says
#   - we measure
# * - A list of multi-item sequences can be recommended from the vectors.
#   - It can. ROUGE-L F is {glue:text}`fasttext_mean`, against {glue:text}`random_mean` for random
#     trails.
# * - Baselines are future work.
#   - The popular trails score {glue:text}`popular_mean` under `mean`. Under `best` they score
#     {glue:text}`popular_best`, and FastText {glue:text}`fasttext_best`.
# * - Ten neighbours are used.
#   - The paper does not say how. Our reading scores {glue:text}`neighbours_mean` under `mean` and
#     {glue:text}`neighbours_best` under `best`.
# ```
#
# **A parameter worth changing.** With `seqrec run recommendation -p k=1` the two matches agree.
# Raise `k`, and `best` can only grow.
#
# ## Exercises
#
# **1.** Make the query from each person's latest trail alone. Does forgetting the rest hurt?

# %% tags=["hide-cell"]
latest = model.recommend(task.history.groupby("user_id").tail(1), k=k)
lists = {"whole history": recs, "latest trail": latest}
scored = {name: seqrec.evaluate(each, task.truth, k=k) for name, each in lists.items()}
table(seqrec.compare(scored, against="whole history"))

# %% [markdown]
# **2.** Fill the second half of each list with popular trails. Under `best`, does the mixed list
# beat both of its sources?

# %% tags=["hide-cell"]
popular = seqrec.Popular().fit(task.corpus).recommend(task.history, k=k)
mixed = pd.concat([recs[recs["rank"] <= k // 2], popular]).drop_duplicates(["user_id", "sequence"])
lists = {"fasttext": recs, "popular": popular, "mixed": mixed.drop(columns="rank")}
scored = {name: seqrec.evaluate(each, task.truth, "best", k=k) for name, each in lists.items()}
table(seqrec.compare(scored, against="mixed"))
