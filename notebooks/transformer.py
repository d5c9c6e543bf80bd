# %% [markdown]
# # Does a transformer do better?
#
# The sequence paper ends with a wish: to try a transformer on its problem, a list of whole
# sequences. A transformer reads a user's history and writes what comes next, an item at a time, as
# a language model writes words. Does it beat [consensus](consensus.ipynb), which only counts and
# weighs real sequences? The model in this chapter is our own addition.
#
# It needs PyTorch: install the extra with `uv sync --extra transformer`.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run transformer`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = "rome"
seeds = 3  # how many times the transformer is trained
sample = 300  # test users
min_length = 2
k = 10

# %%
from dataclasses import dataclass

import numpy as np
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book import page
from seqrec.book.page import count, findings, phrase, record, say, standings, table, versus
from seqrec.sequences.cover import Cover
from seqrec.sequences.decoder import DecodedModel
from seqrec.sequences.transformer import Transformer

sequences = seqrec.sessionize(seqrec.load(dataset), min_length=min_length)
task = seqrec.split(sequences).task("II")

quick = dataset == "demo"  # the simulated log only shows that the chapter runs
size = {"epochs": 2, "dim": 16, "layers": 1, "samples": 32} if quick else {}
users = task.history["user_id"].drop_duplicates().sample(frac=1, random_state=0)
users = users[: min(sample, 20) if quick else sample]
truth = task.truth[task.truth["user_id"].isin(users)]

# %% [markdown]
# ## How it learns
#
# 1. A user's sequences are joined into one stream, with a *stop* mark after each.
# 2. At each place in the stream, the network attends to what came before and predicts the next
#    item, or the stop.
# 3. It can predict in two ways: **name** an item of the catalogue, or **copy** one from the stream.
#    Copying lets it learn that people come back, without learning it for each item apart.
# 4. Some users are held out. Training ends when it no longer gets better at predicting them.
#
# Training is random, so we do it several times.

# %%
models = [Transformer(seed=seed, **size).fit(task.known) for seed in range(seeds)]
no_copy = Transformer(seed=0, copy=False, **size).fit(task.known)

# %% tags=["hide-input"]
losses = pd.concat(
    pd.DataFrame({"loss": model.losses_, "epoch": range(1, len(model.losses_) + 1), "run": run})
    for run, model in {"with copying": models[0], "without": no_copy}.items()
)
plots.curves(
    losses,
    x="epoch",
    value="loss",
    hue="run",
    interval=None,
    xlabel="passes over the data",
    ylabel="validation loss, in nats",
    alt="The loss on held-out users after each pass over the data, with and without copying.",
)

# %% tags=["remove-input"]
say(
    """The loss is its surprise at the true next item, so lower is better. On {data:name}, it
    ends as unsure as a choice among {copying:.0f} equally likely items, or among {plain:.0f}
    without copying. The catalogue has {items}. {quick}""",
    data=data.label(dataset),
    copying=np.exp(min(models[0].losses_)),
    plain=np.exp(min(no_copy.losses_)),
    items=count(task.known["sequence"].explode().nunique(), "item"),
    quick="On this log the network is tiny and barely trained, to be quick." if quick else "",
)

# %% [markdown]
# ## From a network to a list
#
# The network gives the chance of any next sequence, but a list needs a few that cover those chances
# well. So it draws many sequences, and hands them to the decoder of
# [consensus](consensus.ipynb), which picks the list that agrees most with them. The two models thus
# differ only in how they estimate what comes next.
#
# The draws obey [a query](trips.ipynb) too. Here are routes of four items from the most popular
# start, with none twice.

# %%
start = task.known["sequence"].str[0].mode()[0]
routes = models[0].recommend(k=3, start=start, length=4, revisits=False)

# %% tags=["remove-input"]
names = data.item_names(dataset)
for rank, route in zip(routes["rank"], routes["sequence"], strict=True):
    say("**{rank}.** {route}", rank=rank, route=tuple(data.names_of(route, names)))

# %% [markdown]
# ## One more signal for consensus
#
# A model that loses alone may still know something new. `consensus` estimates how much of the next
# sequence each item will make up, and so does the transformer. This experiment gives the
# transformer a part in that estimate, and leaves all else to `consensus`.


# %%
@dataclass(eq=False, kw_only=True)
class Blend(DecodedModel):
    consensus: seqrec.Consensus
    transformer: Transformer
    part: float = 0.3

    def _references(self, queries):
        pools = self.consensus._references(queries), self.transformer._references(queries)
        return [self.mix(ours, theirs.rates) for ours, theirs in zip(*pools, strict=True)]

    def mix(self, pool, signal):
        ours, theirs = (pd.Series(each.values, each.items) for each in (pool.rates, signal))
        theirs *= ours.sum() / theirs.sum()
        both = ((1 - self.part) * ours).add(self.part * theirs, fill_value=0)
        rates = pool.rates._replace(items=both.index.to_numpy(), values=both.to_numpy())
        return pool._replace(rates=rates)


consensus = seqrec.Consensus().fit(task.known)
blend = Blend(consensus=consensus, transformer=models[0]).fit(task.known)

# %% [markdown]
# ## The verdict
#
# The test is configuration II, and each true sequence is scored by its best match in the list. The
# transformer's score is its mean over the seeds. The covering rule, a strong rival that learns
# nothing, is there for scale.


# %%
def score(model):
    lists = model.recommend(task.history, k, users)
    return seqrec.evaluate(lists, truth, match="best")[["rougeL_f"]]


by_seed = [score(model) for model in models]
scores = {
    "transformer": sum(by_seed) / seeds,
    "consensus": score(consensus),
    "consensus with the transformer": score(blend),
    "transformer without copying": score(no_copy),
    "cover": score(Cover().fit(task.known)),
}
table(standings(scores, against="consensus"), "Mean score of each model, with 95% intervals.")

# %% tags=["remove-input"]
duel, rule = versus(scores, "transformer", "consensus"), versus(scores, "transformer", "cover")
signal = versus(scores, "consensus with the transformer", "consensus")
first_seed = scores | {"transformer": by_seed[0]}
copying = versus(first_seed, "transformer", "transformer without copying")
means = [each["rougeL_f"].mean() for each in by_seed]
say(
    """On {data:name}, over {users}, **{duel:short}** ({duel.evidence}). With {seeds}, it scores
    {means}. {rule!c}. {caveat}""",
    data=data.label(dataset),
    users=count(duel.users, "user"),
    duel=duel,
    seeds=count(seeds, "seed"),
    means=[phrase("{mean:.3f}", mean=mean).text for mean in means],
    rule=rule,
    caveat="Consensus was developed on this data set, with far more trials than the transformer."
    if (known := data.named_set(dataset)) and known.role == "development"
    else "",
)
record(transformer=duel.score, consensus=duel.against, blend=signal.score)
page.tolerate(max(means) - min(means))

# %% [markdown]
# The music sample takes too long for a chapter. A benchmark stores
# [the same test on it](../book/peers.md#the-transformers-lists-on-the-music-sample), and sets the
# transformer [beside SASRec](../book/peers.md#the-next-song) at predicting the next song.
#
# ## The paper asks, we measure
#
# The last two rows are from the first seed alone.

# %% tags=["remove-input"]
findings(
    {
        "Would a transformer do well on lists of sequences?": duel,
        "Does copying from the history help? (our question)": copying,
        "Does it help `consensus`, as a signal? (our question)": signal,
    },
    headings=("the question", "we measure"),
)

# %% [markdown]
# This is a small network on a small log, so it says little about a large one on millions of
# sequences. To see how the answer moves with the data, run
# `seqrec run transformer -p dataset=pisa`, or give it your own log.
