# %% [markdown]
# # Do the parameters matter?
#
# The paper tried 30 settings of FastText and reports one line about them: the best has 128
# dimensions and n-grams of up to 9 items. It shows no scores for the others, and 128 is not among
# the sizes that it lists. Is that setting really better than the rest, by more than a change of
# random seed would explain? And what of the number of training passes, which it left at 5?
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run parameters`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["rome", "30music-sample"]
min_length = 2  # shorter sequences are left out
k = 10  # the length of a list
seed = 0  # the first seed
seeds = 3  # how many fits each setting gets
scheduler = None  # the address of a Dask cluster
cache = None  # a folder for finished work

# %%
from dataclasses import replace

import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import (
    count,
    findings,
    listing,
    on_each,
    phrase,
    record,
    say,
    standings,
    strongest,
    table,
    versus,
)
from seqrec.papers import ozsoy
from seqrec.study import by_model, summarize_study

# %% [markdown]
# ## The grid
#
# Three settings vary in the paper.
#
# - `sg` chooses the [training game](training.ipynb): CBOW guesses a sequence from the user's
#   others, and skip-gram guesses the others from it.
# - `max_n` is the longest n-gram.
# - `dim` is the length of a vector.

# %%
listing(ozsoy.section_5_grid)

# %% [markdown]
# To see what `max_n` does, give Algorithm 1 one walk, and ask how similar it finds three others.

# %%
walk = ("Colosseum", "Forum", "Capitol", "Trevi")
others = {
    "the same, backwards": walk[::-1],
    "one stop changed": ("Colosseum", "Forum", "Pantheon", "Trevi"),
    "no stop in common": ("Vatican", "Castle", "Navona"),
}
cosines = {}
for max_n in 1, 2, 9:
    vectors, alphabet = ozsoy.algorithm_1_learn_vectors({"Ann": [walk]}, max_n=max_n, bucket=10_000)
    cosines[f"max_n={max_n}"] = {
        name: vectors.similarity(alphabet.spell(walk), alphabet.spell(other))
        for name, other in others.items()
    }
table(pd.DataFrame(cosines), "Cosine with Colosseum → Forum → Capitol → Trevi.", digits=1)

# %% [markdown]
# At 1 the model sees a bag of items: only the walk's own vector tells it from its reverse. Longer
# n-grams make the model particular about order, but also less forgiving of one changed stop. Only
# scores can say which is better.
#
# We run the whole grid with the fast model. To it we add the **paper's choice**, 128 dimensions
# and `max_n=9`. The paper does not say which game won, so we take gensim's default, CBOW, and fit
# skip-gram beside it. We also try the paper's [literal setting](cold_start.ipynb), and other
# numbers of passes over the data (`epochs`).

# %%
grid = {}
for point in ozsoy.section_5_grid():
    game = "skip-gram" if point["sg"] else "CBOW"
    grid[f"{game}, dim {point['dim']}, max_n {point['max_n']}"] = point | {"epochs": 5}

CHOICE = "the paper's choice"
SKIP_GRAM = "the paper's choice with skip-gram"
LITERAL = "the paper's literal setting"
choice = {"sg": False, "dim": 128, "max_n": 9, "epochs": 5}
passes = {f"{epochs} passes": choice | {"epochs": epochs} for epochs in (0, 2, 10, 20, 50)}
settings = grid | passes
settings[CHOICE] = choice
settings[SKIP_GRAM] = choice | {"sg": True}
settings[LITERAL] = choice | ozsoy.LITERAL_SETTING

models = {name: seqrec.FastTextSeq(**point) for name, point in settings.items()}
rules = {"popular": seqrec.Popular(), "repeat": seqrec.Repeat(), "tfidf": seqrec.TfIdf()}

# %% [markdown]
# The score is ROUGE-L F under `mean`, in configuration II, as in [the cold-start
# chapter](cold_start.ipynb). Each setting is fitted with several seeds, and a user's scores are
# averaged over them. These are test scores: they describe the grid, and no default of `seqrec` is
# chosen from them.

# %%
options = {"k": k, "fit_on": "corpus", "variants": "L", "client": scheduler, "cache": cache}
runs, scores = {}, {}
for name, source in data.labelled(dataset).items():
    sequences = seqrec.sessionize(seqrec.load(source), min_length=min_length)
    runs[name] = seqrec.run_study(sequences, models, seeds=range(seed, seed + seeds), **options)
    scores[name] = by_model(runs[name]) | by_model(seqrec.run_study(sequences, rules, **options))

study = pd.concat(runs, names=["data"]).reset_index("data")
summary = summarize_study(study, by=["data", "model"])
summary = summary.join(pd.DataFrame.from_dict(settings, orient="index"), on="model")
summary["game"] = summary["sg"].map({False: "CBOW", True: "skip-gram"})


def duels(model, rival):
    return {name: versus(each, model, rival) for name, each in scores.items()}


# %% [markdown]
# ## The longest n-gram
#
# The bands are 95% intervals over users. They are wide because users differ, but every setting
# serves the same users, and the sentences below compare them user by user, which is much sharper.

# %% tags=["hide-input"]
plots.curves(
    summary.query("dim == 100"),
    x="max_n",
    hue="game",
    panel="data",
    xlabel="longest n-gram (max_n)",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the longest n-gram, for CBOW and skip-gram at 100 dimensions.",
)


# %% tags=["remove-input"]
def renamed(found, model, rival):
    return {name: replace(duel, model=model, rival=rival) for name, duel in found.items()}


found = duels("CBOW, dim 100, max_n 9", "CBOW, dim 100, max_n 1")
say(
    "{found:points}",
    found=on_each(renamed(found, "CBOW with n-grams of up to 9", "a bag of items")),
)
if any(duel.loses for duel in found.values()):
    say(
        """Where long n-grams hurt, there is a likely reason. Most occur once, so their vectors stay
        close to their random start. A sequence's vector is a mean over all its n-grams, and in a
        long sequence that noise drowns the items."""
    )

# %% [markdown]
# ## The size of a vector
#
# Size can help even without learning. Two unrelated random vectors have a cosine of about
# $\pm 1/\sqrt{\text{dim}}$, and among thousands of candidates some stranger will beat a true
# relative by luck, unless that noise is small.

# %% tags=["hide-input"]
plots.curves(
    summary.query("max_n == 5").sort_values("dim", kind="stable"),
    x="dim",
    hue="game",
    panel="data",
    xlabel="dimensions (dim)",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the number of dimensions, for CBOW and skip-gram with max_n of 5.",
)

# %% tags=["remove-input"]
found = duels("CBOW, dim 250, max_n 5", "CBOW, dim 10, max_n 5")
say("{found:points}", found=on_each(renamed(found, "CBOW with 250 dimensions", "CBOW with 10")))

# %% [markdown]
# ## Passes over the data
#
# With no pass, the vectors are never trained. More is not always better, since long training can
# [turn all the vectors one way](training.ipynb).

# %% tags=["hide-input"]
plots.curves(
    summary[summary["model"].isin([CHOICE, *passes])].sort_values("epochs", kind="stable"),
    x="epochs",
    panel="data",
    xlabel="passes (epochs)",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the number of training passes, for CBOW with the paper's best setting.",
)

# %% tags=["remove-input"]
longer = on_each(renamed(duels("50 passes", CHOICE), "training for 50 passes", "training for 5"))
say("{longer:points}", longer=longer)

# %% [markdown]
# ## Is the paper's setting the best?
#
# We set the paper's choice against its two other forms, the highest and lowest points of its grid,
# and three models with no learned vectors. One of those, TF-IDF, runs the same search on counted
# n-grams: it is FastText with no training and no noise.

# %%
boards = {}
for name, each in scores.items():
    means = pd.Series({point: each[point]["rougeL_f"].mean() for point in grid})
    shown = {model: each[model] for model in [CHOICE, SKIP_GRAM, LITERAL, *rules]}
    shown[f"highest: {means.idxmax()}"] = each[means.idxmax()]
    shown[f"lowest: {means.idxmin()}"] = each[means.idxmin()]
    boards[name] = standings(shown, against=CHOICE)
table(pd.concat(boards, names=["data"]), "Scores and gaps, with 95% intervals.", digits=4)

# %% [markdown]
# The highest of 30 points was picked on these same scores, so its lead is a little flattered. For
# scale, here is how far the mean score moves over the grid, beside how far it moves when only the
# seed changes. A gap between two settings means little unless it is a few times the second.

# %%
level = summary.pivot_table("mean", "data", "model", sort=False)
by_seed = study.groupby(["data", "model", "seed"])["rougeL_f"].mean()
spread = {
    "range over the grid": level[list(grid)].max(axis=1) - level[list(grid)].min(axis=1),
    "standard deviation between seeds": by_seed.groupby(level=[0, 1]).std().groupby("data").mean(),
}
table(pd.DataFrame(spread).loc[list(scores)], "How far ROUGE-L F moves.", digits=4)

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
above = level[list(grid)].gt(level[CHOICE], axis=0).sum(axis=1)
outscored = {
    name: phrase("it is outscored by {points} of the 30", points=count(above[name], "setting"))
    for name in scores
}
against_rule = {
    name: versus(each, CHOICE, strongest(each, without=settings)) for name, each in scores.items()
}
findings(
    {
        "128 dimensions with `max_n=9` is best.": on_each(outscored),
        "It tried both games, and names no winner.": on_each(
            renamed(duels(SKIP_GRAM, CHOICE), "skip-gram at that setting", "CBOW")
        ),
        "It keeps gensim's five passes.": longer,
        "Baselines are future work.": on_each(against_rule),
    }
)
points = {
    "n1": "CBOW, dim 100, max_n 1",
    "n9": "CBOW, dim 100, max_n 9",
    "dim10": "CBOW, dim 10, max_n 5",
    "dim250": "CBOW, dim 250, max_n 5",
    "epochs0": "0 passes",
    "epochs5": CHOICE,
    "epochs50": "50 passes",
    "skip_gram": SKIP_GRAM,
    "literal": LITERAL,
}
for name in scores:
    record(**{f"{name}_{key}": level.loc[name, model] for key, model in points.items()})

# %% [markdown]
# Our logs are relatives of the paper's, not the same ones, so none of this says what was best on
# its own data.
#
# **A parameter worth changing.** `seqrec run parameters -p seeds=10 --cache study` steadies the
# curves, and resumes if you interrupt it. Add `--scheduler ADDRESS` to spread the fits over a
# [Dask cluster](../book/studies.md#more-than-one-machine).
