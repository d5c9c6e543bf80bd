# %% [markdown]
# # A better recommender of sequences
#
# *This chapter is our own addition.* The [controls](what_holds.ipynb) show where the paper's method
# is weak. It returns ten sequences like those the user already has, and so often much like each
# other. It ignores what is popular, and what people with the same past did *next*. And it can only
# offer a sequence that someone has made. Can we do better by asking directly for the list that
# ROUGE will like? And is the gain more than a simple rule would give?
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run consensus`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["rome", "florence", "pisa", "30music-sample"]
models = []  # more entrants for the leaderboard: names, or FILE.py:Class
min_length = 2  # shorter sequences are left out
k = 10  # the length of a list
sample = 2000  # test users of a log, at the most
seed = 0
scheduler = None  # the address of a Dask cluster
cache = None  # a folder for finished work

# %%
from copy import copy

import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book import contest
from seqrec.book.page import findings, on_each, phrase, record, say, share, table, versus
from seqrec.metrics import describe_lists
from seqrec.plots import trails
from seqrec.sequences import Cover
from seqrec.study import by_model, leaderboard, summarize_study

# %% [markdown]
# ## One user
#
# We use configuration II, and fit every model of this chapter on all that it leaves known: parts A
# and B. Earlier chapters fitted on A alone, so the same model scores differently here. Below is one
# user's last sequence, and the top of the list that `Consensus` makes for them.

# %%
sources = data.labelled(dataset)
logs = {name: seqrec.load(source) for name, source in sources.items()}
if list(logs) == ["demo"]:  # the simulated log only shows the steps
    logs, sample = {"demo": data.sample_users(logs["demo"], 2 * contest.DEMO_EVENTS)}, 50
logs = {name: seqrec.sessionize(log, min_length=min_length) for name, log in logs.items()}
tasks = {name: seqrec.split(sequences).task("II") for name, sequences in logs.items()}

example = next(iter(logs))
task = tasks[example]
model = seqrec.Consensus(seed=seed).fit(task.known)
(user,) = trails.legible_users(task.history, trails=1)
why = model.explain(task.history, k, users=[user])

# %% tags=["hide-input"]
shown = {"Their last": task.history.loc[task.history["user_id"] == user, "sequence"].iloc[-1]}
shown |= {f"Rank {row.rank}": row.sequence for row in why.head(3).itertuples()}
alt = "A user's last sequence, and the first ones recommended to them."
trails.on_map(shown, sources[example], alt, against="Their last")

# %% tags=["hide-input"]
table(trails.listed(shown, sources[example]), "The same sequences, as text.")

# %%
SOURCES = {"own": "own past", "similar": "similar users", "popular": "everyone"}
reasons = why.set_index("rank")[["score", *SOURCES, "composed"]].rename(columns=SOURCES)
table(reasons.head(5), "Why each sequence is in the list.", digits=2)

# %% [markdown]
# `score` is the ROUGE-L F that the model expects a sequence to add to those above it. The next
# three columns are the shares of that score owed to the user's own sequences, to those that similar
# histories led to, and to everyone's. A `composed` sequence is one that nobody is known to have
# made. Unlike FastText, the model may offer people a sequence of their own again.
#
# ## How it works
#
# **1. Which items will come?** Eleven signals each name some items. Three come from the user's own
# history: all of it, its end, and what followed the last time they did the same. Four come from
# others: similar sequences, what was done after those, similar users, and what came after the last
# item. Two are a short and a longer random walk from the history, in which a step leads to an item
# that stood close by in some sequence: from a song to its album, and on to the artist's others. Two
# are popularity, now and always.
#
# The model learns their worth from the log itself. It cuts histories short, hides those users from
# the corpus, and fits a mixture of the signals to what they did next. Boosted trees then correct
# the mixture. It keeps as many as help a held-out fold of users, which may be none.
#
# **2. Which sequences will come?** Items are not independent: the Colosseum comes with the Forum,
# and a song with its album. So the model keeps a *pool* of real sequences, from the same three
# sources, and shifts their weights $w_r$ until the pool holds each item at the rate of step 1. That
# is its guess at the distribution of the user's next sequence.
#
# **3. Which list fits that guess?** Write $F(r, s)$ for ROUGE-L F. If the truth $r$ is drawn from
# the pool, then under the two [matches](rouge.ipynb) a list $L$ can expect
#
# $$\begin{aligned}
# \text{mean: } & \frac{1}{k} \sum_{s \in L} \sum_r w_r F(r, s) \\
# \text{best: } & \sum_r w_r \max_{s \in L} F(r, s)
# \end{aligned}$$
#
# Choosing the answer with the highest expected score is *minimum Bayes risk decoding*, as used in
# speech recognition and translation. The search starts from the heaviest sequences of the pool, and
# deletes and inserts items while the sum grows. Under `mean` it ends at the pool's consensus and
# its near-copies. Under `best` a second copy adds nothing, so the list spreads over the
# possibilities. That is the default, and its setting `variety` also caps how alike the sequences of
# a list may be. [A query](trips.ipynb) changes steps 1 and 2, and bounds the search.
#
# Step 3 takes a pool from anywhere. `Cover` gives it everyone's recent sequences, and `Decoded` the
# ranking of any model of items: try `-p models=decoded` for EASE's.

# %%
fitted = {example: model}
for name in list(logs)[1:][-1:]:  # the last log too, if there are several
    fitted[name] = seqrec.Consensus(seed=seed).fit(tasks[name].known)
mixes = pd.DataFrame({name: each.mix for name, each in fitted.items()}).T.rename_axis("data")
table(
    mixes.rename(columns=SOURCES),
    "The weights that step 1 learned for its three sources.",
    digits=2,
)

# %% [markdown]
# *Everyone* also takes the share of all that no signal can foresee, so a high weight does not make
# popular sequences a good list.
#
# ## The leaderboard
#
# [What holds](what_holds.ipynb) describes most of the rivals. The new one is *the covering rule*:
# the user's last few sequences, and then one well-spread list that is the same for everyone. Each
# rival's few settings are chosen on validation data, carved from parts A and B. For the paper's
# model those settings are its *readings*: CBOW or skip-gram, gensim's defaults as the paper leaves
# them or ours, and with or without each sequence's neighbours. A model of your own joins through
# the parameter `models`.

# %%
rivals = ["cover", "fasttext", "knn", "markov", "popular", "repeat", "tfidf", *models]
options = {"k": k, "sample": sample, "seed": seed, "client": scheduler, "cache": cache}
options |= {"tune": True, "variants": ["1", "2", "L"]}
runs = {
    name: seqrec.run_study(
        sequences, ["consensus", *rivals], matches=["best", "paper"], with_lists=True, **options
    )
    for name, sequences in logs.items()
}
best = {name: scores[scores["match"] == "best"] for name, (scores, _) in runs.items()}
on_lists = contest.duels(best, "consensus")

# %% tags=["hide-input"]
summary = summarize_study(pd.concat(best, names=["data"]).reset_index("data"), by=["data", "model"])
alt = "ROUGE-L F of every model's best match, on each log, with 95% intervals."
plots.dots(summary, label="model", panel="data", xlabel="ROUGE-L F (best)", alt=alt)

# %% tags=["remove-input"]
say(
    """{verdicts:points}

    {status} Our constants were set on validation data, but we saw the test scores of the
    development sets several times, so expect them to flatter us. [Another chapter](contest.ipynb)
    repeats the contest on logs that no model had met.""",
    verdicts=contest.verdicts(on_lists),
    status=contest.status(dataset),
)

# %% tags=["hide-input"]
table(contest.choices(best), "The settings that validation chose, where they are not the defaults.")

# %% [markdown]
# ## Beside the paper's model
#
# The paper scores a list by [its own equations](rouge.ipynb), which sum over all of a user's true
# sequences and average over the list. That rewards ten safe near-copies, so `consensus` is asked
# for its list for `mean` there. The paper's model is in its best reading for each metric.

# %%
paper = {
    (name, match): versus(by_model(scores, match=match), "consensus", "fasttext")
    for name, (scores, _) in runs.items()
    for match in ("best", "paper")
}


# %% tags=["remove-input"]
def reading(name, match):
    """The chosen settings of the paper's model, in words."""
    scores = runs[name][0]
    rows = scores[(scores["model"] == "fasttext") & (scores["match"] == match)]
    settings = rows["settings"].iloc[0]
    words = [
        "skip-gram" if "sg=True" in settings else "CBOW",
        "gensim's defaults" if "min_n=3" in settings else "our settings",
    ]
    return ", ".join(words + ["with neighbours"] * ("neighbours" in settings))


metrics = {"best": "best match", "paper": "the paper's"}
beside = {
    (name, metrics[match]): {
        "reading": reading(name, match),
        "fasttext": duel.against,
        "consensus": duel.score,
    }
    for (name, match), duel in paper.items()
}
beside = pd.DataFrame.from_dict(beside, orient="index").rename_axis(["data", "scored by"])
table(beside, "ROUGE-L F of the paper's model in its best reading, and of ours.")

# %% tags=["remove-input"]
against_paper = phrase(
    """On {data:name}, with the paper's model in its best reading ({reading}), {duel}; by the
    paper's own metric, {theirs}.""",
    data=example,
    reading=reading(example, "best"),
    duel=paper[example, "best"],
    theirs=paper[example, "paper"],
)
say("{sentence}", sentence=against_paper)
record(**{f"fasttext {name} {match}": duel.against for (name, match), duel in paper.items()})

# %% [markdown]
# ## How much of the lead is personal?
#
# Under `best`, a list gains from being spread over the possibilities, whoever it is for. So we go
# from the popular list to ours in two steps. The first is to `Cover(last=0)`: one covering list for
# everyone, which is also what `consensus` offers a newcomer. Only the second step is personal.

# %%
plain = {"impersonal": Cover(last=0)}
steps = {}
for name, sequences in logs.items():
    spread = seqrec.run_study(sequences, plain, matches="best", **options | {"tune": False})
    scores = by_model(best[name]) | by_model(spread)
    steps[name] = versus(scores, "impersonal", "popular"), versus(scores, "consensus", "impersonal")

# %% tags=["hide-input"]
gains = {
    name: {
        "popular": spread.against,
        "gain from spread": spread.difference,
        "personal gain": own.difference,
    }
    for name, (spread, own) in steps.items()
}
gains = pd.DataFrame.from_dict(gains, orient="index").rename_axis("data")
table(gains, "From the popular list to ours in ROUGE-L F, with 95% intervals.")


# %% tags=["remove-input"]
def personal_part(spread, own):
    gain = own.score - spread.against
    if not own.wins or gain <= 0:
        return phrase("no personal gain can be told from chance")
    if spread.score <= spread.against:
        return phrase("all of our lead over the popular list is personal")
    part = (own.score - own.against) / gain
    return phrase("{part:.0%} of our lead over the popular list is personal", part=part)


personal = on_each({name: personal_part(*each) for name, each in steps.items()})
say("{personal:points}", personal=personal)
record(**{f"impersonal {name}": spread.score for name, (spread, _) in steps.items()})

# %% [markdown]
# ## After a strict cut-off
#
# Parts A and B include sequences that are later than some of the truth, and a model that follows
# trends could profit by that. So here is the contest again with one cut-off in time, against the
# three strongest rivals on each log. Many test users are now newcomers, to whom `consensus` and the
# covering rule give the same list, which narrows the gap.

# %%
strict = {}
for name, sequences in logs.items():
    strongest = leaderboard(best[name]).index.drop("consensus")[:3].intersection(rivals)
    field = list(dict.fromkeys(["consensus", *strongest, *models]))
    strict[name] = seqrec.run_study(sequences, field, matches="best", strict=True, **options)
duels = {"lists": on_lists, "lists, strict split": contest.duels(strict, "consensus")}

# %% tags=["remove-input"]
leads = contest.leads(duels)
headline = table(
    contest.headline(leads),
    "ROUGE-L F of the best match, and our lead over the strongest rival with its 95% interval.",
)
share(headline=headline, tally=contest.tally(duels))
record(**contest.recorded(leads))
headline

# %% tags=["remove-input"]
say("{tally}", tally=contest.tally(duels))

# %% [markdown]
# ## Is it only gaming the metric?
#
# A model that aims at ROUGE-L should be checked with other yardsticks. ROUGE-1 counts the right
# items in any order, and ROUGE-2 the right steps from one item to the next. Then we forget the
# sequences, and look at the set of items in a whole list: precision is the share of them that the
# user went on to, and recall the share of the user's true items that the list holds. A list with
# more items buys recall with precision, so read the two together.

# %%
checked = ["consensus", "cover", "fasttext", "repeat"]
described = {}
for name in fitted:
    known, lists, scores = tasks[name], runs[name][1], by_model(best[name])
    truth = known.truth[known.truth["user_id"].isin(scores["consensus"].index)]
    for each in checked:
        recs = lists[(lists["model"] == each) & (lists["match"] == "best")]
        traits = describe_lists(recs, truth, known.history, known.known).mean()
        described[name, each] = pd.concat([scores[each][["rouge1_f", "rouge2_f"]].mean(), traits])
described = pd.DataFrame(described).T.rename_axis(["data", "model"])
yardsticks = described[["rouge1_f", "rouge2_f", "item_precision", "item_recall"]]
table(
    yardsticks.rename(columns=lambda name: name.replace("item_", "item ")),
    "Scores that the model does not aim at.",
)

# %% tags=["remove-input"]
ours = yardsticks.groupby(level="data").idxmax().map(lambda row: row[1] == "consensus")
other_scores = phrase(
    "Of these {cases} comparisons, the consensus model has the highest figure in {wins}.",
    cases=ours.size,
    wins=int(ours.sum(axis=None)),
)
say("{found}", found=other_scores)

# %% [markdown]
# Last, what the lists are like. *Similarity* is the mean ROUGE-L F between two sequences of one
# list, so low is varied. *Coverage* is the share of the catalogue that reaches anyone, *novelty* is
# how rare the items are, in bits, and *length* is the number of items in a sequence.

# %% tags=["hide-input"]
traits = described[["similarity", "coverage", "novelty", "length"]]
table(traits, "What the lists are like.", digits=2)

# %% [markdown]
# ## What each part is worth
#
# We switch parts off, and measure the change on a quarter of the sample. Without *editing*, the
# search of step 3 only picks from the pool. The trees read every signal, so a row that drops a
# source drops them too. The last row is no ablation but an option, `own=False`, for a service that
# must not offer people what they have already done, nor a slice or near-copy of it.

# %%
changes = {
    "editing": {"without": ["editing"]},
    "the trees": {"without": ["trees"]},
    "similar histories": {"without": ["similar"]},
    "the user's own history": {"without": ["own"]},
    "the offer of own sequences": {"own": False},
}
ablation = {}
for name, whole in fitted.items():
    history, truth = tasks[name].history, tasks[name].truth
    users = truth["user_id"].drop_duplicates().sample(frac=1, random_state=seed)[: sample // 4 + 1]
    truth, scores = truth[truth["user_id"].isin(users)], {}
    for part, change in {"whole": {}, **changes}.items():
        variant = copy(whole)
        vars(variant).update(change)
        scores[part] = seqrec.evaluate(
            variant.recommend(history, k, users), truth, "best", k, "L", False
        )
    ablation[name] = seqrec.compare(scores, against="whole").loc[list(changes)]

# %% tags=["hide-input"]
plots.dots(
    pd.concat(ablation, names=["data"]),
    panel="data",
    value="difference",
    interval=("difference_low", "difference_high"),
    xlabel="change in ROUGE-L F without this part",
    alt="The change in score when each part of the model is switched off, with 95% intervals.",
)


# %% tags=["remove-input"]
def clear_losses(board):
    losing = board.index[board["difference_high"] < 0]
    if losing.empty:
        return phrase("no part can be shown to matter")
    return phrase("the model clearly gains from {parts}", parts=losing)


losses = on_each({name: clear_losses(board) for name, board in ablation.items()})
say("{losses:points}", losses=losses)

# %% [markdown]
# ## The paper says / we measure

# %% tags=["remove-input"]
findings(
    {
        "FastText's vectors recommend sequences well.": against_paper,
        "A stronger model may do better still.": contest.tally(duels),
        "A list should be made for its user.": personal,
    }
)

# %% [markdown]
# Two limits remain. ROUGE measures prediction, not pleasure, and only a live trial can show that
# people like a list. And the model knows no map: a composed trail follows the order of real ones,
# but may be a long walk.
#
# **A parameter worth changing.** With `seqrec run consensus -p k=3 -p dataset=rome` there is less
# room to hedge, and each choice counts for more.
