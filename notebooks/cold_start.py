# %% [markdown]
# # Cold start: the paper's two tables
#
# A recommender knows nothing of a person who has just arrived. A central claim of the paper is that
# this *cold start* is short: one sequence is enough, because its n-grams give it a vector at once.
# The evidence is Tables 3 and 4, on Roman trails and on listening sessions. Can we get the same
# figures, and do they show what the paper says?

# %% tags=["parameters"]
dataset = ["rome", "30music-sample"]
min_length = 2
k = 10
seed = 0
scheduler = None
cache = None

# %%
import pandas as pd
from IPython.display import display

import seqrec
from seqrec import data, plots
from seqrec.book.page import note, record, say, table
from seqrec.plots import trails
from seqrec.stock import StockFastText
from seqrec.study import by_model, summarize_study

# %% [markdown]
# ## The data, and how it differs from the paper's
#
# We have neither of the paper's data sets, only a close relative of each. TripBuilder-Rome comes
# from the same photographs as LearNext-Rome, but merges nearby places. The music sample is about a
# hundredth of 30Music with a far smaller catalogue, so it is much denser. Expect figures of the
# same size and pattern, not the same digits. If you have the originals, pass their paths:
#
# ```
# seqrec run cold_start -p dataset=Trajectories-ROME.tsv,sessions.idomaar
# ```

# %%
logs = {
    label: seqrec.sessionize(seqrec.load(source), min_length=min_length)
    for label, source in data.labelled(dataset).items()
}
splits = {label: seqrec.split(sequences) for label, sequences in logs.items()}
labels = list(logs)
first, last = labels[0], labels[-1]

# %% [markdown]
# ## Four parts, five configurations
#
# All sequences are put in order of time, and the earlier half is part **A**. In the later half, a
# user's first sequence is **B**, their last is **D**, and those between are **C**. A lone sequence
# is B. Each line below is one common pattern of a user's sequences.

# %%
trails.timelines(splits[first])

# %% [markdown]
# Users with nothing left of the middle are the newcomers. Each user is cut up separately, so one's
# B can be later than another's D. The protocol allows that; [What holds](what_holds.ipynb) adds a
# split that does not.
#
# FastText always learns from A. A *configuration* decides which parts form a user's history, and
# which must be predicted. This is the paper's Table 2.

# %%
trails.configurations()

# %% [markdown]
# Configuration I is the cold start: nothing from the later half is known. II reveals one sequence,
# and III all but the last. IV and V repeat II and III, but forget the user's part A.

# %% tags=["hide-input"]
sizes = {}
for label, parts in splits.items():
    for configuration in data.CONFIGURATIONS:
        task = parts.task(configuration)
        users, served = task.truth["user_id"].nunique(), task.history["user_id"].nunique()
        sizes[label, configuration] = users, users - served, len(task.truth)
sizes = pd.DataFrame(sizes, ["test users", "with no history", "true sequences"]).T
table(sizes.rename_axis(["data", "configuration"]))

# %% [markdown]
# Configuration I tests everyone in the later half, and the rest only those with two or more
# sequences there. Many users in I have no history. As we read the paper, they get no list and score
# zero. They stay in the mean.
#
# ## Running the study
#
# The model has the paper's best setting: 128 dimensions and n-grams of up to 9 items. It is fitted
# once for each log, and serves all five configurations. The popular sequences, and a user's own
# sequences again, are scored under the same rules.


# %%
def study(models, configurations, **options):
    options |= {"k": k, "client": scheduler, "cache": cache, "variants": ["1", "L"]}
    each = {n: seqrec.run_study(s, models, configurations, **options) for n, s in logs.items()}
    return pd.concat(each, names=["data"]).reset_index("data")


fasttext = seqrec.FastTextSeq(dim=128, max_n=9, seed=seed)
models = {"fasttext": fasttext, "popular": seqrec.Popular(), "repeat": seqrec.Repeat()}
scores = study(models, data.CONFIGURATIONS, newcomers="none")

# %% [markdown]
# ## Tables 3 and 4
#
# The paper reports precision and recall of ROUGE-1, which counts shared items, and of ROUGE-L,
# which counts those in the right order ([the metric](rouge.ipynb)). A user's score is the mean over
# all pairs of a recommended and a true sequence. `low` and `high` bound a 95% bootstrap interval
# over users, and `ratio` is our figure over the paper's.

# %% tags=["hide-input"]
METRICS = ["rouge1_precision", "rouge1_recall", "rougeL_precision", "rougeL_recall"]
TABLE_3 = {
    "I": [0.0122, 0.0181, 0.0122, 0.0179],
    "II": [0.0795, 0.0904, 0.0774, 0.0887],
    "III": [0.0772, 0.0978, 0.0750, 0.0960],
    "IV": [0.0806, 0.0918, 0.0785, 0.0904],
    "V": [0.0767, 0.0979, 0.0744, 0.0962],
}
TABLE_4 = {"I": [0.00510, 0.00982, 0.00436, 0.00843], "II": [0.00714, 0.01179, 0.00611, 0.01010]}
# A log is set beside the table that its name points to, and otherwise beside none.
CLUES = {"rome": TABLE_3, "learnext": TABLE_3, "30music": TABLE_4, "idomaar": TABLE_4}
printed = {
    (label, configuration, metric): figure
    for label in labels
    for clue, paper in CLUES.items()
    if clue in label.lower()
    for configuration, row in paper.items()
    for metric, figure in zip(METRICS, row, strict=True)
}

keys = ["data", "configuration", "metric"]
ours = summarize_study(scores[scores["model"] == "fasttext"], METRICS, keys[:2]).set_index(keys)
ours = ours.assign(paper=[printed.get(key, float("nan")) for key in ours.index], ours=ours["mean"])
ours["ratio"] = ours["ours"] / ours["paper"]


def beside_the_paper(label):
    rows = ours.xs(label)[["paper", "ours", "low", "high", "ratio"]]
    digits = dict.fromkeys(rows, 5 if rows["ours"].max() < 0.02 else 4) | {"ratio": 2}
    return table(rows.rename_axis([f"{label}: configuration", "metric"]), digits)


# %% tags=["hide-input"]
beside_the_paper(first)

# %% [markdown]
# Table 4 stops at configuration II. We give all five.

# %% tags=["hide-input"]
for label in labels[1:]:
    display(beside_the_paper(label))

# %% tags=["hide-input"]
precision = ours.xs("rougeL_precision", level="metric")
theirs = precision[["paper"]].dropna().rename(columns={"paper": "mean"})
plots.dots(
    pd.concat({"fasttext, ours": precision, "paper": theirs}, names=["source"]),
    panel="data",
    hue="source",
    xlabel="ROUGE-L precision",
    alt="Our ROUGE-L precision with 95% intervals, beside the paper's, in each configuration.",
)


# %% tags=["remove-cell"]
def gain(means):
    return f"{means['II'] / means['I']:.1f}" if means["I"] else "–"


for place, label in {"first": first, "last": last}.items():
    mean, ratio = precision["mean"].xs(label), ours["ratio"].xs(label).xs("II")
    cold = sizes.loc[label, "I"]
    near = (
        f"{ratio.min():.2f} to {ratio.max():.2f} times" if ratio.notna().all() else "not set beside"
    )
    said = {
        "name": label,
        "near": near,
        "precision_I": mean["I"],
        "precision_II": mean["II"],
        "precision_III": mean["III"],
        "precision_IV": mean["IV"],
        "gain": gain(mean),
        "paper_gain": gain(precision["paper"].xs(label)) if ratio.notna().all() else "–",
        "ratio_I": f"{precision['ratio'].xs(label)['I']:.2f}" if ratio.notna().all() else "–",
        "newcomers": f"{cold['with no history'] / cold['test users']:.0%}",
    }
    say(**{f"{place}_{key}": value for key, value in said.items()})
record(**{"_".join(key): value for key, value in ours["ours"].items() if "L" in key[2]})

# %% [markdown]
# In configuration II, our four figures on {glue:text}`first_name` are {glue:text}`first_near` the
# paper's, and on {glue:text}`last_name` {glue:text}`last_near` the paper's. From I to II, ROUGE-L
# precision grows by a factor of {glue:text}`first_gain` on the one and {glue:text}`last_gain` on
# the other, where the paper has {glue:text}`first_paper_gain` and {glue:text}`last_paper_gain`. In
# configuration I our precision is {glue:text}`first_ratio_I` and {glue:text}`last_ratio_I` times
# the paper's. That row depends heavily on a log's share of newcomers, as we see next.
#
# ## What the jump from I to II shows
#
# The paper reads that jump as FastText overcoming the cold start. If so, rules that have no
# vectors should not show it.

# %% tags=["hide-input"]
summary = summarize_study(scores, "rougeL_f", ["data", "model", "configuration"])
plots.dots(
    summary,
    label="configuration",
    hue="model",
    panel="data",
    xlabel="ROUGE-L F",
    alt="ROUGE-L F of FastText, popular and repeated sequences in each configuration.",
)

# %% tags=["remove-cell"]
f = summary.set_index(["data", "model", "configuration"])["mean"].sort_index()
say(popular_gain=gain(f[first, "popular"]), last_popular_gain=gain(f[last, "popular"]))
for place, label in {"first": first, "last": last}.items():
    say(**{f"{place}_{model}_II": f[label, model, "II"] for model in models})

# %% [markdown]
# On {glue:text}`first_name` the popular sequences, which are the same for everyone, gain a factor
# of {glue:text}`popular_gain` from I to II. They learn nothing from the extra sequence. The gain
# comes from the bookkeeping: in I, {glue:text}`first_newcomers` of the test users get no list and
# score zero. On {glue:text}`last_name` that share is {glue:text}`last_newcomers`, and the popular
# sequences gain a factor of {glue:text}`last_popular_gain`. Only a gain beyond theirs could be
# credited to the extra sequence. The first exercise takes the zeros away.
#
# ## Does our reading of the paper matter?
#
# Three checks, all in configuration II and under [both matches](rouge.ipynb), `mean` and `best`.
#
# - **Stock gensim.** `seqrec` drives gensim's training loop with its own table of n-grams. The
#   unmodified library, given one character for each item, should score the same.
# - **The literal setting.** The paper says that it keeps gensim's other defaults. Those drop
#   n-grams shorter than three (`min_n`), drop sequences that occur fewer than five times
#   (`min_count`), and skip some occurrences of frequent ones (`sample`). We keep them all.
# - **Neighbours.** The ten nearest users propose their sequences, as in
#   [the recommendation chapter](recommendation.ipynb).

# %%
literal = seqrec.FastTextSeq(min_n=3, min_count=5, sample=0.001, seed=seed)
social = seqrec.FastTextSeq(neighbours=10, seed=seed)
readings = {"fasttext": fasttext, "literal setting": literal, "neighbours": social}
checks = study(readings, "II", matches=["mean", "best"])

# %% tags=["hide-input"]
boards = {}
for label, parts in splits.items():
    task, affordable = parts.task("II"), len(logs[label]) < 200_000
    if affordable:
        stock = StockFastText(seed=seed).fit(task.corpus).recommend(task.history, k)
    else:
        display(note(f"{label} is too large for stock gensim, which is left out."))
    for match in "mean", "best":
        each = by_model(checks, data=label, match=match)
        if affordable:
            each["stock gensim"] = seqrec.evaluate(stock, task.truth, match, k, check_ids=False)
        boards[label, match] = seqrec.compare(each, against="fasttext").loc[list(each)]
board = pd.concat(boards, names=["data", "match"])
table(board[["mean", "low", "high"]].rename(columns={"mean": "ROUGE-L F"}))

# %% tags=["remove-cell"]
means = board["mean"].unstack("model").reindex(columns=[*readings, "stock gensim"])
gap = (means["fasttext"] / means["stock gensim"] - 1).abs().max()
say(stock_gap=f"{gap:.0%}" if gap < float("inf") else "an unmeasured margin")
for place, label in {"first": first, "last": last}.items():
    corpus = splits[label].task("II").corpus
    said = {"literal": means.loc[(label, "mean"), "literal setting"]}
    said["literal_best"] = means.loc[(label, "best"), "literal setting"]
    said["fasttext_best"] = means.loc[(label, "best"), "fasttext"]
    said |= {"words": corpus["sequence"].nunique(), "kept": len(literal.fit(corpus).vocabulary)}
    say(**{f"{place}_{key}": value for key, value in said.items()})
record(**{"_".join(key): value for key, value in board["mean"].items()})

# %% [markdown]
# Our scores are within {glue:text}`stock_gap` of stock gensim's, which starts from other random
# numbers. The literal setting keeps {glue:text}`first_kept` of {glue:text}`first_words` distinct
# sequences on {glue:text}`first_name`, and {glue:text}`last_kept` of {glue:text}`last_words` on
# {glue:text}`last_name`. It can recommend only those, so it is close to a list of popular sequences
# whatever the vectors say. That is why we depart from it, though it need not score worse: under
# `best` on {glue:text}`first_name` it has {glue:text}`first_literal_best`, against our
# {glue:text}`first_fasttext_best`.
#
# ## The paper says, we measure
#
# ```{list-table}
# :header-rows: 1
#
# * - the paper says
#   - we measure
# * - Configuration I is the worst, and one sequence brings a large gain.
#   - ROUGE-L precision goes from {glue:text}`first_precision_I` to {glue:text}`first_precision_II`
#     on {glue:text}`first_name`, and from {glue:text}`last_precision_I` to
#     {glue:text}`last_precision_II` on {glue:text}`last_name`.
# * - That gain shows FastText overcoming the cold start.
#   - The tables cannot show it: on {glue:text}`first_name`, popular sequences gain a factor of
#     {glue:text}`popular_gain` as well.
# * - Forgetting part A matters little.
#   - On {glue:text}`first_name`, precision is {glue:text}`first_precision_II` with it (II) and
#     {glue:text}`first_precision_IV` without (IV).
# * - It gives no baseline.
#   - In II, ROUGE-L F is {glue:text}`first_fasttext_II` for FastText and
#     {glue:text}`first_popular_II` for popular sequences on {glue:text}`first_name`;
#     {glue:text}`last_fasttext_II` for FastText and {glue:text}`last_repeat_II` for repeating the
#     history on {glue:text}`last_name`.
# ```
#
# **A parameter worth changing.** The paper does not say whether it kept sequences of one item.
# `seqrec run cold_start -p min_length=1` keeps them.
#
# ## Exercises
#
# **1.** No real service would show a newcomer an empty page. Give them the popular sequences.
# How much of the gap between I and II is left?

# %% tags=["hide-cell"]
served = study({"fasttext": fasttext}, ["I", "II"], newcomers="popular")
table(summarize_study(served, "rougeL_f", ["data", "configuration"]))
# The gap closes where popular sequences are a good guess, and stays where tastes differ.

# %% [markdown]
# **2.** Configurations II and IV have the same users and the same truth, so they can be compared
# user by user, which gives a much narrower interval. Does remembering part A help?

# %% tags=["hide-cell"]
own = scores[scores["model"] == "fasttext"].set_index(["data", "configuration", "user_id"])
own = own.sort_index()
paired = {
    label: seqrec.compare({c: own.xs((label, c)) for c in ("II", "IV")}, against="IV").loc["II"]
    for label in labels
}
table(pd.DataFrame(paired).T[["difference", "difference_low", "difference_high"]])
