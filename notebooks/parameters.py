# %% [markdown]
# # Do the parameters matter?
#
# The paper tried 30 settings of FastText and reports one line about them: the best has 128
# dimensions and n-grams of up to 9 items. It shows no scores for the others, and 128 is not among
# the sizes that it lists. Is that setting really better than the rest, by more than a change of
# random seed would explain? And what of the number of training passes, which it left at 5?

# %% tags=["parameters"]
dataset = ["rome", "30music-sample"]
min_length = 2
k = 10
seed = 0
seeds = 3
scheduler = None
cache = None

# %%
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import record, say, table
from seqrec.study import by_model, paper_grid, summarize_study

# %% [markdown]
# ## The grid
#
# Three settings vary in the paper.
#
# - `sg` chooses the training game: CBOW guesses a sequence from the user's others, and skip-gram
#   guesses the others from it.
# - `max_n` is the longest n-gram, from 1 to 10 at 100 dimensions. At 1 the model sees a bag of
#   items, and no order.
# - `dim` is the length of a vector, from 10 to 250 at `max_n=5`.
#
# We add the paper's best setting, and vary its `epochs`, the number of passes over the data. The
# paper does not say which algorithm won, so we take gensim's default, CBOW, as its choice. Each is
# fitted with several seeds.

# %%
best = {"dim": 128, "max_n": 9}
grid = [point | {"epochs": 5} for point in paper_grid()]
grid += [best | {"sg": True, "epochs": 5}]
grid += [best | {"sg": False, "epochs": epochs} for epochs in (0, 2, 5, 10, 20, 50)]
settings = pd.DataFrame(grid).rename_axis("setting")
settings["algorithm"] = settings["sg"].map({False: "CBOW", True: "skip-gram"})
models = {
    (number, each): seqrec.FastTextSeq(**point, seed=each)
    for number, point in enumerate(grid)
    for each in range(seed, seed + seeds)
}

# %% [markdown]
# We score ROUGE-L F in configuration II, as in [the cold-start chapter](cold_start.ipynb). A
# user's scores are averaged over the seeds, and the bands are 95% intervals over users. These are
# test scores: they describe the grid, and no default of `seqrec` is chosen from them.

# %%
sources = data.labelled(dataset)
labels = list(sources)
options = {"k": k, "variants": "L", "client": scheduler, "cache": cache}
runs, rules = {}, {}
for label, source in sources.items():
    sequences = seqrec.sessionize(seqrec.load(source), min_length=min_length)
    runs[label] = seqrec.run_study(sequences, models, **options)
    baselines = {"popular": seqrec.Popular(), "repeat": seqrec.Repeat(), "tfidf": seqrec.TfIdf()}
    rules[label] = by_model(seqrec.run_study(sequences, baselines, **options))

# %% tags=["hide-input"]
scores = pd.concat(runs, names=["data"]).reset_index("data")
scores["setting"], scores["seed"] = zip(*scores["model"], strict=True)
summary = summarize_study(scores, by=["data", "setting"]).join(settings, on="setting")

# %% tags=["remove-cell"]
say(fits=len(models), seeds=seeds, first_name=labels[0], last_name=labels[-1])

# %% [markdown]
# That was {glue:text}`fits` fits on each log, {glue:text}`seeds` for each setting.
#
# ## The longest n-gram

# %% tags=["hide-input"]
plots.curves(
    summary.query("dim == 100"),
    x="max_n",
    hue="algorithm",
    panel="data",
    xlabel="longest n-gram (max_n)",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the longest n-gram, for CBOW and skip-gram at 100 dimensions.",
)

# %% tags=["remove-cell"]
cbow = summary.query("not sg").set_index(["data", "dim", "max_n", "epochs"])["mean"]
points = {
    "n1": (100, 1, 5),
    "n9": (100, 9, 5),
    "dim10": (10, 5, 5),
    "dim250": (250, 5, 5),
    "epochs0": (128, 9, 0),
    "epochs5": (128, 9, 5),
    "epochs50": (128, 9, 50),
}
for place, label in {"first": labels[0], "last": labels[-1]}.items():
    say(**{f"{place}_{name}": cbow[label, *point] for name, point in points.items()})
record(**{f"{n}_{name}": cbow[n, *point] for n in labels for name, point in points.items()})

# %% [markdown]
# With CBOW, going from a bag of items to n-grams of up to 9 takes the score from
# {glue:text}`first_n1` to {glue:text}`first_n9` on {glue:text}`first_name`, and from
# {glue:text}`last_n1` to {glue:text}`last_n9` on {glue:text}`last_name`. Where the score falls,
# there is a likely reason. Most long n-grams occur once, so their vectors stay close to their
# random start. A sequence's vector is a mean over all its n-grams, and in a long sequence that
# noise drowns the items.
#
# ## The size of a vector

# %% tags=["hide-input"]
plots.curves(
    summary.query("max_n == 5").sort_values("dim", kind="stable"),
    x="dim",
    hue="algorithm",
    panel="data",
    xlabel="dimensions (dim)",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the number of dimensions, for CBOW and skip-gram with max_n of 5.",
)

# %% [markdown]
# From 10 to 250 dimensions, CBOW goes from {glue:text}`first_dim10` to {glue:text}`first_dim250` on
# {glue:text}`first_name`, and from {glue:text}`last_dim10` to {glue:text}`last_dim250` on
# {glue:text}`last_name`. Size can help even without learning. Two unrelated random vectors have a
# cosine of about $\pm 1/\sqrt{\text{dim}}$, and among thousands of candidates some stranger will
# beat a true relative by luck, unless that noise is small.
#
# ## Passes over the data

# %% tags=["hide-input"]
plots.curves(
    summary.query("dim == 128 and not sg"),
    x="epochs",
    panel="data",
    xlabel="passes (epochs)",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the number of training passes, for CBOW with the paper's best setting.",
)

# %% [markdown]
# With 0, 5 and 50 passes the scores are {glue:text}`first_epochs0`, {glue:text}`first_epochs5` and
# {glue:text}`first_epochs50` on {glue:text}`first_name`. On {glue:text}`last_name` they are
# {glue:text}`last_epochs0`, {glue:text}`last_epochs5` and {glue:text}`last_epochs50`. With 0 passes
# the vectors are never trained. More is not always better: long training can [turn all the vectors
# one way](training.ipynb).
#
# ## Is the paper's setting the best?
#
# The bands above are wide because users differ, but every setting serves the same users. Comparing
# them user by user is much sharper. We set the paper's choice against the highest and lowest points
# of its grid, and against three models with no learned vectors. One of them, `tfidf`, runs the same
# search on counted n-grams: it is FastText with no training and no noise. `difference` is a model's
# score less that of the paper's choice, and the last two columns bound its 95% interval.

# %% tags=["hide-input"]
(chosen,) = settings.query("dim == 128 and epochs == 5 and not sg").index
boards = {}
for label in labels:
    users = scores[scores["data"] == label].groupby(["setting", "user_id"])[["rougeL_f"]].mean()
    means = summary[summary["data"] == label].query("dim != 128").set_index("setting")["mean"]
    rivals = {"paper's choice": users.loc[chosen]}
    for end, at in {"highest": means.idxmax(), "lowest": means.idxmin()}.items():
        name = "{algorithm}, dim {dim}, max_n {max_n}".format(**settings.loc[at])
        rivals[f"{end}: {name}"] = users.loc[at]
    boards[label] = seqrec.compare(rivals | rules[label], against="paper's choice")
board = pd.concat(boards, names=["data"])
shown = board[["mean", "difference", "difference_low", "difference_high"]]
table(shown.rename(columns={"mean": "ROUGE-L F"}))

# %% [markdown]
# The highest of 30 points was picked on these same scores, so its lead is a little flattered. For
# scale, here is how far the mean score moves between seeds, beside how far it moves over the grid.

# %% tags=["hide-input"]
by_seed = scores.groupby(["data", "setting", "seed"], sort=False)["rougeL_f"].mean()
in_grid = summary.query("dim != 128").groupby("data", sort=False)["mean"]
own = summary[summary["setting"] == chosen].set_index("data")["mean"]
spread = {
    "standard deviation between seeds": by_seed.groupby(level=[0, 1]).std().groupby("data").mean(),
    "range over the grid": in_grid.max() - in_grid.min(),
    "grid points above the paper's choice": {n: int((m > own[n]).sum()) for n, m in in_grid},
}
spread = pd.DataFrame(spread).loc[labels]
table(spread)

# %% tags=["remove-cell"]
for place, label in {"first": labels[0], "last": labels[-1]}.items():
    algorithms = summary[summary["data"] == label].query("dim != 128").groupby("sg")["mean"].mean()
    said = {"above": spread.iloc[:, 2][label], "highest": in_grid.max()[label]}
    said |= {"cbow": algorithms[False], "skip_gram": algorithms[True]}
    say(**{f"{place}_{key}": value for key, value in said.items()})

# %% [markdown]
# A gap between two settings means little unless it is a few times the first column.
#
# ## The paper says, we measure
#
# ```{list-table}
# :header-rows: 1
#
# * - the paper says
#   - on {glue:text}`first_name`
#   - on {glue:text}`last_name`
# * - 128 dimensions with `max_n=9` is best.
#   - It scores {glue:text}`first_epochs5`; {glue:text}`first_above` of the 30 grid points score
#     more, up to {glue:text}`first_highest`.
#   - It scores {glue:text}`last_epochs5`; {glue:text}`last_above` score more, up to
#     {glue:text}`last_highest`.
# * - Both algorithms were tried; it names no winner.
#   - CBOW averages {glue:text}`first_cbow` over the grid, skip-gram {glue:text}`first_skip_gram`.
#   - CBOW averages {glue:text}`last_cbow`, skip-gram {glue:text}`last_skip_gram`.
# * - The number of passes is gensim's default.
#   - 50 passes score {glue:text}`first_epochs50`, and untrained vectors {glue:text}`first_epochs0`.
#   - 50 passes score {glue:text}`last_epochs50`, and untrained vectors {glue:text}`last_epochs0`.
# ```
#
# Our logs are relatives of the paper's, not the same ones, so its setting may still have been the
# best on its own data.
#
# **A parameter worth changing.** `seqrec run parameters -p seeds=10 --cache study` steadies the
# curves, and resumes if you interrupt it. Add `--scheduler ADDRESS` to spread the fits over a
# [Dask cluster](../book/speed.md#more-than-one-machine).
