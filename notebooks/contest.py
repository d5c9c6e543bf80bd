# %% [markdown]
# # Does the lead hold on unseen data?
#
# A model always looks good on the data that it was built on. We built
# [the consensus model](consensus.ipynb) and [the learned ranker](learned.ipynb) while looking at
# their scores on Rome, Florence, Pisa, the music sample, Deskdrop and Taobao. So four other logs
# were set aside: photographers' trips in Toronto, Glasgow and Osaka, and purchases on Tmall. No
# model was scored on them until all were final. This chapter is that test, whichever way it falls.
# The models' one later change is how they round, so that every CPU breaks a tie alike.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run contest`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["toronto", "glasgow", "osaka", "tmall"]
models = []  # more entrants: names, or FILE.py:Class
target = None  # the action to predict, where a log has several
min_length = 2  # shorter sequences are left out of the contest of lists
folds = 10  # of the trips
k = 10  # the length of a list
seed = 0
scheduler = None  # the address of a Dask cluster
cache = None  # a folder for finished work

# %%
from IPython.display import display

import seqrec
from seqrec import plots
from seqrec.book import contest
from seqrec.book.page import count, label, phrase, record, say, share, table
from seqrec.study import usual_models

# %% [markdown]
# ## The rules
#
# 1. **Every model takes part** that can do the task, the papers' models included.
# 2. **Each rival is at its best.** Its few settings are chosen on validation data, which is carved
#    from the training data just as the test data was carved from the whole log.
# 3. **The lead is over the strongest rival**, the one with the best score on the test itself. That
#    choice favours the rivals. The 95% interval is that of the difference on the same users, and
#    where it includes zero the two tie.
#
# One call does all this, for any task. [Your own model](../book/studies.md) can join through the
# parameter `models`.


# %%
def study(source, family, **options):
    field = [*usual_models(family), *models]
    options |= {"k": k, "seed": seed, "client": scheduler, "cache": cache}
    return seqrec.run_study(source, field, tune=True, optional=True, **options)


cities, shops = contest.logs(dataset, target)
if list(cities) == ["demo"]:  # the simulated log only shows the steps
    folds = 2

# %% tags=["remove-input"]
say("{status}", status=contest.status(dataset))

# %% [markdown]
# ## Lists of sequences
#
# From a user's history, offer a list of sequences; each later sequence of theirs is scored by
# [ROUGE-L F](rouge.ipynb) against its best match in the list. The paper's split lets one user's
# history be dated after another's truth. The strict split does not: it has one cut-off for all.

# %%
lists, strict = {}, {}
for name, log in cities.items():
    sequences = seqrec.sessionize(log, min_length=min_length)
    lists[name] = study(sequences, "sequences", matches="best", variants="L")
    strict[name] = study(sequences, "sequences", matches="best", variants="L", strict=True)
lists, strict = contest.with_total(lists), contest.with_total(strict)

# %% tags=["remove-input"]
on_lists, on_strict = contest.duels(lists, "consensus"), contest.duels(strict, "consensus")
if cities:
    say("**The paper's split.** {found}", found=contest.verdicts(on_lists))
    say("**The strict split.** {found}", found=contest.verdicts(on_strict))
    display(table(contest.grid(lists), "ROUGE-L F of the best match, with the paper's split."))
    display(table(contest.choices(lists), "The settings that validation chose for those lists."))
else:
    say("None of these logs is studied as sequences.")

# %% [markdown]
# ## Trips, beside the published figures
#
# Given where a trip starts, where it ends and how many places it has, name the places in order.
# This is the benchmark of Chen, Ong and Xie (CIKM 2016). **F1** counts the right places, and
# **pairs-F1** the pairs of places that are in the right order. The start and the end count too, so
# even a random trip scores well.

# %%
trips = contest.with_total(
    {
        name: study(seqrec.sessionize(log), "sequences", task="trip", folds=folds)
        for name, log in cities.items()
    }
)

# %% tags=["remove-input"]
on_trips, on_pairs = (contest.duels(trips, "consensus", each) for each in ("f1", "pairs_f1"))
published = contest.published(trips)
if cities:
    say("**F1.** {found}", found=contest.verdicts(on_trips, "trip"))
    say("**Pairs-F1.** {found}", found=contest.verdicts(on_pairs, "trip"))
    display(table(contest.trip_table(trips, published), "Trips, with 95% intervals."))
if published:
    say(
        """{found}

        We divide the trips into {folds} and hold out one at a time, where they leave out a single
        trip, so our models learn from fewer. Their methods also read each place's category and
        position, which ours do not. Later papers report gains on these cities that we could not
        check, so we claim no record.""",
        found=contest.against_published(trips, published),
        folds=count(folds, "fold"),
    )

# %% [markdown]
# ## Items
#
# The log is cut where the last fifth of the target actions begins. From all that users did before,
# rank the items on which they will do the target action. A log without times has one target action
# a user hidden instead. The score is NDCG, which is 1 when the true items head the list.

# %%
items = {name: study(log, "actions", target=goal) for name, (log, goal) in shops.items()}

# %% tags=["remove-input"]
on_items = contest.duels(items, "learned")
say("{found}", found=contest.verdicts(on_items))
for name, scores in items.items():
    say("{found}", found=contest.repeats(name, scores))
    caption = phrase("Items on {data:name}, with 95% intervals.", data=name).text
    display(table(contest.item_table(scores), caption))
if items:
    display(table(contest.choices(items), "The settings that validation chose for those items."))

# %% [markdown]
# ## The verdict

# %%
duels = {
    "lists": on_lists,
    "lists, strict split": on_strict,
    "trips": on_trips,
    "items": on_items,
}
leads = contest.leads(duels)

# %% tags=["hide-input"]
plots.dots(
    leads.assign(row=leads["task"] + ": " + leads["data"].map(label)),
    label="row",
    value="lead",
    reference=0,
    xlabel="lead over the strongest rival",
    alt="Our model's lead over its strongest rival in each contest, with 95% intervals.",
)

# %% tags=["remove-input"]
headline = table(
    contest.headline(leads),
    "Our model and its strongest rival: ROUGE-L F for lists, F1 for trips and NDCG for items.",
)
display(headline)
say("{tally}", tally=(tally := contest.tally(duels)))
share(headline=headline, tally=tally)
record(**contest.recorded(leads))

# %% [markdown]
# A tie on a few dozen users says that the log is too small to tell, not that the models are equal.
# [Other libraries' models](../book/peers.md) meet ours on the same splits, and
# [a study of your own](../book/studies.md) takes one command. To enter a model here, use
# `seqrec run contest -p models=mine.py:Mine`.
