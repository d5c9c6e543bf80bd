# %% [markdown]
# # Recommending a list of trails
#
# Every trail now has [a vector](training.ipynb), whether or not anyone has walked it. How do we
# get from there to a list of walks for one person, and do they resemble what that person went on to
# do? This is the paper's Algorithm 2. We run it for an invented tourist, then look at one person of
# the log, and then score it for everyone.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run recommendation`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = "rome"
min_length = 2  # shorter trails are left out
k = 10  # the length of a list
neighbours = 10  # for the second reading of the paper
seed = 0

# %%
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import count, findings, listing, phrase, record, say, standings, table, versus
from seqrec.papers import ozsoy
from seqrec.plots import trails
from seqrec.study import by_model

# %% [markdown]
# ## Algorithm 2
#
# The method is content-based filtering: recommend what is most like what the person already has.
#
# 1. Average the vectors of the person's past trails, their **history**, into one **query**.
# 2. Take the query's cosine with every trail that the model was trained on.
# 3. Keep the best $k$, leaving out the person's own.

# %%
listing(ozsoy.algorithm_2_recommend)

# %% [markdown]
# In symbols, with $H$ for the history and $\hat v$ for a vector scaled to length 1, the list is
# the $k$ trails $s \notin H$ with the highest
#
# $$\cos\Big(v_s,\ \frac{1}{|H|} \sum_{h \in H} \hat v_h\Big).$$
#
# The paper does not say how several sequences become one query, nor whether a person's own may be
# recommended. The mean and the exclusion are what gensim does, and our reading.
#
# We train on three invented tourists, and serve a fourth. The function is given Dan's history, not
# his name, so he need not have been in the training data.

# %%
tourists = {
    "Ann": [("Colosseum", "Forum", "Capitol"), ("Vatican", "Castle")],
    "Bob": [("Colosseum", "Forum"), ("Trevi", "Pantheon", "Navona")],
    "Cat": [("Pantheon", "Navona"), ("Vatican", "Castle", "Navona")],
}
embedding = ozsoy.algorithm_1_learn_vectors(tourists, bucket=10_000)
lists = ozsoy.algorithm_2_recommend(embedding, {"Dan": [("Trevi", "Pantheon")]}, k=2)

for_dan = pd.DataFrame(lists["Dan"].items(), columns=["trail", "cosine"])
table(for_dan, "For Dan, who has walked Trevi → Pantheon.", digits=2)

# %% [markdown]
# ## One person of the log
#
# To test a list, we hide what came next. The vectors are learned from the earlier half of all
# trails. A person's history is their own trails in that half, if any, and their first trail in the
# later half. What they walk after it is the **truth**. The paper calls this configuration II; the
# chapter on [cold start](cold_start.ipynb) draws all five.
#
# `FastTextSeq` is the fast form of both algorithms, and serves everyone at once.

# %%
sequences = seqrec.sessionize(seqrec.load(dataset), min_length=min_length)
task = seqrec.split(sequences).task("II")
model = seqrec.FastTextSeq(seed=seed).fit(task.corpus)
recs = model.recommend(task.history, k=k)

# %% [markdown]
# We pick a person whose trails are easy to draw, without looking at how well they are served.

# %%
(user,) = trails.legible_users(pd.concat([task.history, task.truth]), trails=2)
history, truth, offered = (ozsoy.profiles(rows)[user] for rows in (task.history, task.truth, recs))

shown = {"Last known trail": history[-1], "Walked next": truth[0]}
for rank, trail in enumerate(offered[:2], 1):
    shown[f"Recommended, rank {rank}"] = trail
table(trails.listed(shown, dataset), "One person's trails, and the top of their list.")

# %% tags=["hide-input"]
alt = "Maps of a person's last known trail, their true next trail and their first recommendations."
trails.on_map(shown, dataset, alt, against="Walked next")

# %% tags=["remove-input"]
top, past = set(offered[0]), {place for trail in history for place in trail}
say(
    """A filled marker is a place that the person did visit next. The top recommendation has
    {places}: {old} from their history, and {right} from their next trail.""",
    places=count(len(top), "place"),
    old=len(top & past) or "none",
    right=len(top & set(truth[0])) or "none",
)

# %% [markdown]
# The method looks for more of the *known* trail, so it is right only when the next walk resembles
# the earlier ones. One person proves nothing, so we count for everyone: what share of the places in
# a recommended trail has the person already visited, and what is that share in their true trails?

# %%
visited = task.history.explode("sequence").groupby("user_id")["sequence"].agg(set)


def familiar(rows):
    steps = rows.explode("sequence")
    pairs = zip(steps["user_id"], steps["sequence"], strict=True)
    steps["known"] = [place in visited[user] for user, place in pairs]
    return steps.groupby("user_id")[["known"]].mean()


again = versus({"listed": familiar(recs), "true": familiar(task.truth)}, "listed", "true", "known")

# %% tags=["remove-input"]
source = data.label(dataset)
if again.wins:
    moral = "People move on more than the lists expect."
else:
    moral = "People return more than the lists expect." if again.loses else ""
say(
    """Over {users} of {source:name}, {again.score:.0%} of the recommended places are familiar,
    against {again.against:.0%} of those where they really go. {moral}""",
    users=count(again.users, "test user"),
    source=source,
    again=again,
    moral=moral,
)

# %% [markdown]
# ## A second reading: neighbours
#
# The paper also sets a "number of neighbors" to 10, which Algorithm 2 never uses, and mentions
# collaborative filtering in passing. Here is one way to read that. Give each person in the training
# data the mean of their trails' vectors, find the people nearest to the query, and let them vote
# for *their* trails. Those can lead to places that the history does not contain.

# %%
social = seqrec.FastTextSeq(neighbours=neighbours, seed=seed).fit(task.corpus)
voted = social.recommend(task.history, k=k, users=[user]).head(3)

proposals = {f"Rank {row.rank}": row.sequence for row in voted.itertuples()}
table(trails.listed(proposals, dataset), "What the same person's neighbours propose.")

# %% [markdown]
# ## How good are the lists?
#
# We score with ROUGE-L F, which the [next chapter](rouge.ipynb) explains: 1 when a recommended
# trail is the true one, and 0 when they share no place. There are two ways to *match* a list with
# the truth. Under `mean` every trail in the list counts. Under `best` only the closest does, as if
# the tourist chose from the list.
#
# Beside the two readings stand three rules that learn nothing: the most popular trails, the
# person's own trails again (filled up with popular ones), and random trails.

# %%
models = {
    "fasttext": model,
    "fasttext (neighbours)": social,
    "popular": seqrec.Popular(),
    "repeat": seqrec.Repeat(),
    "random": seqrec.Random(seed=seed),
}
study = seqrec.run_study(sequences, models, matches=["mean", "best"], k=k, fit_on="corpus")
scores = {match: by_model(study, match=match) for match in ("mean", "best")}

# %% tags=["hide-input"]
boards = {f"under {match}": seqrec.compare(each) for match, each in scores.items()}
plots.dots(
    pd.concat(boards, names=["match"]),
    panel="match",
    xlabel="ROUGE-L F",
    alt="ROUGE-L F of FastText, its neighbour variant and three rules, with 95% intervals.",
)

# %% [markdown]
# Each line is a 95% interval for a mean over people. All models serve the same people, so the *gap*
# between two of them is known more precisely than either score. One model **beats** another if the
# interval of the gap lies above zero, and they **tie** if it includes zero.

# %%
gaps = {f"under {match}": standings(each, against="fasttext") for match, each in scores.items()}
table(pd.concat(gaps, names=["match"]), "Scores and gaps, with 95% intervals.", digits=4)

# %% tags=["remove-input"]
duels = {
    (match, rival): versus(scores[match], "fasttext", rival)
    for match in scores
    for rival in ("random", "popular", "fasttext (neighbours)")
}
for match in scores:
    say(
        "Under {match:code}, {random:short} and {popular.verb} the popular list.",
        match=match,
        random=duels[match, "random"],
        popular=duels[match, "popular"],
    )
if k == 1:
    say("With one trail in a list, the two matches are the same.")
elif duels["best", "random"].loses:
    say(
        """Losing to random trails takes some explaining. `best` rewards variety, and a list of
        near-copies of one trail makes the same guess again and again."""
    )
for match, each in scores.items():
    short = {name.strip(")").split("(")[-1]: rows for name, rows in each.items()}
    record(**{f"{name}_{match}": rows["rougeL_f"].mean() for name, rows in short.items()})

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
both = "Under `mean`, {mean}. Under `best`, {best}."
claims = {
    "A list of sequences can be recommended from the vectors.": "random",
    "Baselines are future work.": "popular",
    "Ten neighbours are used; it does not say how.": "fasttext (neighbours)",
}
findings(
    {
        claim: phrase(both, mean=duels["mean", rival], best=duels["best", rival])
        for claim, rival in claims.items()
    }
)

# %% [markdown]
# **A parameter worth changing.** With `seqrec run recommendation -p k=1` the two matches agree.
# Raise `k`, and FastText's score under `best` can only grow.
#
# ## Exercises
#
# **1.** Make the query from each person's latest trail alone. Does forgetting the rest hurt?

# %% tags=["hide-cell"]
# Solution
latest = model.recommend(task.history.groupby("user_id").tail(1), k=k)
lists = {"the latest trail": latest, "the whole history": recs}
scored = {name: seqrec.evaluate(each, task.truth, k=k) for name, each in lists.items()}
say("As a query, {duel}.", duel=versus(scored, "the latest trail", "the whole history"))

# %% [markdown]
# **2.** Fill the second half of each list with popular trails. Under `best`, does the mixed list
# beat both of its sources?

# %% tags=["hide-cell"]
# Solution
popular = seqrec.Popular().fit(task.corpus).recommend(task.history, k=k)
mixed = pd.concat([recs[recs["rank"] <= (k + 1) // 2], popular])
mixed = mixed.drop_duplicates(["user_id", "sequence"]).drop(columns="rank")
lists = {"fasttext": recs, "popular": popular, "the mixed list": mixed}
scored = {name: seqrec.evaluate(each, task.truth, "best", k=k) for name, each in lists.items()}
one, other = (versus(scored, "the mixed list", rival) for rival in ("fasttext", "popular"))
say("{one!c}. {other!c}.", one=one, other=other)
