# %% [markdown]
# # Trails as words
#
# Most recommenders answer "which place next?". A tourist would rather be told "here are ten walks
# that you might like", and a listener "here are ten playlists". That is harder than it sounds.
# Places are few and much visited, but a walk is an *ordered choice* of places, and nearly every
# walk is taken once. How can a model learn anything about things that never come twice?
#
# Language has the same trouble with rare words. Ozsoy's paper borrows its remedy, FastText, by
# treating a walk as a word that is spelled with places. This chapter builds that analogy on real
# walks and checks that the remedy has something to work with.

# %% tags=["parameters"]
dataset = "rome"
min_length = 2
max_n = 3

# %%
from functools import partial

import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import record, say, table
from seqrec.plots import trails

# %% [markdown]
# ## From photographs to trails
#
# The Roman data comes from photographs that tourists put on Flickr. Its authors, the TripBuilder
# project, matched each photograph to a sight and cut each person's visits into *trails*. The paper
# used LearNext-Rome, which we could not find; TripBuilder-Rome comes from the same crawl but merges
# nearby sights into one place, which we call by the first of them. That gives some odd names: the
# Forum appears as *Regia*, and a spot by St Peter's as *Giubileo dei Giovani 1984*.
#
# A log has a row for each visit. `sessionize` turns it into a row for each trail, which the rest
# of the book calls a **sequence** of **items**.

# %%
log = seqrec.load(dataset)
sequences = seqrec.sessionize(log, min_length=min_length)
named = partial(trails.named, names=data.item_names(dataset))

# %% tags=["remove-cell"]
say(
    dataset=data.label(dataset),
    visits=len(log),
    items=log["item_id"].nunique(),
    sequences=len(sequences),
    users=sequences["user_id"].nunique(),
    min_length=min_length,
    max_n=max_n,
)

# %% [markdown]
# The log {glue:text}`dataset` has {glue:text}`visits` visits to {glue:text}`items` places. Keeping
# trails of {glue:text}`min_length` places or more leaves {glue:text}`sequences` trails by
# {glue:text}`users` people. Here is one person, picked because their trails are easy to draw.

# %% tags=["hide-input"]
(user,) = trails.legible_users(sequences)
own = sequences[sequences["user_id"] == user]["sequence"].head(4)
walks = {f"trail {number}": trail for number, trail in enumerate(own, 1)}
table(pd.Series(walks, name="places").map(named))

# %% tags=["hide-input"]
trails.on_map({"One person's trails": walks}, dataset, "One person's trails as arrows on a map.")

# %% [markdown]
# Each arrow joins two visits in a row; it is not the route through the streets. Pale dots are the
# other places, and numbers that would overlap are moved a little apart.
#
# ## The analogy
#
# Read that person's record as text. Each place is a letter, each trail is a word, and all of the
# trails together are a sentence. This is the paper's Table 1.
#
# | in language | in a log | above |
# |---|---|---|
# | sentence | all that one user did | the whole map |
# | word | a sequence: a trail, a playlist, a session | one colour |
# | sub-word, or n-gram | a run of n items within a sequence | a few arrows in a row |
# | character | an item: a place, a track, a product | a numbered dot |
#
# We can take it literally, and give each of these places a letter.

# %% tags=["hide-input"]
places = dict.fromkeys(item for trail in own for item in trail)
letter = {item: chr(ord("a") + number % 26) for number, item in enumerate(places)}
print(" ".join("".join(letter[item] for item in trail[:40]) for trail in own))

# %% [markdown]
# That is the sentence which FastText reads. It learns an **embedding**: a vector of numbers for
# each word, such that alike words have nearby vectors. Words count as alike when they appear in the
# same sentences, so here two trails are alike when the same people walk them.
#
# ## Why whole words are not enough
#
# FastText's forerunner, word2vec, keeps one vector a word, and needs to meet a word many times to
# place it. How often is a trail walked?

# %%
walked = sequences["sequence"].value_counts()
table(pd.DataFrame({"trail": map(named, walked.index[:5]), "times walked": walked.to_numpy()[:5]}))

# %% tags=["remove-cell"]
say(distinct=len(walked), once=f"{(walked == 1).mean():.0%}", five=f"{(walked >= 5).mean():.1%}")

# %% [markdown]
# Those are the favourites. But of {glue:text}`distinct` distinct trails, {glue:text}`once` are
# walked exactly once, and only {glue:text}`five` reach the five occurrences that gensim, the
# paper's library, asks for by default. A vector learned from one occurrence is mostly noise, and a
# trail that is first walked tomorrow has no vector at all.
#
# ## Cutting a word into n-grams
#
# FastText gets round this by also giving a vector to each **n-gram**, a run of n letters. *Booking*
# may be new, but *book* and *ing* are not. FastText first puts a mark at each end of the word, so
# that "starts at the Colosseum" differs from "passes the Colosseum". A mark alone does not count.


# %%
def ngrams(sequence, n):
    marked = ("(start)", *sequence, "(end)") if n > 1 else sequence
    return [marked[first : first + n] for first in range(len(marked) - n + 1)]


table(pd.Series(ngrams(named(own.iloc[0][:12]), 2), name="the 2-grams of trail 1"))

# %%
trails.ngrams(named(own.iloc[0]), max_n)

# %% [markdown]
# Each bar is one n-gram, up to a length of {glue:text}`max_n`. The 1-grams say *where* the person
# went, and the longer ones say *in what order*. The trail's vector will be the mean of the vectors
# of all of these bars, and one more for the trail as a whole.
#
# ## Do the pieces come again?
#
# The plan works only if tomorrow's trails are made of today's pieces. We divide the trails into an
# earlier and a later half, and ask how much of the later half has been seen before.

# %%
parts = seqrec.split(sequences).sequences
earlier, later = parts["sequence"][parts["part"] == "A"], parts["sequence"][parts["part"] != "A"]


def seen_before(cut):
    known = {piece for trail in earlier for piece in cut(trail)}
    return pd.Series([piece in known for trail in later for piece in cut(trail)]).mean()


shares = {f"{n}-grams": seen_before(lambda trail, n=n: ngrams(trail, n)) for n in range(1, 7)}
shares = pd.Series(shares | {"whole trails": seen_before(lambda trail: [trail])}, name="mean")

# %% tags=["hide-input"]
plots.dots(
    shares.to_frame().dropna(),
    interval=None,
    xlabel="share of the later half that the earlier half contains",
    alt="The share of later n-grams that were seen before, for n from 1 to 6 and for whole trails.",
)

# %% tags=["remove-cell"]
say(
    seen_whole=f"{shares['whole trails']:.0%}",
    seen_items=f"{shares['1-grams']:.1%}",
    seen_pairs=f"{shares['2-grams']:.0%}",
    seen_fives=f"{shares.fillna(0)['5-grams']:.0%}",
)
record(seen_whole=shares["whole trails"], seen_pairs=shares["2-grams"])

# %% [markdown]
# Only {glue:text}`seen_whole` of the later trails had been walked before, but
# {glue:text}`seen_items` of their places and {glue:text}`seen_pairs` of their 2-grams had. By
# length five the share is {glue:text}`seen_fives`. So the short n-grams are what can carry
# knowledge over to a new trail, and the long ones mostly name one trail each.
#
# ```{warning}
# The analogy is easy to get wrong in code. Join the ids into a string such as `"123 456"`, and
# FastText takes n-grams of *digits*: place 123 then resembles place 1234. `seqrec` takes n-grams
# of whole items, whatever their ids look like.
# ```
#
# ## The paper says, we measure
#
# ```{list-table}
# :header-rows: 1
#
# * - the paper says
#   - we measure
# * - A user's record can be read as a sentence whose words are sequences.
#   - It can, but the language is odd: {glue:text}`once` of its words occur once.
# * - Sub-sequences give a vector to a sequence that was never seen.
#   - There is much to build on: {glue:text}`seen_pairs` of later 2-grams are known, against
#     {glue:text}`seen_whole` of whole trails.
# ```
#
# **A parameter worth changing.** `seqrec run analogy -p min_length=1` keeps the trails of a single
# place. They are words of one letter, and they repeat far more often.
#
# The [next chapter](training.ipynb) trains the vectors.
#
# ## Exercises
#
# **1.** FastText learns from a word's neighbours in its sentence, so a sentence of one word
# teaches it nothing. What share of the people in the earlier half have a single trail?

# %% tags=["hide-cell"]
words = parts[parts["part"] == "A"].groupby("user_id").size()
print(f"{(words == 1).mean():.0%} of the sentences have one word")

# %% [markdown]
# **2.** Walk each trail backwards. Which share of its 1-grams and of its 2-grams survive? What
# does that say about where the model can see order?

# %% tags=["hide-cell"]
for n in 1, 2:
    kept = [
        len(set(ngrams(trail, n)) & set(ngrams(trail[::-1], n))) / len(set(ngrams(trail, n)))
        for trail in sequences["sequence"]
    ]
    print(f"{n}-grams: {sum(kept) / len(kept):.0%} survive")
# With max_n=1 a trail and its reverse have the same pieces: order lives in the longer n-grams.
