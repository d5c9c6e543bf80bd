# %% [markdown]
# # What holds?
#
# We have [re-run the paper's tables](cold_start.ipynb). But they hold one model and no interval, so
# they cannot say whether FastText is good, or why it scores what it does. This chapter adds the
# missing controls, one claim at a time, and ends with a verdict on each. The verdicts are computed
# from the run, so they change if you change the data.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run what_holds`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["rome", "30music-sample"]
min_length = 2  # shorter sequences are left out
k = 10  # the length of a list
seed = 0
longest = 4  # the longest history in the test of cold start
scheduler = None  # the address of a Dask cluster
cache = None  # a folder for finished work

# %%
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.claims import Claims
from seqrec.book.page import estimates, label, listing, on_each, phrase, record, say, table, versus
from seqrec.papers import ozsoy
from seqrec.study import by_model, growing_histories, shuffled, summarize_study

# %% [markdown]
# ## How we judge
#
# A user's score is [ROUGE-L F](rouge.ipynb), between their list and their true sequences `R`.

# %%
listing(ozsoy.score_list)

# %% [markdown]
# The way of matching matters. Take a tourist who spends one day at the Forum and one at the
# Vatican. One list says the Forum three times over, and the other spreads its bets.

# %%
days = [("Colosseum", "Forum"), ("Vatican", "Castle")]
lists = {
    "near-copies": [("Colosseum", "Forum"), ("Colosseum", "Forum", "Arch"), ("Arch", "Forum")],
    "spread": [("Arch", "Forum"), ("Vatican", "Castle", "Navona"), ("Trevi", "Pantheon")],
}
example = {
    f"under {how}": {name: ozsoy.score_list(days, each, 3, how) for name, each in lists.items()}
    for how in ("mean", "best")
}
table(pd.DataFrame(example), "Two lists for one tourist.", digits=2)

# %% [markdown]
# `mean` prefers the near-copies, and `best` the spread. So we report both.
#
# Each claim below becomes a comparison of two scores on the same users. We resample the users to
# get a 95% interval for the **gap**, the first score less the second.
#
# | verdict on "A beats B" | the interval of the gap |
# |---|---|
# | holds | lies above zero |
# | fails | lies below zero |
# | not shown | includes zero: a tie |
# | negligible | lies within 2% of B's score |
#
# "About the same" holds if the whole interval lies within 10% of B's score, and fails if all of it
# is further off. "No worse" is the same test, on the side of a loss only. Unless we say otherwise
# the match is `mean`, the [configuration](cold_start.ipynb) is II, and "it" is FastText with the
# paper's best setting.

# %%
logs = {
    name: seqrec.sessionize(seqrec.load(source), min_length=min_length)
    for name, source in data.labelled(dataset).items()
}
claims = Claims()


def study(models, configurations="II", **options):
    options |= {"k": k, "fit_on": "corpus", "client": scheduler, "cache": cache}
    runs = {
        name: seqrec.run_study(sequences, models, configurations, variants="L", **options)
        for name, sequences in logs.items()
    }
    return pd.concat(runs, names=["data"]).reset_index("data")


def duels(scores, model, rival, metric="rougeL_f"):
    return {name: versus(scores[name], model, rival, metric) for name in logs}


# %% [markdown]
# ## Does it beat simple rules?
#
# The paper leaves baselines to future work. These are ours, all fitted on part A like FastText and
# none of them tuned. [The contest](contest.ipynb) gives each its best settings.
#
# | model | its list |
# |---|---|
# | random list | any sequences of the corpus |
# | popular list | the most frequent sequences |
# | repeat rule | the user's own, newest first, then popular ones |
# | TF-IDF | the nearest sequences by counted n-grams: FastText's search without learning |
# | session kNN | of the sequences nearest to the history, those whose items the others share most |
# | Markov chain | the likeliest walks on from the last item |
# | FastText with MF | FastText's vectors, joined with a matrix factorization of users by items |
#
# Two more are controls. Untrained vectors are random numbers, yet sequences that share n-grams
# share parts of their sums, and come out close. Whatever they score is owed to the n-grams and not
# to learning. The other control trains ten times as long.

# %%
UNTRAINED, LONGER = "fasttext (untrained)", "fasttext (50 passes)"
models = {
    "fasttext": seqrec.FastTextSeq(seed=seed),
    UNTRAINED: seqrec.FastTextSeq(epochs=0, seed=seed),
    LONGER: seqrec.FastTextSeq(epochs=50, seed=seed),
    "fasttext_mf": seqrec.FastTextMF(seed=seed),
    "random": seqrec.Random(seed=seed),
    "popular": seqrec.Popular(),
    "repeat": seqrec.Repeat(),
    "tfidf": seqrec.TfIdf(),
    "knn": seqrec.SessionKNN(),
    "markov": seqrec.Markov(),
}
scores = study(models, matches=["mean", "best"])
summary = summarize_study(scores, by=["data", "match", "model"])

# %% tags=["hide-input"]
plots.dots(
    summary.assign(panel=summary["data"].map(label) + ", " + summary["match"]),
    label="model",
    panel="panel",
    xlabel="ROUGE-L F",
    alt="ROUGE-L F of FastText and its baselines under mean and best, with 95% intervals.",
)

# %%
mean = {name: by_model(scores, data=name, match="mean") for name in logs}
best = {name: by_model(scores, data=name, match="best") for name in logs}

claims.beats("It beats random lists", duels(mean, "fasttext", "random"))
claims.beats("It beats random lists under best", duels(best, "fasttext", "random"))
claims.beats("It beats the popular list", duels(mean, "fasttext", "popular"))
claims.beats("It beats the popular list under best", duels(best, "fasttext", "popular"))
claims.beats("It beats repeating the history", duels(mean, "fasttext", "repeat"))
claims.beats("It beats counting n-grams", duels(mean, "fasttext", "tfidf"))
claims.beats("Training helps", duels(mean, "fasttext", UNTRAINED))
claims.beats("Longer training helps", duels(mean, LONGER, "fasttext"))
table(claims.evidence(), "Gaps in ROUGE-L F, with 95% intervals.", digits=4)

# %% tags=["remove-input"]
upsets = {name: duel for name, duel in duels(best, "random", "fasttext").items() if duel.wins}
if upsets:
    say(
        """**Under `best`, even random lists can do better.** {upsets} As in the small example,
        near-copies of the history make one guess, where random sequences make several.""",
        upsets=on_each(upsets),
    )
level = summary.set_index(["data", "match", "model"])["mean"]
record(**{"_".join(key): value for key, value in level.items()})

# %% [markdown]
# ## Do the configurations show what the paper says?
#
# The paper draws two lessons from configurations II to V, which have the same users. One is that
# forgetting a user's part A matters little (IV against II). The other is that the method serves one
# true sequence as well as several (III against II), so there only a loss counts against it.

# %%
five = study({"fasttext": models["fasttext"]}, ["II", "III", "IV"])
under = {
    name: {c: by_model(five, data=name, configuration=c)["fasttext"] for c in ("II", "III", "IV")}
    for name in logs
}
claims.same("Forgetting part A leaves it about the same", duels(under, "IV", "II"))
claims.no_worse("It does no worse for one target than for several", duels(under, "III", "II"))
table(claims.evidence(last=2), "Gaps to configuration II, with 95% intervals.", digits=4)

# %% [markdown]
# ## Does one sequence end the cold start?
#
# The paper points to the jump from configuration I to II. But in I a newcomer [scores zero by the
# rules](cold_start.ipynb), and the two configurations also differ in their users and targets.
#
# A clean test holds both fixed. We take users with many sequences, hide them from the corpus, and
# predict their last sequence from the 0, 1, 2, … before it. With no history, FastText gives the
# popular list, as a real service would.

# %%
grown, curves = {}, {}
for name, sequences in logs.items():
    corpus, histories, truth = growing_histories(sequences, longest)
    for model in "fasttext", "tfidf", "repeat":
        fitted = models[model].fit(corpus)
        for size, history in histories.items():
            recs = fitted.recommend(history, k, users=truth["user_id"])
            curves[name, model, size] = seqrec.evaluate(recs, truth, k=k, check_ids=False)
    grown[name] = {
        "no history": curves[name, "fasttext", 0],
        "one sequence": curves[name, "fasttext", 1],
    }

helped = duels(grown, "one sequence", "no history")
claims.beats("One sequence helps a newcomer", helped)

# %% tags=["hide-input"]
points = pd.concat(curves, names=["data", "model", "history"]).reset_index()
plots.curves(
    summarize_study(points, by=["data", "model", "history"]),
    x="history",
    hue="model",
    panel="data",
    xlabel="sequences in the history",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the length of the history, on fixed users and targets.",
)

# %% tags=["remove-input"]
say("The bands are 95% intervals. Take FastText's first step. {helped}", helped=on_each(helped))

# %% [markdown]
# ## Does order matter?
#
# The paper's motive is the order of items. Yet in its Table 3, ROUGE-L is at least 97% of ROUGE-1,
# which ignores order. We test it twice. Shuffling the items of each *recommended* sequence shows
# how much of the score comes from getting the order right. Shuffling the *input*, corpus and
# histories, shows how much the method loses when it never sees an order. ROUGE-2, which needs two
# right items in a row, is the sharper instrument.

# %%
orders = {}
for name, sequences in logs.items():
    task = seqrec.split(sequences).task("II")
    recs = seqrec.FastTextSeq(seed=seed).fit(task.corpus).recommend(task.history, k)
    blind = seqrec.FastTextSeq(seed=seed).fit(shuffled(task.corpus, seed))
    lists = {
        "as it is": recs,
        "output shuffled": shuffled(recs, seed),
        "input shuffled": blind.recommend(shuffled(task.history, seed), k),
    }
    orders[name] = {
        how: seqrec.evaluate(each, task.truth, k=k, check_ids=False) for how, each in lists.items()
    }

intact = "as it is", "output shuffled"
claims.beats("Its order is better than chance", duels(orders, *intact))
claims.beats("Its order is better than chance by ROUGE-2", duels(orders, *intact, "rouge2_f"))
table(claims.evidence(last=2), "Gaps to shuffled output, with 95% intervals.", digits=4)

# %% tags=["remove-input"]
order = {(name, how): rows.mean() for name in logs for how, rows in orders[name].items()}
order = pd.DataFrame(order).T.rename_axis(["data", "order"])[["rouge1_f", "rougeL_f", "rouge2_f"]]
table(order, "FastText's mean scores, with and without order.", digits=4)

# %% tags=["remove-input"]
kept = {}
for name in logs:
    whole = order.loc[name, "as it is"]
    left = order.loc[name, "output shuffled"] / whole
    clause = "a shuffled list keeps {left[rougeL_f]:.0%} of its ROUGE-L and {left[rouge2_f]:.0%}"
    clause = f"{clause} of its ROUGE-2" if whole.all() else "the scores are too low to tell"
    kept[name] = phrase(clause, left=left)
say(
    """{kept} Where two sequences share just one item there is no order to get right, and ROUGE-L
    is ROUGE-1.""",
    kept=on_each(kept),
)

# %% [markdown]
# ## Does it survive a strict cut-off?
#
# In the paper's split, one user's history may be later than another's truth. A service can never
# arrange that. The strict split has one moment in time: all that is known lies before it, and all
# the truth after. Its test users include newcomers, who get the popular list from every model.
# That draws the scores together.

# %%
later = study(
    {name: models[name] for name in ("fasttext", "popular", "repeat", "tfidf")}, strict=True
)
strict = {name: by_model(later, data=name) for name in logs}
survived = duels(strict, "fasttext", "popular")
claims.beats("It beats the popular list after a cut-off", survived)

# %% tags=["remove-input"]
board = summarize_study(later, by=["data", "model"]).set_index(["data", "model"])
table(estimates(board).rename("rougeL_f"), "After a strict cut-off, with 95% intervals.", digits=4)

# %% tags=["remove-input"]
say(
    """Those intervals are for each score alone. Comparing user by user can find a small lead even
    where they overlap. {survived}""",
    survived=on_each(survived),
)

# %% [markdown]
# ## The paper says / we measure
#
# The paper states three of these claims outright: that forgetting part A matters little, that one
# target is served as well as several, and that one sequence helps a newcomer. The others are what a
# reader would take it to mean. [Its choice of parameters](parameters.ipynb) has a chapter of its
# own.

# %%
table(claims.verdicts(), "The verdict on each claim.")

# %% [markdown]
# "Not shown" is no refutation: it means that these users are too few to tell. The intervals cover
# the choice of users and not the random seed, and with this many comparisons one narrow verdict may
# well be luck.
#
# What stands in any case is the task: a list of sequences can be recommended, and ROUGE can score
# it. [A later chapter](consensus.ipynb) builds a model for that task from what these controls show.
#
# **A parameter worth changing.** `seqrec run what_holds -p dataset=florence,pisa` puts the same
# questions to two smaller cities.
