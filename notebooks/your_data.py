# %% [markdown]
# # Which recommender suits this log?
#
# This is a report on **{glue:text}`log_name`**, which has {glue:text}`events` events by
# {glue:text}`users` users on {glue:text}`items` items. It hides the later part of the log, asks
# each model to predict it, and says which comes closest and how sure that is.
#
# :::{admonition} In short
# **What will a user do in their next sessions?** {glue:text}`sequence_verdict`
#
# **Which items will a user choose?** {glue:text}`action_verdict`
# :::
#
# Both scores run from 0, nothing found, to 1, a perfect list. ROUGE-L F measures how closely the
# recommended sessions match a user's real ones, and NDCG how high the items that they really chose
# stand in their list. Names such as `popular` are models, and are explained below.
#
# To get the same report on a file of your own, run `seqrec book events.csv`. The manual lists
# [the formats and options](../book/logs.md).

# %% tags=["parameters", "hide-input"]
dataset = "demo"  # a data set's name, or the path of a log
names = None  # the path of a table of item ids and names
target = None  # the action to predict; by default the one that sounds most like a goal
k = 10  # the length of a list
match = "best"  # "best" rewards a varied list, "mean" a safe one
gap = "8h"  # without session ids, a longer pause starts a new sequence
min_length = 1  # shorter sequences are left out
max_events = 1_500_000  # of a larger log, the models see a random sample of users
seed = 0
scheduler = None  # a Dask scheduler's address, for the sequence models
cache = None  # a folder in which finished work is kept
columns = None  # this and the rest are the options of seqrec.load
dayfirst = None
encoding = None
time_unit = None
sheet = None

# %% tags=["hide-input"]

import pandas as pd
from IPython.display import display

import seqrec
from seqrec import data, plots
from seqrec.book import report
from seqrec.book.page import note, record, say, table
from seqrec.core.errors import MAX_K, check_choice, check_count
from seqrec.core.ids import locate
from seqrec.data.holdout import check_target, has_times, hold_out
from seqrec.study import by_model

check_count("k", k, high=MAX_K)
check_count("seed", seed, low=0)
check_choice("match", match, ["best", "mean"])

# %% [markdown]
# ## What the log holds
#
# A **sequence** is the items of one session, in order. Where the log has no session ids, a pause
# of more than {glue:text}`gap` starts a new one.

# %% tags=["hide-input"]
reading = {"dayfirst": dayfirst, "encoding": encoding, "time_unit": time_unit, "sheet": sheet}
log = seqrec.load(dataset, columns, **reading)
if target is not None:
    check_target(log, target)
if names is None:
    item_names = data.item_names(dataset, columns=columns, **reading)
else:
    item_names = data.read_names(names, encoding=encoding)
ordered = "timestamp" in log or "session_id" in log
sequences = seqrec.sessionize(log, gap, min_length) if ordered else None
table(data.describe_log(log, sequences))

# %% tags=["hide-input"]
counts = log["item_id"].value_counts()
for sentence in data.cautions(log, sequences):
    display(note(sentence))
nameless = (locate(item_names.index, counts.index) < 0).sum()
if names is not None and nameless:
    display(note(f"The table of names lacks {nameless:,} of the items; those show their ids."))
plots.log_profile(log, sequences)

# %% [markdown]
# The steeper the curve of events by item, the more a few favourites dominate, and the harder it is
# to beat a list of the most popular ones. These are the favourites here.

# %% tags=["hide-input"]
plots.top_items(counts.head(10).set_axis(data.names_of(counts.index[:10], item_names)))

# %% tags=["hide-input"]
studied = data.sample_users(log, max_events, seed)
if len(studied) < len(log):
    sequences = seqrec.sessionize(studied, gap, min_length) if ordered else None
    chosen = f"{studied['user_id'].nunique():,} users chosen at random"
    display(note(f"From here on the report uses {chosen}; -p max_events=N takes more."))

# %% [markdown]
# ## What will a user do in their next sessions?
#
# ### The test
#
# The models learn from the earlier half of the sequences (A) and from each user's first sequence in
# the later half (B). They must predict the rest (C and D). This is [the paper's
# split](cold_start.ipynb), from the study of sequence recommendation that this book re-runs. In it,
# every test user has a history.
#
# That split lets one user's known sequence be dated after another's hidden one, which a live
# service could never exploit. So the test is repeated with a **strict** split at one point in time,
# where newcomers count too.

# %% tags=["hide-input"]
paper, strict = report.Part("Sequences"), report.Part("The strict split")
if not ordered:
    paper.stop("it has neither times nor session ids (--columns timestamp=NAME names the times)")
parts = paper.run(seqrec.split, sequences)
task = paper.run(lambda: parts.task("II"))
paper.needs_users(task)
if paper:
    by_date = seqrec.split(sequences, strict=True)
    strict_task = strict.run(by_date.task, "II")
    strict.needs_users(strict_task)
    splits = {"The paper's split": parts.sequences, "The strict split": by_date.sequences}
    display(plots.split_timelines(splits))

# %% [markdown]
# ### The models
#
# Each model gives every test user {glue:text}`k` sequences, with its default settings. An
# *embedding* is a kind of map, on which similar sequences lie close together.
#
# | model | what it recommends |
# |---|---|
# | `random` | known sequences, drawn by chance |
# | `popular` | the most frequent sequences, the same for everyone |
# | `repeat` | the user's own sequences, newest first |
# | `tfidf` | sequences that share runs of items with the user's |
# | `knn` | the sequences of users with similar sessions |
# | `markov` | the likeliest chains of item after item |
# | `fasttext` | [the paper's method](recommendation.ipynb): the nearest sequences in an embedding |
# | `fasttext_mf` | the same embedding, combined with what similar users chose |
# | `consensus` | [our own](consensus.ipynb): the sequences with the highest expected score |
#
# The score is [ROUGE-L F](rouge.ipynb): how much of a hidden sequence a recommended one has, in
# the right order and without padding. It is 1 for a perfect match and 0 for no item in common.
# {glue:text}`matching`

# %% tags=["hide-input"]
models = {name: seqrec.sequences.create(name, seed) for name in seqrec.sequences.MODELS}
setting = {"matches": match, "k": k, "fit_on": "known", "variants": "L"}
setting |= {"client": scheduler, "cache": cache}
if paper:
    scores, lists = seqrec.run_study(sequences, models, with_lists=True, **setting)
    boards = {"The paper's split": seqrec.compare(by_model(scores))}
    if strict:
        strict_scores = seqrec.run_study(sequences, models, strict=True, **setting)
        boards["The strict split"] = seqrec.compare(by_model(strict_scores))
    alt = "Each sequence model's mean ROUGE-L F with its 95% interval, a panel a split."
    display(
        plots.dots(pd.concat(boards, names=["split"]), panel="split", xlabel="ROUGE-L F", alt=alt)
    )

# %% [markdown]
# ### How sure is that?
#
# Scores differ a lot from user to user, so the 95% intervals above can overlap where one model is
# reliably better. The fair test compares two models on the same users. Below, `gap` is a model's
# score less the leader's, and `from` and `to` bound its 95% interval. If that reaches zero, the two
# are tied.

# %% tags=["hide-input"]
sequence_verdict = paper.obstacle
if paper:
    board = boards["The paper's split"]
    winner = board.index[0]
    sequence_verdict = report.verdict(board, task.truth["user_id"].nunique(), "ROUGE-L F")
    display(table(report.leaderboard(board, "ROUGE-L F")), note(sequence_verdict))
if paper and strict:
    live = boards["The strict split"]
    again = report.verdict(live, strict_task.truth["user_id"].nunique(), "ROUGE-L F")
    display(note(f"The strict split: {again}"))
    place = report.leaderboard(live, "ROUGE-L F").loc[winner, "standing"]
    standing = "still leads" if place == "leads" else f"is {place}, and {live.index[0]} leads"
    sequence_verdict += f" With a strict cut-off in time, {winner} {standing}."

# %% [markdown]
# ### What the leader recommends
#
# These test users are drawn at random, so expect misses as well as hits.

# %% tags=["hide-input"]
if paper:
    display(
        table(report.sequence_examples(task, lists[lists["model"] == winner], item_names, seed))
    )
else:
    display(note("There is no leader, so there are no examples."))

# %% [markdown]
# ## Which items will a user choose?
#
# Where a log tells actions apart, one of them is the **target**, such as a purchase, and the others
# are evidence about it. [The book's second paper](multi_action.ipynb) is about using that evidence.
# {glue:text}`target_choice`
#
# Three models are plain rules: `popular` offers the most chosen items, `trending` the busiest of
# the last three days, and `own` those that the user has already touched. `als` learns from the
# target alone, and `mmf` from all actions. [`hybrid`](hybrid.ipynb) adds their order and timing,
# and [`learned`](learned.ipynb), our own, learns how to weigh such signals. Without times,
# `trending` and `hybrid` sit out.

# %% tags=["hide-input"]
items, evidence = report.Part("The choice of items"), report.Part("The actions' effects")
goal = data.likely_target(log) if target is None else target
if goal is None:
    items.stop("it does not tell actions apart (--columns action=NAME names their column)")
else:
    display(table(log["action"].value_counts().head(20).rename("events")))

# %% tags=["hide-input"]
effects = evidence.run(seqrec.actions.action_effects, studied, goal) if items else None
if effects is not None:
    single = effects[effects["kind"] == "action"].set_index("pattern").head(20)
    alt = "The effect of each action on the target, as a log odds ratio with its 95% interval."
    caption = (
        "An action to the right of zero makes the target more likely on the same item, all other "
        "actions being equal. One to the left is evidence against. These are not proven causes."
    )
    xlabel = "effect on the target (log odds ratio)"
    display(note(caption), plots.dots(single, value="effect", xlabel=xlabel, alt=alt))

# %% tags=["hide-input"]
held = items.run(hold_out, studied, goal, seed)
items.needs_users(held)
ranked = {}
for name, kind in seqrec.actions.MODELS.items():
    if items and (has_times(held.train) or not kind.needs_times):
        model = report.Part(f"The model {name}").run(kind(goal, seed=seed).fit, held.train)
        if model is not None:
            ranked[name] = model.recommend(held.train, k, held.truth["user_id"].unique())
if len(ranked) < 2:
    items.stop("too little comes before the hidden actions to learn from")

# %% tags=["hide-input"]
if items:
    found = {
        name: seqrec.evaluate_items(recs, held.truth, k, held.train)
        for name, recs in ranked.items()
    }
    ranking = seqrec.compare(found, "ndcg")
    hidden = (
        "The last fifth of the target actions is hidden, with everything else from then on; "
        "users and items that first appear after that are not scored."
        if has_times(studied)
        else "One target action of each user is hidden, at random."
    )
    caption = (
        f"{hidden} Each model ranks {k} items a user. The score, NDCG, is 1 if the hidden items "
        "top the list and 0 if none is in it."
    )
    alt = "Each item model's mean NDCG with its 95% interval."
    display(note(caption), plots.dots(ranking, xlabel=f"NDCG at {k}", alt=alt))

# %% tags=["hide-input"]
action_verdict = items.obstacle
if items:
    outcome = report.verdict(ranking, held.truth["user_id"].nunique(), "NDCG")
    action_verdict = f"The target is {goal}. {outcome}"
    display(table(report.leaderboard(ranking, "NDCG")), note(outcome))

# %% tags=["hide-input"]
if items:
    kinds = {"hr": "all items", "hr_seen": "seen before", "hr_unseen": "new to the user"}
    rates = pd.DataFrame({name: found[name][list(kinds)].mean() for name in ranking.index}).T
    caption = (
        "Reminding users of an item that they have seen is easier than finding a new one. The hit "
        "rate, the share of users whose list holds a hidden item, shows the two apart."
    )
    rates = rates.rename(columns=kinds).dropna(axis=1).rename_axis("model")
    display(note(caption), table(rates, 3))

# %% tags=["hide-input"]
if items:
    display(note(f"For random test users, these are the top picks of {ranking.index[0]}."))
    display(table(report.item_examples(held.truth, ranked[ranking.index[0]], item_names, seed)))

# %% [markdown]
# ## What to do with this
#
# | the papers say | this log says |
# |---|---|
# | An embedding of sequences can recommend whole sequences. | {glue:text}`first_paper` |
# | Other actions help to predict the target action. | {glue:text}`second_paper` |
#
# Among tied models, take the simplest. To get lists for every user from the whole log, or a model
# to use again:
#
# ```console
# seqrec recommend events.csv --model NAME -o lists.xlsx
# seqrec recommend events.csv --target ACTION --model NAME -o items.xlsx
# seqrec fit events.csv --model NAME -o model.seqrec
# ```
#
# The scores say how well a model predicts what users did unprompted. Whether showing its lists
# changes what they do takes an experiment. The intervals cover the luck of who is in the log, and
# not another season or another seed.
#
# **A parameter worth changing:** `--min-length 2` leaves out one-item sequences, so that order
# matters in every one. See whether the leader keeps its place.

# %% tags=["remove-cell"]
matching = {
    "best": "Each hidden sequence is set against its closest match in the list.",
    "mean": "Each hidden sequence is set against every sequence in the list.",
}
assumed = f"The report assumes that the target is {goal}; --target ACTION chooses another."
first_paper = second_paper = "It cannot tell."
if paper:
    first_paper = report.duel(by_model(scores), "rougeL_f", "fasttext", "popular")
    record(**board["mean"].add_prefix("sequences_"))
if items:
    second_paper = report.duel(found, "ndcg", "mmf", "als")
    record(**ranking["mean"].add_prefix("items_"))
say(
    log_name=data.label(dataset), events=len(log), users=log["user_id"].nunique(), items=len(counts)
)
say(k=k, gap=gap, matching=matching[match])
say(target_choice=assumed if goal != target else f"The target is {goal}." if goal else "")
say(sequence_verdict=sequence_verdict, action_verdict=action_verdict)
say(first_paper=first_paper, second_paper=second_paper)
