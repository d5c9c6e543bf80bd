# %% [markdown]
# # Cold start: the paper's two tables
#
# A recommender knows nothing of a person who has just arrived. A central claim of the paper is that
# this *cold start* is short: one sequence is enough, because its n-grams give it a vector at once.
# The evidence is Tables 3 and 4, on Roman trails and on listening sessions. Can we get the same
# figures, do they show what the paper says, and what should a newcomer be offered?
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run cold_start`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["rome", "florence", "30music-sample"]
min_length = 2  # shorter sequences are left out
k = 10  # the length of a list
seed = 0
scheduler = None  # the address of a Dask cluster
cache = None  # a folder for finished work

# %%
import pandas as pd
from IPython.display import display

import seqrec
from seqrec import data, plots
from seqrec.book.page import (
    count,
    estimates,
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
from seqrec.plots import sequences as draw
from seqrec.plots import trails
from seqrec.sequences.cover import Cover
from seqrec.study import by_model, summarize_study

# %% [markdown]
# ## Four parts, five configurations
#
# All sequences are put in order of time, and the earlier half is part **A**. In the later half, a
# user's first sequence is **B**, their last is **D**, and those between are **C**. That is the
# paper's Figure 5.

# %%
listing(ozsoy.figure_5_split)

# %% [markdown]
# FastText always learns from A. A *configuration* decides which parts form a user's **history**,
# from which the query is made, and which are the **truth**, to be predicted. That is Table 2.

# %% tags=["hide-input"]
draw.configurations()

# %%
listing(ozsoy.table_2_configuration)

# %% [markdown]
# Configuration I is the cold start: nothing from the later half is known. II reveals one sequence,
# and III all but the last. IV and V repeat II and III, but forget the user's part A. Take ten days
# with one outing each, on which Cat arrives late and then goes out three times.

# %%
people = ["Ann", "Bob", "Ann", "Bob", "Bob", "Ann", "Cat", "Cat", "Ann", "Cat"]
timeline = [(person, (f"day {day}",)) for day, person in enumerate(people, 1)]
parts = ozsoy.figure_5_split(timeline)

rows = []
for name in "I", "II", "III":
    history, truth = ozsoy.table_2_configuration(parts, name)
    for person in truth:
        known, hidden = (", ".join(day for (day,) in each[person]) for each in (history, truth))
        rows.append((f"configuration {name}", person, known or "nothing", hidden))
example = pd.DataFrame(rows, columns=["configuration", "user", "history", "truth"])
table(example.set_index(["configuration", "user"]), "Three configurations of a small log.")

# %% [markdown]
# In configuration I, Cat is a **newcomer**: there is nothing to make a query from. As we read the
# paper, a newcomer gets no list, scores zero, and stays in the mean. Bob is not tested at all,
# because he never comes back.
#
# ## The data, and how it differs from the paper's
#
# We have neither of the paper's data sets, only a close relative of each. TripBuilder-Rome comes
# from the same photographs as LearNext-Rome, but merges nearby places. The music sample is about a
# hundredth of 30Music with a far smaller catalogue, so it is much denser. Expect figures of the
# same size and pattern, not the same digits. The paper has no results for Florence, which is a
# second city from the same source. If you have the originals, pass their paths:
#
# ```
# seqrec run cold_start -p dataset=Trajectories-ROME.tsv,sessions.idomaar
# ```
#
# `seqrec.split` is the fast form of the two functions above.

# %%
sources = data.labelled(dataset)
logs = {
    name: seqrec.sessionize(seqrec.load(source), min_length=min_length)
    for name, source in sources.items()
}
splits = {name: seqrec.split(sequences) for name, sequences in logs.items()}

newcomers, sizes = {}, {}
for name, split in splits.items():
    cold = split.task("I")
    tested = pd.Index(cold.truth["user_id"].unique())
    newcomers[name] = tested[~tested.isin(cold.history["user_id"])]
    sizes[name] = {
        "test users in I": len(tested),
        "newcomers among them": f"{len(newcomers[name]) / len(tested):.0%}",
        "test users in II to V": split.task("II").truth["user_id"].nunique(),
    }
table(pd.DataFrame(sizes).T.rename_axis("data"), "Who is tested.")

# %% tags=["hide-input"]
name = next(iter(splits))
draw.timelines(splits[name], phrase("Common patterns on {name:name}", name=name).text)

# %% [markdown]
# Each line above is one common pattern of a user's sequences; those with no A are the newcomers.
# Configuration I tests everyone in the later half, and the others only those with two or more
# sequences there. Each user is cut up separately, so one's B can be later than another's D. The
# protocol allows that; [What holds](what_holds.ipynb) adds a split that does not.
#
# ## Tables 3 and 4
#
# The model has the paper's best setting: 128 dimensions and n-grams of up to 9 items. The popular
# sequences, and a user's own sequences again, are scored under the same rules for later use.


# %%
def study(models, configurations, **options):
    options |= {"k": k, "fit_on": "corpus", "client": scheduler, "cache": cache}
    runs = {
        name: seqrec.run_study(sequences, models, configurations, variants=[1, "L"], **options)
        for name, sequences in logs.items()
    }
    return pd.concat(runs, names=["data"]).reset_index("data")


fasttext = seqrec.FastTextSeq(dim=128, max_n=9, seed=seed)
models = {"fasttext": fasttext, "popular": seqrec.Popular(), "repeat": seqrec.Repeat()}
scores = study(models, ["I", "II", "III", "IV", "V"], newcomers="none")

# %% [markdown]
# The paper reports precision and recall of ROUGE-1, which counts shared items, and of ROUGE-L,
# which counts those in the right order ([the metric](rouge.ipynb)). A user's score is the mean over
# all pairs of a recommended and a true sequence. In brackets is a 95% interval for the mean over
# users. Where the paper has a figure, the ratio is ours over it.

# %%
keys = ["data", "configuration", "metric"]
own = scores[scores["model"] == "fasttext"]
ours = summarize_study(own, ozsoy.TABLE_COLUMNS, by=keys[:2]).set_index(keys)

numbers = {name: data.paper_table(source) for name, source in sources.items()}
beside = [name for name in logs if numbers[name]]
printed = {}
for name in beside:
    for configuration, figures in ozsoy.TABLES[numbers[name]].items():
        for metric, figure in zip(ozsoy.TABLE_COLUMNS, figures, strict=True):
            printed[name, configuration, metric] = figure
ours["paper"] = [printed.get(key, float("nan")) for key in ours.index]
ours["ratio"] = ours["mean"] / ours["paper"]

# %% tags=["remove-input"]
for name in beside or logs:
    shown = ours.xs(name).rename(index="configuration {}".format, level=0)
    shown = shown.assign(ours=estimates(shown))[["paper", "ours", "ratio"]]
    caption = "Table {number} of the paper, and our figures on {name:name}."
    if not beside:
        caption = "Our figures on {name:name}. The paper has no table for this log."
    caption = phrase(caption, number=numbers[name], name=name).text
    places = 5 if ours.xs(name)["mean"].max() < 0.02 else 4
    digits = {"paper": places, "ours": places, "ratio": 2}
    display(table(shown.dropna(axis=1, how="all"), caption, digits))

# %% tags=["hide-input"]
precision = ours.xs("rougeL_precision", level="metric")
theirs = precision[["paper"]].dropna().rename(columns={"paper": "mean"})
plots.dots(
    pd.concat({"fasttext": precision.loc[beside or list(logs)], "paper": theirs}, names=["model"]),
    panel="data",
    hue="model",
    xlabel="ROUGE-L precision",
    alt="Our ROUGE-L precision with 95% intervals, beside the paper's where it has one.",
)


# %% tags=["remove-input"]
def ratios(configuration):
    clause = "our four figures are {low:.2f} to {high:.2f} times the paper's"
    each = {name: ours["ratio"].xs(name).xs(configuration) for name in beside}
    return {name: phrase(clause, low=r.min(), high=r.max()) for name, r in each.items()}


near = on_each(ratios("II")) if beside else phrase("The paper has no figures for these data.")
if beside:
    say("**Configuration II.** {near}", near=near)
    say(
        """**Configuration I.** {far} These depend on a log's share of newcomers, as we see
        next, and the paper does not give its own.""",
        far=on_each(ratios("I")),
    )
record(**{"_".join(key): value for key, value in ours["mean"].items() if "L" in key[2]})

# %% [markdown]
# ## What the jump from I to II shows
#
# The paper reads the rise from I to II as FastText overcoming the cold start. If that is the
# cause, the popular list should not rise: it is the same for everyone, and learns nothing from a
# user's extra sequence.

# %%
summary = summarize_study(scores, "rougeL_f", by=["data", "model", "configuration"])
level = summary.pivot_table("mean", ["data", "model"], "configuration")
jump = level["II"] / level["I"].where(level["I"] > 0)

# %% tags=["hide-input"]
plots.dots(
    summary,
    label="configuration",
    hue="model",
    panel="data",
    xlabel="ROUGE-L F",
    alt="ROUGE-L F of FastText, popular and repeated sequences in each configuration.",
)

# %% tags=["remove-input"]
clause = """FastText's score is multiplied by {ours:.1f} from I to II, and the popular list's by
{rule:.1f}"""
jumps = on_each(
    {
        name: phrase(clause, ours=jump[name, "fasttext"], rule=jump[name, "popular"])
        if jump[name].notna().all()
        else phrase("a score in I is zero")
        for name in logs
    }
)
say(
    """{jumps:points} Whatever the popular list gains comes from who is counted: in I the newcomers
    score zero, and II has none. Only a gain beyond that could be credited to the extra
    sequence.""",
    jumps=jumps,
)

# %% [markdown]
# Take the zeros away, and look only at those users of configuration I who do have a history.

# %%
groups = {}
for name in logs:
    cold, warm = (by_model(own, data=name, configuration=c)["fasttext"] for c in ("I", "II"))
    groups[name] = {
        "I, everyone": cold["rougeL_f"].mean(),
        "I, with a history": cold["rougeL_f"].drop(newcomers[name]).mean(),
        "II": warm["rougeL_f"].mean(),
    }
table(pd.DataFrame(groups).T.rename_axis("data"), "FastText's mean ROUGE-L F.", digits=4)

# %% [markdown]
# The step from the first column to the second is all bookkeeping. What remains is hard to read,
# since I and II differ in their users and targets. [What holds](what_holds.ipynb) has a cleaner
# test.
#
# ## A list for newcomers
#
# No real service would show a newcomer an empty page. The usual answer is the popular list, but
# the most walked trails tend to be variations on one another, and a person needs only *one* that
# suits them. Our own model, [consensus](consensus.ipynb), picks a list that *covers* what everyone
# did recently: each next sequence is the one that helps most those whom the list so far serves
# badly. This is our addition, not the paper's.
#
# The *covering rule*, `Cover(last=0)`, makes that same list without fitting the personal half of
# the model. We fit it and the popular list on part A, and score them on the newcomers of
# configuration I. The match is `best`, which counts the closest sequence in a list.

# %%
welcome, offers = {}, {}
for name, split in splits.items():
    cold, users = split.task("I"), newcomers[name]
    if users.empty:
        continue
    truth = cold.truth[cold.truth["user_id"].isin(users)]
    welcome[name] = {}
    for label, model in {"popular": seqrec.Popular(), "cover": Cover(last=0)}.items():
        recs = model.fit(cold.corpus).recommend(cold.history[:0], k, users=users)
        welcome[name][label] = seqrec.evaluate(recs, truth, "best", k, check_ids=False)
        offers[name, label] = recs.loc[recs["user_id"] == users[0], "sequence"].tolist()

# %% tags=["remove-input"]
welcomed = phrase("These data have no newcomers.")
if welcome:
    city = next(iter(welcome))
    lists = {
        label: trails.listed(dict(enumerate(offers[city, label][:4], 1)), sources[city])
        for label in welcome[city]
    }
    caption = phrase("The top of a newcomer's list on {city:name}.", city=city).text
    display(table(pd.concat(lists, names=["model", "rank"]), caption))

    boards = {name: standings(each, against="popular") for name, each in welcome.items()}
    caption = "Newcomers' scores under best, with 95% intervals."
    display(table(pd.concat(boards, names=["data"]), caption))
    duels = {name: versus(each, "cover", "popular") for name, each in welcome.items()}
    welcomed = on_each(duels, "short")
    record(**{f"{name}_newcomers": duel.score for name, duel in duels.items()})
    record(**{f"{name}_newcomers_popular": duel.against for name, duel in duels.items()})
say("{welcomed}", welcomed=welcomed)

# %% [markdown]
# `consensus` was developed on Rome, Florence, Pisa and the music sample, so those logs may
# flatter it. In the output of `recommend`, a newcomer's rows have the `source` "popular", which
# tells them from personal ones.
#
# ## Does our reading of the paper matter?
#
# The paper leaves some things open, and in one we depart from it. Here are the alternatives.
#
# - **The literal setting.** The paper says that it keeps gensim's other defaults. Those drop
#   n-grams shorter than three (`min_n=3`), drop sequences that occur fewer than five times
#   (`min_count=5`), and skip some occurrences of frequent ones (`sample=0.001`). We keep them all.
# - **Skip-gram.** The paper tried both ways to train, and names no winner. We use CBOW.
# - **Neighbours.** The ten nearest users propose their sequences, as in
#   [the recommendation chapter](recommendation.ipynb).
# - **Stock gensim.** The plain Algorithms 1 and 2 should score as the fast model does, but for
#   their random start. We leave them out on a very large log.

# %%
literal = seqrec.FastTextSeq(**ozsoy.LITERAL_SETTING, seed=seed)
readings = {
    "our reading": fasttext,
    "literal setting": literal,
    "skip-gram": seqrec.FastTextSeq(sg=True, seed=seed),
    "neighbours": seqrec.FastTextSeq(neighbours=10, seed=seed),
}
checks = study(readings, "II", matches=["mean", "best"])
matches = [(name, match) for name in logs for match in ("mean", "best")]
checked = {(name, match): by_model(checks, data=name, match=match) for name, match in matches}

for name, split in splits.items():
    if len(logs[name]) > 200_000:  # too slow for the plain code
        continue
    task = split.task("II")
    embedding = ozsoy.algorithm_1_learn_vectors(ozsoy.profiles(task.corpus), seed=seed)
    lists = ozsoy.algorithm_2_recommend(embedding, ozsoy.profiles(task.history), k)
    del embedding  # it holds a gigabyte
    rows = [(user, sequence) for user in lists for sequence in lists[user]]
    recs = pd.DataFrame(rows, columns=["user_id", "sequence"])
    for match in "mean", "best":
        stock = seqrec.evaluate(recs, task.truth, match, k, check_ids=False)
        checked[name, match]["stock gensim"] = stock

# %% tags=["remove-input"]
boards = {key: seqrec.compare(each).loc[list(each)] for key, each in checked.items()}
board = pd.concat(boards, names=["data", "match", "reading"])
grid = pd.DataFrame({f"under {m}": estimates(board.xs(m, level="match")) for m in ("mean", "best")})
table(grid, "ROUGE-L F of each reading in configuration II, with 95% intervals.", digits=4)

# %% tags=["remove-input"]
left = {
    name: phrase(
        "it keeps {kept} of {every}",
        kept=len(literal.fit(corpus).vocabulary),
        every=count(corpus["sequence"].nunique(), "distinct sequence"),
    )
    for name, split in splits.items()
    for corpus in [split.task("II").corpus]
}
say(
    """The literal setting can recommend only sequences that occur five times or more. {left} Its
    lists are therefore drawn from the popular sequences whatever the vectors say, which is why we
    depart from it.""",
    left=on_each(left),
)
better = [n for n in logs if versus(checked[n, "best"], "literal setting", "our reading").wins]
if better:
    say(
        """That need not score worse: under `best`, the literal setting beats our reading on
        {better:name}. [The contest](contest.ipynb) therefore gives the paper its best reading.""",
        better=better,
    )
means = board["mean"].unstack("reading")
if "stock gensim" in means:
    gap = (means["our reading"] / means["stock gensim"] - 1).abs().max()
    say("The fast model's scores are within {gap:.0%} of stock gensim's.", gap=gap)
record(**{"_".join(key).replace("our reading", "fasttext"): v for key, v in board["mean"].items()})

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
rules = {name: by_model(scores, data=name, configuration="II") for name in logs}
against_rule = {
    name: versus(each, "fasttext", strongest(each, without=["fasttext"]))
    for name, each in rules.items()
}
rise = jump.xs("fasttext", level="model") / jump.xs("popular", level="model")
clause = "FastText's rise is {rise:.1f} times that of the popular list"
rises = {name: phrase(clause, rise=rise[name]) for name in logs if pd.notna(rise[name])}
findings(
    {
        "Its scores in configuration II are those of Tables 3 and 4.": near,
        "The rise from I to II shows FastText overcoming the cold start.": on_each(rises),
        "Baselines are future work. (Ours is the better rule in II.)": on_each(against_rule),
        "With no history, performance drops. (We add a list for newcomers.)": welcomed,
    }
)

# %% [markdown]
# **A parameter worth changing.** The paper does not say whether it kept sequences of one item.
# `seqrec run cold_start -p min_length=1` keeps them.
#
# ## Exercises
#
# **1.** Give FastText's newcomers the popular sequences instead of nothing. How much of the gap
# between I and II is left?

# %% tags=["hide-cell"]
# Solution
served = study({"fasttext": fasttext}, "I", newcomers="popular").groupby("data")["rougeL_f"].mean()
clause = "I goes from {was[I]} to {now}, where II has {was[II]}"
moves = {name: phrase(clause, was=level.loc[name, "fasttext"], now=served[name]) for name in logs}
say("{moves} The gap closes as far as popular sequences are a good guess.", moves=on_each(moves))

# %% [markdown]
# **2.** Configurations II and IV have the same users and the same truth, so they can be compared
# user by user, which gives a much narrower interval. Does remembering part A help?

# %% tags=["hide-cell"]
# Solution
labels = {"II": "remembering A", "IV": "forgetting it"}
duels = {}
for name in logs:
    pair = {labels[c]: by_model(scores, data=name, configuration=c)["fasttext"] for c in labels}
    duels[name] = versus(pair, "remembering A", "forgetting it")
say("{duels:points}", duels=on_each(duels))
