# %% [markdown]
# # Trails as words
#
# Most recommenders answer "which place next?". A tourist would rather be told "here are ten walks
# that you might like", and a listener "here are ten playlists". That is harder than it sounds.
# Places are few and much visited, but a walk is an *ordered choice* of places, and there is no end
# to those. How can a model learn anything about things that seldom come twice?
#
# Language has the same trouble with rare words. Ozsoy's paper, [Beyond Next Item
# Recommendation](https://arxiv.org/abs/2008.13281), borrows its remedy, FastText, by treating a
# walk as a word that is spelled with places. This chapter builds that analogy and checks that the
# remedy has something to work with.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run analogy`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = "rome"
min_length = 2  # shorter trails are left out
max_n = 3  # the longest n-gram in the picture

# %%
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.page import count, findings, listing, phrase, record, say, table
from seqrec.papers import ozsoy
from seqrec.plots import sequences as draw
from seqrec.plots import trails

# %% [markdown]
# ## From photographs to trails
#
# The book's Roman data comes from photographs that tourists put on Flickr. Its authors, the
# TripBuilder project, matched each photograph to a sight and cut each person's visits into
# *trails*. The paper used LearNext-Rome, which we could not find. TripBuilder-Rome comes from the
# same crawl but merges nearby sights into one place, which we call by the first of them. That gives
# some odd names: the Forum appears as *Regia*, and a spot by St Peter's as *Giubileo dei Giovani
# 1984*.
#
# A log has a row for each visit. `sessionize` turns it into a row for each trail. So that it can
# speak of playlists too, the book also calls a trail a **sequence**, and a place an **item**.

# %%
log = seqrec.load(dataset)
sequences = seqrec.sessionize(log, min_length=min_length)

(user,) = trails.legible_users(sequences)
profile = ozsoy.profiles(sequences)[user][:3]
walks = {f"Trail {number}": trail for number, trail in enumerate(profile, 1)}

# %% tags=["remove-input"]
source = data.label(dataset)
say(
    """From {source:name} we keep {kept} of {shortest} or more, by {people}. Here is one person,
    picked for being easy to draw.""",
    source=source,
    kept=count(len(sequences), "trail"),
    shortest=count(min_length, "place"),
    people=count(sequences["user_id"].nunique(), "person", "people"),
)
table(trails.listed(walks, dataset), "One person's trails.")

# %% tags=["hide-input"]
trails.on_map(walks, dataset, "A map of each of one person's trails, with its steps numbered.")

# %% [markdown]
# An arrow joins two visits in a row; it is not the route through the streets. Markers that would
# touch are moved a little apart.
#
# ## The analogy
#
# Read that person's record as text. Each place is a letter, each trail is a word, and all of the
# trails together are a sentence. This is the paper's Table 1.
#
# | in language | in a log | above |
# |---|---|---|
# | sentence | all that one user did | all the maps |
# | word | a sequence: a trail, a playlist | one map |
# | sub-word, or n-gram | a run of n items in a sequence | a few steps in a row |
# | character | an item: a place, a track | a marker |
#
# We can take it literally, and give each of these places a letter.

# %%
places = dict.fromkeys(place for trail in profile for place in trail)
letters = {place: chr(ord("a") + number) for number, place in enumerate(places)}
words = ["".join(letters[place] for place in trail) for trail in profile]
print(*words)

# %% [markdown]
# That is the sentence which FastText reads. It learns an **embedding**: a vector of numbers for
# each word, such that alike words have nearby vectors. Words count as alike when they appear in the
# same sentences, so here two trails are alike when the same people walk them.
#
# ## Why whole words are not enough
#
# FastText's forerunner, word2vec, keeps one vector a word. It needs to meet a word many times to
# place it, and has no vector at all for a word that it has never met. How often is a trail walked?

# %%
walked = sequences["sequence"].value_counts()
once = (walked == 1).mean()

names = data.item_names(dataset)
favourites = [(trails.named(trail, names), times) for trail, times in walked.head(5).items()]
table(pd.DataFrame(favourites, columns=["trail", "times"]), "The trails that are walked most.")

# %% tags=["remove-input"]
say(
    """Those are the favourites. Of {distinct}, {once:.0%} are walked exactly once. gensim, the
    library that the paper uses, ignores a word by default unless it occurs five times, and that
    would leave {common:.1%} of them.""",
    distinct=count(len(walked), "distinct trail"),
    once=once,
    common=(walked >= 5).mean(),
)

# %% [markdown]
# ## Cutting a word into n-grams
#
# FastText gets round this by also giving a vector to each **n-gram**, a run of n letters. *Booking*
# may be new, but *book* and *ing* are not. It first puts a mark at each end of the word, so that
# "starts at the Colosseum" differs from "passes the Colosseum". The paper draws this in its Figures
# 2 and 3. Here it is in code, from `seqrec.papers`, where each part of the paper is one function.

# %%
listing(ozsoy.ngrams, ozsoy.figure_3_subsequences)

# %%
ozsoy.figure_3_subsequences(("Colosseum", "Forum", "Trevi"), n=2)

# %% [markdown]
# And here are the n-grams of the first trail above, each as a bar.

# %% tags=["hide-input"]
draw.ngrams(trails.named(profile[0], names), max_n)

# %% [markdown]
# A 1-gram says *where* the person went, and a longer one says *in what order*. A trail's vector
# will be the mean of the vectors of its n-grams, and of one more for the trail as a whole.
#
# ## Do the pieces come again?
#
# The plan works only if tomorrow's trails are made of today's pieces. We divide the trails into an
# earlier and a later half, and ask how much of the later half has been seen before.

# %%
half = len(sequences) // 2  # they are in order of time
earlier, later = sequences.iloc[:half], sequences.iloc[half:]


def pieces(rows, n):
    cut = (ozsoy.figure_3_subsequences(trail, n) for trail in rows["sequence"])
    return pd.Series([piece for each in cut for piece in each], dtype=object)


seen = {f"{n}-grams": pieces(later, n).isin(pieces(earlier, n)).mean() for n in range(1, 7)}
seen["whole trails"] = later["sequence"].isin(earlier["sequence"]).mean()

# %% tags=["hide-input"]
plots.dots(
    pd.Series(seen, name="mean").dropna().to_frame(),
    interval=None,
    xlabel="share of the later half that the earlier half contains",
    alt="The share of later n-grams that were seen before, for n from 1 to 6 and for whole trails.",
)

# %% tags=["remove-input"]
known = phrase(
    "Of the later half's 2-grams {pairs:.0%} had been seen before, and of its trails {whole:.0%}.",
    pairs=seen["2-grams"],
    whole=seen["whole trails"],
)
moral = "So short n-grams can carry what was learned over to a trail that is new."
say("{known} {moral}", known=known, moral=moral if seen["2-grams"] > seen["whole trails"] else "")
record(seen_whole=seen["whole trails"], seen_pairs=seen["2-grams"])

# %% [markdown]
# ## A trap
#
# The analogy is easy to get wrong in code. Join the ids into a string such as `"123 456"`, and
# FastText takes n-grams of *digits*, so that place 123 resembles place 1234. An item has to be one
# character, whatever its id looks like. `FastTextSeq`, the fast model that the rest of the book
# uses, sees to that. Before any training, it finds two trails alike only if they share whole items.
# Similarity runs up to 1, and is near 0 for trails with nothing in common.

# %%
examples = [("123", "456", "7"), ("123", "456", "8"), ("1234", "4567", "77")]
corpus = pd.DataFrame({"user_id": "Ann", "sequence": examples})
model = seqrec.FastTextSeq(dim=4096, epochs=0).fit(corpus)  # long vectors have less noise
table(model.similar(examples[0]), "Similarity to the trail 123 → 456 → 7.", digits=1)

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
findings(
    {
        "A user's record can be read as a sentence whose words are sequences.": phrase(
            "It can. In {source:name}, {once:.0%} of the distinct words occur once.",
            source=source,
            once=once,
        ),
        "Sub-sequences give a vector to a sequence that was never seen.": known,
    }
)

# %% [markdown]
# **A parameter worth changing.** `seqrec run analogy -p min_length=1` keeps the trails of a single
# place, which are words of one letter. See how many whole trails then come again.
#
# The [next chapter](training.ipynb) trains the vectors.
#
# ## Exercises
#
# **1.** FastText learns from a word's neighbours in its sentence, so a sentence of one word
# teaches it nothing. What share of the people in the earlier half have a single trail?

# %% tags=["hide-cell"]
# Solution
single = (earlier.groupby("user_id").size() == 1).mean()
say("{single:.0%} of them have one trail, and add nothing to the training.", single=single)

# %% [markdown]
# **2.** Walk each trail backwards. What share of its 1-grams and of its 2-grams survive? What does
# that say about where the model can see order?

# %% tags=["hide-cell"]
# Solution
survive = {1: [], 2: []}
for trail in sequences["sequence"]:
    for n, shares in survive.items():
        there, back = (set(ozsoy.figure_3_subsequences(way, n)) for way in (trail, trail[::-1]))
        shares.append(len(there & back) / len(there))

say(
    """On average {ones:.0%} of a trail's 1-grams survive, and {twos:.0%} of its 2-grams. A model
    with 1-grams alone is blind to order.""",
    ones=pd.Series(survive[1]).mean(),
    twos=pd.Series(survive[2]).mean(),
)
