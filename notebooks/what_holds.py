# %% [markdown]
# # What holds?
#
# We have [re-run the paper's tables](cold_start.ipynb). But they hold one model and no interval, so
# they cannot say whether FastText is good, or why it scores what it does. This chapter adds the
# missing controls, one claim at a time, and ends with a verdict on each. The verdicts are computed
# from the run, so they change if you change the data.

# %% tags=["parameters"]
dataset = ["rome", "30music-sample"]
min_length = 2
k = 10
seed = 0
longest = 4
scheduler = None
cache = None

# %%
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book.claims import Claims
from seqrec.book.page import record, say, table
from seqrec.study import by_model, growing_histories, shuffled, summarize_study

# %% [markdown]
# ## How we judge
#
# Each claim becomes a comparison of two scores on the same users. We resample the users to get a
# 95% interval for the difference. "A beats B" **holds** if the interval is above zero, **fails** if
# it is below, and is **not shown** if it includes zero. If the whole interval is within 2% of B,
# the difference is **negligible**, whichever side it is on. "A is about the same as B" holds if the
# whole interval is within 10% of B, and fails if all of it is further off. Unless we say otherwise,
# the score is ROUGE-L F under `mean` in configuration II, and "it" in a claim is FastText with the
# paper's best setting.

# %% tags=["hide-input"]
logs = {
    label: seqrec.sessionize(seqrec.load(source), min_length=min_length)
    for label, source in data.labelled(dataset).items()
}
first, last = next(iter(logs)), next(reversed(logs))
claims = Claims()


def study(models, configurations="II", **options):
    options |= {"k": k, "client": scheduler, "cache": cache}
    each = {n: seqrec.run_study(s, models, configurations, **options) for n, s in logs.items()}
    return pd.concat(each, names=["data"]).reset_index("data")


# %% [markdown]
# ## Does it beat simple rules?
#
# The paper leaves baselines to future work. These are ours, all fitted on part A like FastText.
#
# | model | its list |
# |---|---|
# | `random` | any sequences of the corpus |
# | `popular` | the most frequent sequences |
# | `repeat` | the user's own, newest first, then popular ones |
# | `tfidf` | the nearest sequences by counted n-grams: FastText's search without learning |
# | `knn` | of the sequences nearest to the history, those whose items the others share most |
# | `markov` | the likeliest walks on from the last item, by beam search |
# | `fasttext_mf` | FastText's vectors joined with factors of the table of users by items |

# %%
names = ["fasttext", "random", "popular", "repeat", "tfidf", "knn", "markov", "fasttext_mf"]
models = {name: seqrec.sequences.create(name, seed=seed) for name in names}
models["fasttext, untrained"] = seqrec.FastTextSeq(epochs=0, seed=seed)
models["fasttext, 50 epochs"] = seqrec.FastTextSeq(epochs=50, seed=seed)
scores = study(models, matches=["mean", "best"])
summary = summarize_study(scores, by=["data", "match", "model"])

# %% tags=["hide-input"]
plots.dots(
    summary.assign(panel=summary["data"] + ", " + summary["match"]),
    label="model",
    panel="panel",
    xlabel="ROUGE-L F",
    alt="ROUGE-L F of FastText and its baselines under mean and best, with 95% intervals.",
)

# %% tags=["hide-input"]
for label in logs:
    mean, best = (by_model(scores, data=label, match=match) for match in ("mean", "best"))
    ours = mean["fasttext"]
    claims.beats("It beats random sequences", label, ours, mean["random"])
    claims.beats("It beats popular sequences", label, ours, mean["popular"])
    claims.beats("It beats popular sequences under best", label, best["fasttext"], best["popular"])
    claims.beats("It beats repeating the history", label, ours, mean["repeat"])
    claims.beats("It beats counting n-grams", label, ours, mean["tfidf"])
    claims.beats("Training helps", label, ours, mean["fasttext, untrained"])
    claims.beats("Longer training helps", label, mean["fasttext, 50 epochs"], ours)
table(claims.evidence())

# %% [markdown]
# `score` and `against` are the two sides of a claim, and `low` and `high` bound their difference.

# %% tags=["remove-cell"]
level = summary.set_index(["data", "match", "model"])["mean"]
for place, label in {"first": first, "last": last}.items():
    shown = {f"{m}_{n.split()[-1]}": value for (m, n), value in level.xs(label).items()}
    say(**{f"{place}_{key}": value for key, value in (shown | {"name": label}).items()})
record(**{"_".join(key): value for key, value in level.items()})

# %% [markdown]
# On {glue:text}`first_name`, FastText scores {glue:text}`first_mean_fasttext` and the popular
# sequences {glue:text}`first_mean_popular`. Under `best`, which rewards a varied list, it is
# {glue:text}`first_best_fasttext` against {glue:text}`first_best_popular`. On
# {glue:text}`last_name`, it scores {glue:text}`last_mean_fasttext`, repeating the history
# {glue:text}`last_mean_repeat`, and counted n-grams {glue:text}`last_mean_tfidf`.
#
# The **untrained** row is the most telling. Those vectors are random numbers, yet two sequences
# that share n-grams share parts of their sums, and so come out close. Whatever that row scores is
# owed to the n-grams and not to learning: {glue:text}`first_mean_untrained` on
# {glue:text}`first_name` and {glue:text}`last_mean_untrained` on {glue:text}`last_name`. With 50
# passes instead of 5, the scores are {glue:text}`first_mean_epochs` and
# {glue:text}`last_mean_epochs`.
#
# ## Does one sequence end the cold start?
#
# The paper points to the jump from configuration I to II. But in I a newcomer gets no list at all,
# and scores zero. Let us split that configuration's mean by whether a user had a history.

# %% tags=["hide-input"]
fasttext = {"fasttext": models["fasttext"]}
five = study(fasttext, data.CONFIGURATIONS, newcomers="none").set_index(["data", "configuration"])
five = {key: rows.set_index("user_id") for key, rows in five.groupby(level=[0, 1], sort=False)}
groups = {}
for label, sequences in logs.items():
    cold, known = five[label, "I"], seqrec.split(sequences).task("I").history["user_id"]
    groups[label, "I, everyone"] = cold
    groups[label, "I, users with a history"] = cold[cold.index.isin(known)]
    groups[label, "II, everyone"] = five[label, "II"]
    claims.same("Forgetting part A matters little", label, five[label, "IV"], five[label, "II"])
    claims.same(
        "One target scores about as several do", label, five[label, "III"], five[label, "II"]
    )
cold = {key: seqrec.summarize(rows).loc[["rougeL_f"]] for key, rows in groups.items() if len(rows)}
cold = pd.concat(cold, names=["data", "who"]).droplevel("metric")
table(cold)

# %% tags=["remove-cell"]
for place, label in {"first": first, "last": last}.items():
    everyone, served, warm = cold.xs(label)["mean"].reindex(
        [who for n, who in groups if n == label]
    )
    say(**{f"{place}_explained": f"{(served - everyone) / (warm - everyone or 1):.0%}"})

# %% [markdown]
# Leaving out the empty lists makes up {glue:text}`first_explained` of the gap between I and II on
# {glue:text}`first_name`, and {glue:text}`last_explained` on {glue:text}`last_name`. (Above 100%,
# the users with a history in I outscore those of II.) What remains is hard to read, since the two
# configurations also differ in users and targets.
#
# A clean test holds both fixed. We take users with many sequences, hide them from the corpus, and
# predict their last sequence from the 0, 1, 2, … before it. With no history, a model gives the
# popular sequences, as any real service would.

# %% tags=["hide-input"]
points = {}
for label, sequences in logs.items():
    corpus, histories, truth = growing_histories(sequences, longest)
    for name in "fasttext", "tfidf", "repeat":
        model = seqrec.sequences.create(name, seed=seed).fit(corpus)
        for size, history in histories.items():
            recs = model.recommend(history, k, users=truth["user_id"])
            points[label, name, size] = seqrec.evaluate(recs, truth, k=k, check_ids=False)
    one, none = points[label, "fasttext", 1], points[label, "fasttext", 0]
    claims.beats("One sequence helps a newcomer", label, one, none)
curve = pd.concat(points, names=["data", "model", "history"]).reset_index()
curve = summarize_study(curve, by=["data", "model", "history"])

# %% tags=["hide-input"]
plots.curves(
    curve,
    x="history",
    hue="model",
    panel="data",
    xlabel="sequences in the history",
    ylabel="ROUGE-L F",
    alt="ROUGE-L F against the length of the history, on fixed users and targets.",
)

# %% tags=["remove-cell"]
steps = curve.set_index(["data", "model", "history"])["mean"]
for place, label in {"first": first, "last": last}.items():
    ends = {"none": 0, "one": 1, "all": longest}
    say(**{f"{place}_{key}": steps[label, "fasttext", size] for key, size in ends.items()})
    say(**{f"{place}_tested": len(points[label, "fasttext", 0])})
say(longest=longest)

# %% [markdown]
# With 0, 1 and {glue:text}`longest` sequences, FastText scores {glue:text}`first_none`,
# {glue:text}`first_one` and {glue:text}`first_all` on {glue:text}`first_name`, and
# {glue:text}`last_none`, {glue:text}`last_one` and {glue:text}`last_all` on {glue:text}`last_name`.
# The test has {glue:text}`first_tested` and {glue:text}`last_tested` users, and the bands are 95%
# intervals over them.
#
# ## Does order matter?
#
# The paper's motive is the order of items. Yet in its Table 3, ROUGE-L is at least 97% of ROUGE-1,
# which ignores order. We test it twice. Shuffling the *output* shows how much of the score comes
# from recommending items in the right order. Shuffling the *input* (corpus and histories) shows how
# much the method loses when it never sees an order. ROUGE-2, which needs two right items in a row,
# is the sharper instrument.

# %% tags=["hide-input"]
orders = {}
for label, sequences in logs.items():
    task = seqrec.split(sequences).task("II")
    recs = seqrec.FastTextSeq(seed=seed).fit(task.corpus).recommend(task.history, k)
    blind = seqrec.FastTextSeq(seed=seed).fit(shuffled(task.corpus, seed))
    lists = {
        "as it is": recs,
        "output shuffled": shuffled(recs, seed),
        "input shuffled": blind.recommend(shuffled(task.history, seed), k),
    }
    for name, each in lists.items():
        orders[label, name] = seqrec.evaluate(each, task.truth, k=k, check_ids=False)
    intact, mixed = orders[label, "as it is"], orders[label, "output shuffled"]
    claims.beats("Its order is better than chance", label, intact, mixed)
    claims.beats("Its order is better than chance by ROUGE-2", label, intact, mixed, "rouge2_f")
order = pd.concat(orders, names=["data", "order"]).groupby(level=[0, 1], sort=False).mean()
table(order[["rouge1_f", "rougeL_f", "rouge2_f"]], digits=5)

# %% tags=["remove-cell"]
for place, label in {"first": first, "last": last}.items():
    kept = order.loc[label, "output shuffled"] / order.loc[label, "as it is"]
    say(**{f"{place}_kept_{name}": f"{kept[f'rouge{name}_f']:.0%}" for name in "L2"})
    unordered = order["rougeL_f"][label, "input shuffled"] / order["rougeL_f"][label, "as it is"]
    say(**{f"{place}_unordered": f"{unordered:.0%}"})

# %% [markdown]
# With its items shuffled, a list keeps {glue:text}`first_kept_L` of its ROUGE-L on
# {glue:text}`first_name` and {glue:text}`last_kept_L` on {glue:text}`last_name`. Of ROUGE-2 it
# keeps {glue:text}`first_kept_2` and {glue:text}`last_kept_2`. Where two sequences share just one
# item, there is no order to get right, and ROUGE-L is ROUGE-1. With the input shuffled, ROUGE-L
# keeps {glue:text}`first_unordered` and {glue:text}`last_unordered`. That includes the first loss,
# since the recommendations come from the shuffled corpus.
#
# ## Does it survive a strict cut-off?
#
# In the paper's split, one user's history may be later than another's truth. A service can never
# arrange that. The strict split has one moment in time: all that is known lies before it, and all
# the truth after. Its test users include newcomers, who get the popular sequences.

# %% tags=["hide-input"]
rules = {name: models[name] for name in ("fasttext", "popular", "repeat", "tfidf")}
strict = study(rules, strict=True)
for label in logs:
    each = by_model(strict, data=label)
    claims.beats(
        "It beats popular sequences after a cut-off", label, each["fasttext"], each["popular"]
    )
table(summarize_study(strict, by=["data", "model"]).drop(columns="metric"))

# %% [markdown]
# Every model gives newcomers the same list, which draws the scores together. These intervals are
# for each score alone. The verdict below compares user by user, and can find a small lead even
# where they overlap.
#
# ## The paper says, we measure
#
# The paper states three of these claims outright: that one sequence helps a newcomer, that
# forgetting part A matters little (IV against II), and that the method works for one true sequence
# as well as for several (III against II). The others are what a reader would take it to mean. [Its
# choice of parameters](parameters.ipynb) has a chapter of its own.

# %%
table(claims.verdicts())

# %% tags=["remove-cell"]
for place, label in {"first": first, "last": last}.items():
    verdicts = claims.verdicts()[label]
    single = claims.evidence().loc[(label, "One target scores about as several do")]
    say(**{f"{place}_III": single["score"], f"{place}_II": single["against"]})
    say(**{f"{place}_holding": int((verdicts == "holds").sum())})
    say(
        **{
            f"{place}_says_{n}": verdicts[claim]
            for n, claim in {
                "popular": "It beats popular sequences",
                "repeat": "It beats repeating the history",
                "training": "Training helps",
                "cold": "One sequence helps a newcomer",
            }.items()
        }
    )
say(claims=len(verdicts))

# %% [markdown]
# Of {glue:text}`claims` claims, {glue:text}`first_holding` hold on {glue:text}`first_name` and
# {glue:text}`last_holding` on {glue:text}`last_name`. The claim about one target fails on a gap in
# either direction, and only a loss counts against the paper: III scores {glue:text}`first_III` to
# II's {glue:text}`first_II` on {glue:text}`first_name`, and {glue:text}`last_III` to
# {glue:text}`last_II` on {glue:text}`last_name`.
#
# "Not shown" is no refutation: it means that these users are too few to tell. The intervals cover
# the choice of users and not the random seed, and with this many comparisons one narrow verdict may
# well be luck. All the figures are folded below.

# %% tags=["hide-cell"]
table(claims.evidence())

# %% [markdown]
# What stands in any case is the task: a list of sequences can be recommended, and ROUGE can score
# it. [A later chapter](consensus.ipynb) builds a model for that task from what these controls show.
#
# **A parameter worth changing.** `seqrec run what_holds -p dataset=florence,pisa` puts the same
# questions to two smaller cities.
