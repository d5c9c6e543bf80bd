# %% [markdown]
# # Scoring a sequence with ROUGE
#
# We recommended a trip, and the tourist went on a slightly different one. How right were we? Hit
# rate and precision judge single items, and have no answer. The paper borrows its measure from text
# summarization, where a machine's summary is judged by how much of a person's it contains. That
# family of scores is called ROUGE. This chapter works through the paper's example, and then looks
# at a place where its equations part from the usual ones.

# %% tags=["parameters"]
reference = "123 456 7 8 91"
candidate = "8 91 456 7 123 91"

# %%
from types import SimpleNamespace

import pandas as pd
from rouge_score.rouge_scorer import RougeScorer

import seqrec
from seqrec import plots
from seqrec.book.page import record, say, table
from seqrec.plots.alignment import alignment, common_subsequence

# %% [markdown]
# ## Too lenient, too strict
#
# The **reference** is the trip that really happened, and the **candidate** the one that was
# recommended; the numbers stand for places. These two are a *reconstruction* of the paper's
# Figure 4, which our copy of the text lacks. They use the places that the text names, and give
# the scores that it prints.

# %%
true, offered = reference.split(), candidate.split()
table(pd.Series({"reference": tuple(true), "candidate": tuple(offered)}, name="trip"))

# %% [markdown]
# There are two easy ways to score them. We can forget the order and compare the sets of places, or
# we can demand the very same trip.

# %%
lenient = len(set(true) & set(offered)) / len(set(true) | set(offered))
strict = float(true == offered)
table(pd.Series({"same places": lenient, "same trip": strict}, name="score"), digits=2)

# %% [markdown]
# For the paper's pair, the first calls the recommendation perfect and the second calls it
# worthless. Neither is fair: it has the right places and some of the right steps, in a muddled
# order. ROUGE gives credit for the pieces.
#
# ## Counting the pieces
#
# The lines join the pieces that the two trips share, found in two ways.

# %%
alignment(true, offered)

# %%
scores = seqrec.rouge([true], [offered]).iloc[0]
parts = ["precision", "recall", "f"]
ours = pd.DataFrame(scores.to_numpy().reshape(3, 3), ["ROUGE-1", "ROUGE-2", "ROUGE-L"], parts)
table(ours, digits=3)

# %% tags=["remove-cell"]
say(
    bigrams=round(scores["rouge2_recall"] * (len(true) - 1)),
    true_bigrams=len(true) - 1,
    offered_bigrams=len(offered) - 1,
    lcs=len(common_subsequence(true, offered)),
    true_length=len(true),
    offered_length=len(offered),
    rouge2=", ".join(f"{value:.2f}" for value in ours.loc["ROUGE-2"]),
    rougeL=", ".join(f"{value:.3f}" for value in ours.loc["ROUGE-L"]),
)
record(**scores)

# %% [markdown]
# **ROUGE-N** counts shared runs of $n$ neighbouring items. In the upper panel the trips share
# {glue:text}`bigrams` pairs, of {glue:text}`offered_bigrams` in the candidate and
# {glue:text}`true_bigrams` in the reference. **ROUGE-L** counts the longest common subsequence
# (LCS): the most items that both have in the same order, gaps allowed. In the lower panel that is
# {glue:text}`lcs`, of {glue:text}`offered_length` and {glue:text}`true_length`.
#
# Either count of matches becomes three scores. For a reference $r$ and a candidate $s$, ROUGE-L is
#
# $$P = \frac{\operatorname{LCS}(r, s)}{|s|}, \qquad R = \frac{\operatorname{LCS}(r, s)}{|r|}.$$
#
# Precision $P$ asks how much of the recommendation was useful, and a short one makes that easy.
# Recall $R$ asks how much of the real trip was foreseen, and a long one makes that easy. Their
# harmonic mean $F = 2PR / (P + R)$ can be won by neither trick, so **ROUGE-L F** is this book's
# main score. Each item of the reference is matched at most once, however often the candidate names
# it.
#
# ## A second opinion
#
# Google's `rouge-score` package is the usual implementation for text. Its own tokenizer would
# lower-case ids and cut them at each underscore, so we hand it one that leaves the items alone.

# %%
scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=SimpleNamespace(tokenize=list))
theirs = pd.DataFrame(map(list, scorer.score(true, offered).values()), ours.index, parts)
table(theirs, digits=3)

# %% tags=["remove-cell"]
say(agree="the same" if (ours - theirs).abs().max(axis=None) < 1e-12 else "different")

# %% [markdown]
# The figures are {glue:text}`agree`. `seqrec.rouge` exists because a study scores millions of
# pairs, and it is [much faster](../book/speed.md).
#
# ## What each variant notices
#
# The paper names two more variants and does not use them. **ROUGE-W** is ROUGE-L with a bonus for
# unbroken runs. **ROUGE-S** counts ordered pairs at any distance. Here are four ways to spoil one
# walk through Rome, as each variant sees them.

# %%
walk = ["Colosseum", "Forum", "Capitol", "Trevi", "Pantheon", "Navona"]
spoilt = {
    "walked backwards": walk[::-1],
    "halves swapped": walk[3:] + walk[:3],
    "first half only": walk[:3],
    "every other place": walk[::2],
}
variants = seqrec.rouge([walk] * len(spoilt), list(spoilt.values()), [1, 2, "L", "W", "S"])
f = variants.filter(regex="_f$").set_axis(list(spoilt))
f = f.rename(columns=lambda name: f"ROUGE-{name[5]}").rename_axis(index="walk", columns="variant")

# %% tags=["hide-input"]
figure = plots.dots(
    f.stack().to_frame("mean"),
    panel="walk",
    interval=None,
    xlabel="F",
    alt="The F score of five ROUGE variants for four spoilt versions of one walk.",
)
for panel in figure.axes:
    panel.set_xlim(-0.05, 1.05)
figure

# %% [markdown]
# ROUGE-1 is blind to order: the backward walk is perfect. ROUGE-2 hardly minds swapped halves, but
# gives nothing for every other place. ROUGE-L and -S punish the swap, but do not see gaps: they
# score the two short walks alike. Only ROUGE-2 and -W can tell those apart.
#
# ## A list against several trips
#
# A user gets a *list* of sequences, and may go on to make several. The paper's Equations 1 to 4
# score one candidate $s$ against a set of references $\mathcal R$. For ROUGE-L they are
#
# $$R = \frac{\sum_{r \in \mathcal R} \operatorname{LCS}(r, s)}{\sum_{r \in \mathcal R} |r|},
# \qquad P = \frac{\sum_{r \in \mathcal R} \operatorname{LCS}(r, s)}{|s|}.$$
#
# Recall is a proper share. But precision adds the matches of every reference and divides by the
# length of one candidate, so it grows with the number of trips. Equation 2, for ROUGE-N, has the
# same form. Take someone who returns to the Colosseum and the Forum on three days, and a list of
# one good and one useless suggestion.

# %%
days = [("Colosseum", "Forum"), ("Colosseum", "Forum", "Trevi"), ("Capitol", "Colosseum", "Forum")]
truth = pd.DataFrame({"user_id": "ann", "sequence": days})
recs = pd.DataFrame({"user_id": "ann", "sequence": [("Colosseum", "Forum"), ("Vatican", "Navona")]})
matches = {
    match: seqrec.evaluate(recs, truth, match).loc["ann"] for match in seqrec.metrics.MATCHES
}
matches = pd.DataFrame(matches).T.rename_axis("match")
table(matches[["rouge2_precision", "rougeL_precision", "rougeL_recall", "rougeL_f"]], digits=2)

# %% tags=["remove-cell"]
say(paper_precision=f"{matches.loc['paper', 'rougeL_precision']:.2f}")

# %% [markdown]
# Read literally (`paper`), the equations give a precision of {glue:text}`paper_precision`, though
# half of the list is wrong. So `seqrec.evaluate` has two other ways to match a list with the truth.
#
# - `mean` averages over every pair of a recommendation and a reference. Each slot of the list
#   counts, and an empty one scores zero. It is the default, and the one with which we [re-run the
#   paper's tables](cold_start.ipynb).
# - `best` takes the closest recommendation for each reference, as if the user picked from the
#   list. A wrong guess costs nothing, so it rewards lists that cover several possibilities.
#
# ## The paper says, we measure
#
# ```{list-table}
# :header-rows: 1
#
# * - the paper says
#   - we measure
# * - ROUGE-2 precision, recall and F are 0.40, 0.50 and 0.44.
#   - {glue:text}`rouge2`
# * - For ROUGE-L they are 0.50, 0.60 and 0.54.
#   - {glue:text}`rougeL`
# * - Equations 2 and 4 define a precision.
#   - With several references it can pass 1: here it is {glue:text}`paper_precision`.
# ```
#
# Our pair was built to give the paper's scores, so the first two rows show only that those scores
# are possible. The check on our code is the second opinion above.
#
# **A parameter worth changing.** Score a pair of your own with
# `seqrec run rouge -p reference="a b c d" -p candidate="b a d"`.
#
# ## Exercises
#
# **1.** Someone visits one place only, and we recommend just that place. What are ROUGE-1, -2 and
# -L? What does that mean for a log in which most sequences have one item?

# %% tags=["hide-cell"]
# One item has no pair, so even a perfect answer gets a ROUGE-2 of zero. On such a log ROUGE-2 is
# low for every model, and ROUGE-L says no more than ROUGE-1.
table(seqrec.rouge([["Pantheon"]], [["Pantheon"]]).filter(regex="_f$"), digits=1)

# %% [markdown]
# **2.** Win ROUGE-L recall without knowing the walk's order: recommend all of its places in
# alphabetical order, several times over. What happens to F?

# %% tags=["hide-cell"]
# Each round lets the subsequence pick up more of the walk, and costs more precision than it gains.
rounds = pd.RangeIndex(1, 6, name="rounds")
table(seqrec.rouge([walk] * 5, [sorted(walk) * n for n in rounds], "L").set_axis(rounds), digits=2)
