# %% [markdown]
# # Learning the vectors
#
# The [last chapter](analogy.ipynb) turned trails into words and people into sentences. Now we hand
# that text to FastText, which is the paper's Algorithm 1. What do the vectors that come back know
# about the city, and how much of it did they get from training?
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run training`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = "rome"
min_length = 2  # shorter trails are left out
dim = 128  # the length of a vector
max_n = 9  # the longest n-gram
sg = False  # skip-gram if true, otherwise CBOW
epochs = 5  # passes over the data
seed = 0

# %%
from dataclasses import replace

import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import count, findings, listing, phrase, record, say, table
from seqrec.papers import ozsoy
from seqrec.plots import sequences as draw
from seqrec.plots import trails

# %% [markdown]
# ## Algorithm 1
#
# 1. Spell each sequence as a word, with a character for each item.
# 2. Make a sentence of each user's words.
# 3. Let FastText cut the words into n-grams, and learn their vectors.
#
# The paper leaves the last step to the library gensim, and so does this function.

# %%
listing(ozsoy.algorithm_1_learn_vectors)

# %% [markdown]
# The paper's best setting has vectors of 128 numbers and n-grams of up to 9 items. `OUR_SETTING`
# is where we depart from it: we keep rare sequences and short n-grams, which gensim's defaults
# drop. [A later chapter](cold_start.ipynb) scores both ways.
#
# Let us run it on three invented tourists, and then ask about a walk that none of them took. Two
# trails count as similar when their vectors point the same way. The measure is the **cosine** of
# the angle between them: 1 for the same direction, and near 0 for unrelated vectors.

# %%
tourists = {
    "Ann": [("Colosseum", "Forum", "Capitol"), ("Vatican", "Castle")],
    "Bob": [("Colosseum", "Forum"), ("Trevi", "Pantheon", "Navona")],
    "Cat": [("Pantheon", "Navona"), ("Vatican", "Castle", "Navona")],
}
# bucket is the room for n-grams, of which so few trails need little
vectors, alphabet = ozsoy.algorithm_1_learn_vectors(tourists, bucket=10_000)

new = alphabet.spell(("Forum", "Capitol"))
cosines = [(alphabet.sequences[word], cosine) for word, cosine in vectors.most_similar(new)]
table(pd.DataFrame(cosines, columns=["trail", "cosine"]), "Nearest to Forum → Capitol.", digits=2)

# %% [markdown]
# The new walk has a vector, the mean of those of its n-grams, and it lies nearest to the trail
# with which it shares most of them.
#
# ## A whole city
#
# `FastTextSeq` is the same algorithm, in [less time and memory](../book/speed.md); the test suite
# holds it to the function above. As in the paper, it sees only the earlier half of the trails,
# which is called the **corpus**. We take the most walked trail through three places, and ask for
# its neighbours.

# %%
sequences = seqrec.sessionize(seqrec.load(dataset), min_length=min_length)
task = seqrec.split(sequences).task("I")
model = seqrec.FastTextSeq(dim=dim, max_n=max_n, sg=sg, epochs=epochs, seed=seed)
model.fit(task.corpus)

# The vocabulary is the corpus's distinct trails, most walked first.
favourite = max(model.vocabulary, key=lambda trail: len(trail) == len(set(trail)) == 3)
nearest = model.similar(favourite, k=2)

# %% tags=["remove-input"]
source = data.label(dataset)
say(
    "On {source:name} the model has learned a vector for each of {words}.",
    source=source,
    words=count(len(model.vocabulary), "distinct trail"),
)


def with_neighbours(title, trail, found):
    rows = enumerate(found.itertuples(), 1)
    return {title: trail} | {
        f"Neighbour {n}, cosine {r.similarity:.2f}": r.sequence for n, r in rows
    }


shown = with_neighbours("The favourite", favourite, nearest)
table(trails.listed(shown, dataset), "A popular trail and its nearest neighbours.")

# %% tags=["hide-input"]
alt = "Maps of a popular trail, and of the two trails whose vectors are nearest to it."
trails.on_map(shown, dataset, alt, against="The favourite")

# %% [markdown]
# ## A trail that nobody has walked
#
# This is the reason to prefer FastText to word2vec. Here is a trail from the later half that the
# corpus does not contain.

# %%
known = set(model.vocabulary)
unseen = max(
    task.truth["sequence"],
    key=lambda trail: (trail not in known, len(trail) == len(set(trail)) == 4),
)
around = model.similar(unseen, k=3)

# %% tags=["remove-input"]
shown = with_neighbours("The new trail", unseen, around)
table(trails.listed(shown, dataset), "A trail outside the corpus, and its nearest neighbours.")

# %% tags=["remove-input"]
placed = phrase(
    "The new trail shares a place with {sharing} of its {found}.",
    found=count(len(around), "nearest neighbour"),
    sharing=sum(bool(set(trail) & set(unseen)) for trail in around["sequence"]),
)
say(
    """{placed} That took no new training, so a new *user* can be served as soon as they have
    walked one trail. There is one limit: if every place in a trail is new, there is nothing to
    build on. gensim would still return neighbours, from random numbers; `FastTextSeq` returns
    none.""",
    placed=placed,
)

# %% [markdown]
# ## What training does
#
# Write $z_g$ for the vector of n-gram $g$, and $G_w$ for the n-grams of trail $w$ together with
# $w$ itself. The trail's vector is
#
# $$v_w = \frac{1}{|G_w|} \sum_{g \in G_w} z_g .$$
#
# Every $z_g$ starts as small random numbers. Training then plays a guessing game in each sentence.
# In **CBOW** (continuous bag of words), the n-grams of a person's other trails are averaged into a
# vector $h$, which has to tell the true trail $w$ from five trails $w'$ drawn at random. Each trail
# has a second vector $u$ for this purpose, and each step lowers
#
# $$\begin{aligned} & -\log \sigma(u_w \cdot h) \\
#   & - \sum_{w'} \log \sigma(-u_{w'} \cdot h), \end{aligned}$$
#
# where $\sigma$ squeezes a number into a probability. The first term rewards a match with the true
# trail, and the second punishes a match with a random one. **Skip-gram** turns the game round: one
# trail's vector has to guess each of the others. Either way, n-grams drift together when the people
# who walk them also walk the same other trails.
#
# Notice what the first formula does *before* any training. Two trails that share n-grams share
# terms of the sum, so they are similar already. A fair control is therefore the same model with no
# pass over the data, `epochs=0`. How many of a trail's ten neighbours does it find too?

# %%
untrained = replace(model, epochs=0).fit(task.corpus)


def agreement(trail):
    found = model.similar(trail)["sequence"]
    return found.isin(untrained.similar(trail)["sequence"]).mean()


overlap = pd.Series([agreement(trail) for trail in model.vocabulary[:100]]).mean()

# %% tags=["remove-input"]
spelling = phrase(
    """For the most walked trails, vectors that have learned nothing find {overlap:.0%} of the
    same neighbours.""",
    overlap=overlap,
)
moral = "So it is shared spelling, more than training, that makes such lists look sensible."
say("{spelling} {moral}", spelling=spelling, moral=moral if epochs and overlap > 0.5 else "")

# %% [markdown]
# ## Nearest places
#
# Single places are a sharper test, because two different places share no n-gram. Any link between
# them is either learned or luck. Here are the neighbours of the most visited place.

# %%
visits = task.corpus["sequence"].explode().value_counts()
famous = visits.index[0]
models = {"untrained": untrained, "trained": model}
places = {title: each.similar_items(famous, k=5)["item_id"] for title, each in models.items()}

# %% tags=["remove-input"]
names = data.item_names(dataset)
spelled = pd.DataFrame({title: data.names_of(ids, names) for title, ids in places.items()})
table(spelled, f"The places nearest to {data.names_of([famous], names)[0]}.")

# %% tags=["remove-input"]
rank = visits.rank(ascending=False, method="first")
before, after = (round(rank[ids].median()) for ids in places.values())
moved = phrase(
    """With all {places} ranked by their visits, the top one's neighbours have a median rank of
    {before} before training, and {after} after.""",
    places=count(len(visits), "place"),
    before=before,
    after=after,
)
moral = "Training has put the famous places next to each other."
say("{moved} {moral}", moved=moved, moral=moral if after < min(before, len(visits) / 10) else "")

# %% [markdown]
# ## A picture of the embedding
#
# To see thousands of trails at once, we project their vectors on the two directions in which they
# vary most. A trail is coloured if it passes exactly one of the four most visited places, and grey
# otherwise. Any grouping on the left comes from shared n-grams alone.

# %% tags=["hide-input"]
words = model.vocabulary[:5_000]
passed = [set(visits.index[:4]) & set(trail) for trail in words]
draw.embedding(
    {"Untrained": untrained.vectors(words), "Trained": model.vectors(words)},
    groups=[data.names_of(each, names)[0] if len(each) == 1 else None for each in passed],
    alt="Trails as points in two dimensions, before and after training, coloured by famous place.",
)

# %% [markdown]
# ## Is more training better?
#
# Follow one number as training goes on: the mean cosine between two trails taken at random. Near 0
# the vectors are spread out. At 1 they all point one way.

# %%
alike = {}
for passes in sorted({0, 1, 5, 10, 20, 50, epochs}):
    centre = (
        replace(model, epochs=passes).fit(task.corpus).vectors(model.vocabulary[:5_000]).mean(0)
    )
    alike[passes] = centre @ centre  # for unit vectors, the mean cosine of all pairs

# %% tags=["hide-input"]
plots.curves(
    pd.DataFrame({"epochs": alike.keys(), "mean": alike.values()}),
    x="epochs",
    interval=None,
    xlabel="passes over the corpus (epochs)",
    ylabel="mean cosine of two trails",
    alt="The mean cosine between two random trails, against the number of training passes.",
)

# %% tags=["remove-input"]
collapse = """Long training turns all the vectors one way. A likely reason: where trails seldom come
twice, the guessing game mainly rewards knowing which are common, and that is one direction."""
say(
    "The mean cosine is {start:.2f} before training, and {end:.2f} after 50 passes. {moral}",
    start=alike[0],
    end=alike[50],
    moral=collapse if alike[50] > 0.9 else "",
)
record(mean_cosine=alike[epochs], neighbours_shared_with_untrained=overlap)

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
findings(
    {
        "An unseen sequence gets a vector from its sub-sequences.": placed,
        "Training reveals the relations among items.": moved,
        "The neighbours come from learned vectors.": spelling,
    }
)

# %% [markdown]
# **A parameter worth changing.** `seqrec run training -p sg=true` trains skip-gram. The chapter on
# [parameters](parameters.ipynb) scores all the settings that the paper tried.
#
# The [next chapter](recommendation.ipynb) turns the vectors into recommendations.
#
# ## Exercises
#
# **1.** How similar is the new trail to its own reverse, with `max_n` of 1, 2 and 9? Predict the
# first answer before you run it.

# %% tags=["hide-cell"]
# Solution
reverse = {}
for n in 1, 2, 9:
    there, back = replace(model, max_n=n).fit(task.corpus).vectors([unseen, unseen[::-1]])
    reverse[n] = there @ back

say(
    """The cosines are {cosines:.2f}. With 1-grams alone a trail and its reverse have the same
    pieces, and only longer n-grams can tell them apart.""",
    cosines=list(reverse.values()),
)

# %% [markdown]
# **2.** gensim's default, `min_count=5`, ignores a trail that occurs fewer than five times. How
# many trails does it leave to recommend, and how long is the longest?

# %% tags=["hide-cell"]
# Solution
common = replace(model, min_count=5).fit(task.corpus).vocabulary
say(
    "It leaves {left} of {every}, and the longest has {longest}.",
    left=len(common),
    every=count(len(model.vocabulary), "trail"),
    longest=count(max(map(len, common), default=0), "place"),
)
