# %% [markdown]
# # Learning the vectors
#
# The [last chapter](analogy.ipynb) turned trails into words and people into sentences. Now we hand
# that text to FastText, which is the paper's Algorithm 1. What do the vectors that come back know
# about Rome, and how much of it did they get from training?

# %% tags=["parameters"]
dataset = "rome"
min_length = 2
dim = 128
max_n = 9
sg = False
epochs = 5
seed = 0

# %%
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import record, say, table
from seqrec.plots import trails

# %% [markdown]
# ## Algorithm 1
#
# The algorithm has two steps: cut every sequence into n-grams, then train FastText. As in the
# paper, it sees only the earlier half of the trails, which is called the **corpus**. The defaults
# above are the paper's best setting, 128 dimensions and n-grams of up to 9 places, with gensim's
# five passes over the data.

# %%
sequences = seqrec.sessionize(seqrec.load(dataset), min_length=min_length)
task = seqrec.split(sequences).task("I")
model = seqrec.FastTextSeq(dim=dim, max_n=max_n, sg=sg, epochs=epochs, seed=seed).fit(task.corpus)

# %% tags=["hide-input"]
named = partial(trails.named, names=data.item_names(dataset))


def readable(found):
    return table(found.assign(sequence=found["sequence"].map(named)), digits=3)


# %% tags=["remove-cell"]
say(
    dataset=data.label(dataset),
    corpus=len(task.corpus),
    sentences=task.corpus["user_id"].nunique(),
    words=len(model.vocabulary),
    ngrams=len(model.embedding_.ngrams.keys),
    dim=dim,
    epochs=epochs,
)

# %% [markdown]
# On {glue:text}`dataset` the model read {glue:text}`corpus` trails in {glue:text}`sentences`
# sentences. It now has a vector of {glue:text}`dim` numbers for each of {glue:text}`words`
# distinct trails and {glue:text}`ngrams` n-grams.
#
# ## Nearest trails
#
# Two trails count as similar when their vectors point the same way. The measure is the cosine of
# the angle between them: 1 for the same direction, about 0 for unrelated vectors. Take the most
# popular trail through three different places, and ask for its neighbours.

# %%
favourite = max(model.vocabulary, key=lambda trail: len(trail) == len(set(trail)) == 3)
near = model.similar(favourite, k=4)
print(" → ".join(named(favourite)))
readable(near)

# %% tags=["hide-input"]
trails.on_map(
    {
        "The trail": {"asked about": favourite},
        "Its nearest two": dict(zip(["nearest", "second"], near["sequence"], strict=False)),
    },
    dataset,
    alt="A popular trail on a map, and the two trails whose vectors are nearest to it.",
)

# %% [markdown]
# The neighbours are variations on the trail: they share its places, and often its steps.
#
# ## A trail that nobody has walked
#
# This is the reason to prefer FastText to word2vec. Here is a trail from the later half that the
# corpus does not contain. It has no vector of its own, so it gets the mean of the vectors of its
# known n-grams.

# %%
known = set(model.vocabulary)
unseen = max(task.truth["sequence"], key=lambda t: (t not in known, len(t) == len(set(t)) == 4))
print(" → ".join(named(unseen)))
print("its vector begins", model.vectors([unseen])[0, :4].round(2))
readable(model.similar(unseen, k=4))

# %% [markdown]
# It lands among trails that share some of its places, without any new training. A new *user* can be
# served in the same way, as soon as they have walked one trail. There is one limit: if every place
# in a trail is new, there is nothing to build on. gensim would still return confident neighbours,
# from random numbers; `seqrec` returns none.
#
# ## What training does
#
# Write $z_g$ for the vector of n-gram $g$, and $G_w$ for the n-grams of trail $w$ together with
# $w$ itself. The trail's vector is
#
# $$v_w = \frac{1}{|G_w|} \sum_{g \in G_w} z_g .$$
#
# Every $z_g$ starts as small random numbers. Training then plays a guessing game in each sentence.
# In **CBOW**, the n-grams of a person's other trails are averaged into $h$, which has to tell the
# true trail $w$ from five trails $w'$ drawn at random. Each trail has a second vector $u$ for this
# purpose, and each step lowers
#
# $$-\log \sigma(u_w \cdot h) - \sum_{w'} \log \sigma(-u_{w'} \cdot h),$$
#
# where $\sigma$ squeezes a number into a probability. **Skip-gram** (`sg=True`) turns the game
# round: one trail's vector has to guess each of the others. Either way, n-grams drift together
# when the people who walk them also walk the same other trails.
#
# Notice what the first formula does *before* any training. Two trails that share n-grams share
# terms of the sum, so they are similar already. A fair control is therefore the same model with
# `epochs=0`. We fit that one now, and for later use several with up to 50 passes (epochs).

# %%
passes = sorted({0, 1, 5, 10, 20, 50, epochs})
models = {count: replace(model, epochs=count).fit(task.corpus) for count in passes}
readable(models[0].similar(favourite, k=4))

# %% [markdown]
# These are the neighbours of the favourite trail under vectors that have learned *nothing*, and
# they look just as sensible. Shared spelling, not training, is what makes such lists convincing.
#
# ## Nearest places
#
# Single places are a sharper test, because two different places share no n-gram. Whatever links
# them was learned. Here are the neighbours of the most visited place.

# %%
visits = task.corpus["sequence"].explode().value_counts()
print(*named(visits.index[:1]))
nearest = {
    title: named(models[count].similar_items(visits.index[0], k=5)["item_id"])
    for title, count in {"untrained": 0, "trained": epochs}.items()
}
table(pd.DataFrame(nearest))

# %% tags=["remove-cell"]
rank = visits.rank(ascending=False, method="first")
for title, count in {"untrained": 0, "trained": epochs}.items():
    found = models[count].similar_items(visits.index[0], k=5)["item_id"]
    say(**{f"rank_{title}": round(rank[found].median())})
say(places=len(visits))

# %% [markdown]
# Untrained, the list is a lottery: among {glue:text}`places` places ranked by their visits, its
# median rank is {glue:text}`rank_untrained`. Trained, the median rank is {glue:text}`rank_trained`.
# A small rank means that the model has put the famous places next to each other, wherever in the
# city they stand.
#
# ## A picture of the embedding
#
# To see thousands of trails at once, we project their vectors on the two directions in which they
# vary most. A trail is coloured if it passes exactly one of the four most visited places, and grey
# otherwise.

# %% tags=["hide-input"]
words, famous = model.vocabulary[:5_000], set(visits.index[:4])
passed = [famous & set(trail) for trail in words]
trails.embedding(
    {"Untrained": models[0].vectors(words), "Trained": model.vectors(words)},
    groups=[named(list(each))[0] if len(each) == 1 else None for each in passed],
    alt="Trails as points in two dimensions, before and after training, coloured by famous place.",
)

# %% [markdown]
# The colours separate on the left already, through shared n-grams alone. In Rome, with the default
# setting, training does not sharpen those groups: it pushes the coloured trails to one side
# together, away from the grey ones. To see the trend, follow one number as training goes on: the
# mean cosine between two trails taken at random.

# %% tags=["hide-input"]
alike = {count: np.square(each.vectors(words).mean(axis=0)).sum() for count, each in models.items()}
plots.curves(
    pd.DataFrame({"epochs": alike.keys(), "mean": alike.values()}),
    x="epochs",
    interval=None,
    xlabel="passes over the corpus (epochs)",
    ylabel="mean cosine of two trails",
    alt="The mean cosine between two random trails, against the number of training passes.",
)

# %% tags=["remove-cell"]
overlap = np.mean(
    [
        len(set(model.similar(w)["sequence"]) & set(models[0].similar(w)["sequence"])) / 10
        for w in words[:100]
    ]
)
say(**{f"alike_{name}": f"{alike[n]:.2f}" for name, n in [("0", 0), ("now", epochs), ("50", 50)]})
say(overlap=f"{overlap:.0%}")
record(mean_cosine=alike[epochs], neighbours_shared_with_untrained=overlap)

# %% [markdown]
# It is {glue:text}`alike_0` before training, {glue:text}`alike_now` after {glue:text}`epochs`
# passes and {glue:text}`alike_50` after 50. As it nears 1, all the vectors point one way. A likely
# reason is that most trails occur once. The guessing game then mainly rewards knowing which trails
# are common, and the n-grams that are met most often move furthest in that one direction.
#
# ## The paper says, we measure
#
# ```{list-table}
# :header-rows: 1
#
# * - the paper says
#   - we measure
# * - An unseen sequence gets a vector from its sub-sequences.
#   - It does, and its neighbours share some of its places.
# * - Training reveals relations among items.
#   - It moves frequent places together. For the most popular trails, {glue:text}`overlap` of the
#     ten nearest neighbours are those that untrained vectors find too.
# * - gensim's defaults are used, except for the algorithm, `max_n` and the size.
#   - We depart: every sequence is kept (`min_count=1`, `sample=0`) and single items are n-grams
#     (`min_n=1`). [Cold start](cold_start.ipynb) shows the literal setting.
# ```
#
# **A parameter worth changing.** `seqrec run training -p sg=true` trains skip-gram. The chapter on
# [parameters](parameters.ipynb) scores the paper's whole grid.
#
# ## Exercises
#
# **1.** How similar is the unseen trail to its own reverse, with `max_n` of 1, 2 and 9? Predict
# the first answer before you run it.

# %% tags=["hide-cell"]
for n in 1, 2, 9:
    there, back = replace(model, max_n=n).fit(task.corpus).vectors([unseen, unseen[::-1]])
    print(f"max_n={n}: cosine {there @ back:.2f}")

# %% [markdown]
# **2.** gensim's default, `min_count=5`, ignores a trail that occurs fewer than five times. How
# many trails does it leave to recommend, and how long are they?

# %% tags=["hide-cell"]
for least in 1, 5:
    lengths = pd.Series(map(len, replace(model, min_count=least).fit(task.corpus).vocabulary))
    print(f"min_count={least}: {len(lengths):,} trails, of {lengths.mean():.1f} places on average")
