# %% [markdown]
# # Scoring a sequence with ROUGE
#
# We recommended a trip, and the tourist went on a slightly different one. How right were we? Scores
# such as the hit rate judge single items, and have no answer. The paper borrows its measure from
# text summarization, where a machine's summary is judged by how much of a person's it contains.
# That family of scores is called ROUGE. This chapter works through one pair of trips, and then
# looks at a place where the paper's equations part from the usual ones.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run rouge`,
# or open it in Jupyter.*

# %% tags=["parameters"]
reference = "123 456 7 8 91"  # the trip that happened; each word is a place
candidate = "8 91 456 7 123 91"  # the trip that was recommended

# %%
import pandas as pd

import seqrec
from seqrec import plots
from seqrec.book.page import count, findings, listing, phrase, record, say, table
from seqrec.papers import ozsoy
from seqrec.plots.alignment import alignment

# %% [markdown]
# ## Too lenient, too strict
#
# The **reference** $r$ is the trip that really happened, and the **candidate** $s$ is the one that
# was recommended. There are two easy ways to score them. We can forget the order and compare the
# sets of places, or we can demand the very same trip.

# %%
r, s = tuple(reference.split()), tuple(candidate.split())
lenient = len(set(r) & set(s)) / max(len(set(r) | set(s)), 1)
strict = float(r == s)
table(pd.Series({"reference": r, "candidate": s}, name="places, in order"), "Two trips.")

# %% tags=["remove-input"]
if r == s:
    moral = "The trips are the same, so both are right. Change one place to see them part."
elif lenient == 1:
    moral = "The first calls the recommendation perfect, and the second calls it worthless."
elif lenient == 0:
    moral = "The trips share no place, so both are right."
else:
    moral = "The first ignores the order, and the second gives nothing for a partial match."
say(
    """The lenient way scores this pair {lenient:.2f}, and the strict way {strict:.2f}. {moral}
    ROUGE lies between the two ways: it gives credit for pieces.""",
    lenient=lenient,
    strict=strict,
    moral=moral,
)

# %% [markdown]
# ## Counting the pieces
#
# There are two kinds of piece. **ROUGE-N** counts the shared runs of $n$ neighbouring items, the
# n-grams. **ROUGE-L** counts the *longest common subsequence* (LCS): the most items that both trips
# have in the same order, with gaps allowed.

# %% tags=["hide-input"]
alignment(r, s)

# %%
listing(ozsoy.match, ozsoy.lcs)

# %% tags=["remove-input"]
say(
    "These trips share {pairs}, and their longest common subsequence has {items}.",
    pairs=count(ozsoy.match(r, s, 2), "pair of neighbours", "pairs of neighbours"),
    items=count(ozsoy.lcs(r, s), "item"),
)

# %% [markdown]
# ## Equations 1 to 4
#
# A count becomes a score when we divide it by a length. For ROUGE-L,
#
# $$\begin{aligned} \text{recall} &= \operatorname{LCS}(r, s) \,/\, |r|, \\
#   \text{precision} &= \operatorname{LCS}(r, s) \,/\, |s|. \end{aligned}$$
#
# **Recall** asks how much of the real trip was foreseen, and a long recommendation makes that easy.
# **Precision** asks how much of the recommendation was useful, and a short one makes that easy.
# Their harmonic mean, **F**, can be won by neither trick, so **ROUGE-L F** is this book's main
# score. ROUGE-N is the same with n-grams in place of items.
#
# The paper writes these for a set $R$ of references, since a person may go on several trips. For
# now, $R$ holds one.

# %%
listing(
    ozsoy.equation_1_rouge_n_recall,
    ozsoy.equation_2_rouge_n_precision,
    ozsoy.equation_3_rouge_l_recall,
    ozsoy.equation_4_rouge_l_precision,
    ozsoy.f_measure,
)


# %%
def by_the_equations(R, s):
    rows = {}
    for n in 1, 2:
        precision = ozsoy.equation_2_rouge_n_precision(R, s, n)
        rows[f"ROUGE-{n}"] = precision, ozsoy.equation_1_rouge_n_recall(R, s, n)
    precision = ozsoy.equation_4_rouge_l_precision(R, s)
    rows["ROUGE-L"] = precision, ozsoy.equation_3_rouge_l_recall(R, s)
    rows = {name: (*both, ozsoy.f_measure(*both)) for name, both in rows.items()}
    return pd.DataFrame(rows, ["precision", "recall", "F"]).T


plain = by_the_equations([r], s)
table(plain, "The two trips, by Equations 1 to 4.")

# %% [markdown]
# ## Two more opinions
#
# Google's `rouge-score` package is the usual implementation for text; `ozsoy.SCORER` is that
# package, told to leave our ids as they are. `seqrec.rouge` is the [fast
# one](../book/speed.md), for studies that score millions of pairs.

# %%
googles = pd.DataFrame(ozsoy.SCORER.score(r, s).values()).to_numpy()
fast = seqrec.rouge([r], [s]).iloc[0]
gap = max(
    abs(other.ravel() - plain.to_numpy().ravel()).max() for other in (googles, fast.to_numpy())
)

# %% tags=["remove-input"]
say("Both give the table above." if gap < 1e-9 else "They differ by up to {gap}.", gap=gap)
record(**fast)

# %% [markdown]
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
variants = seqrec.rouge([walk] * 4, list(spoilt.values()), [1, 2, "L", "W", "S"])

# %% tags=["hide-input"]
f = variants.filter(regex="_f$").set_axis(list(spoilt)).rename_axis(index="walk", columns="metric")
figure = plots.dots(
    f.stack().to_frame("mean"),
    panel="walk",
    interval=None,
    xlabel="score",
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
# Our ROUGE-W is the formula of [Lin's paper](../book/bibliography.md), with a weight of 1.2. The
# script ROUGE-1.5.5 departs from that formula, so its ROUGE-W figures cannot be compared with ours.
#
# ## A list against several trips
#
# A user gets a *list* of sequences, and may go on to make several. With all the references written
# out, Equations 3 and 4 are
#
# $$\begin{aligned}
#   \text{recall} &= \frac{\sum_{r \in R} \operatorname{LCS}(r, s)}{\sum_{r \in R} |r|}, \\
#   \text{precision} &= \frac{\sum_{r \in R} \operatorname{LCS}(r, s)}{|s|}. \end{aligned}$$
#
# Recall is a proper share. But precision adds the matches of every reference and divides by the
# length of one candidate, so it grows with the number of trips. Equation 2 has the same form. Take
# someone who returns to the Colosseum and the Forum on three days, and a list of one good and one
# useless suggestion.

# %%
days = [("Colosseum", "Forum"), ("Colosseum", "Forum", "Trevi"), ("Capitol", "Colosseum", "Forum")]
offers = [("Colosseum", "Forum"), ("Vatican", "Navona")]
truth = pd.DataFrame({"user_id": "Ann", "sequence": days})
recs = pd.DataFrame({"user_id": "Ann", "sequence": offers})

matches = {
    match: seqrec.evaluate(recs, truth, match, variants="L").loc["Ann"]
    for match in ("paper", "mean", "best")
}
table(pd.DataFrame(matches).T.rename_axis("match"), "One list, matched in three ways.", digits=2)

# %% [markdown]
# The match `paper` is the equations read literally, and averaged over the list. Its precision is
# above 1, though half of the list is wrong. So `seqrec.evaluate` has two other ways to match a list
# with the truth.
#
# - `mean` averages over every pair of a recommendation and a reference. Each slot of the list
#   counts, and an empty one scores zero. It is the default, and the one with which we [re-run the
#   paper's tables](cold_start.ipynb).
# - `best` takes the closest recommendation for each reference, as if the user picked from the
#   list. A wrong guess costs nothing, so it rewards lists that cover several possibilities.
#
# ## The paper says / we measure
#
# The paper works through one pair, in its Figure 4, which our copy of the text lacks. We have
# *reconstructed* a pair from the places that the text names and the scores that it prints; it is
# this chapter's default. So agreement shows only that those scores are possible. The check on our
# code is the two opinions above.

# %%
figure_4 = by_the_equations([(123, 456, 7, 8, 91)], (8, 91, 456, 7, 123, 91))

# %% tags=["remove-input"]
findings(
    {
        "In Figure 4, ROUGE-2 precision, recall and F are 0.40, 0.50 and 0.44.": phrase(
            "They are {row:.3f}.", row=figure_4.loc["ROUGE-2"].tolist()
        ),
        "For ROUGE-L they are 0.50, 0.60 and 0.54.": phrase(
            "They are {row:.3f}.", row=figure_4.loc["ROUGE-L"].tolist()
        ),
        "Equations 2 and 4 define a precision.": phrase(
            "With several references it can pass 1: for Ann it is {precision:.2f}.",
            precision=matches["paper"]["rougeL_precision"],
        ),
    }
)

# %% [markdown]
# **A parameter worth changing.** Score a pair of your own with
# `seqrec run rouge -p reference="a b c d" -p candidate="b a d"`.
#
# ## Exercises
#
# **1.** Someone visits one place only, and we recommend just that place. What are ROUGE-1, -2 and
# -L? What does that mean for a log in which most sequences have one item?

# %% tags=["hide-cell"]
# Solution
alone = by_the_equations([("Pantheon",)], ("Pantheon",))
say(
    """Their F is {f:.0f}. One item has no pair, so on such a log ROUGE-2 is low even for a perfect
    model, and ROUGE-L says no more than ROUGE-1.""",
    f=alone["F"].tolist(),
)

# %% [markdown]
# **2.** Win ROUGE-L recall without knowing the walk's order: recommend all of its places in
# alphabetical order, five times over. What happens to F?

# %% tags=["hide-cell"]
# Solution
once, often = (
    by_the_equations([tuple(walk)], tuple(sorted(walk) * n)).loc["ROUGE-L"] for n in (1, 5)
)
say(
    """Recall rises from {once[recall]:.2f} to {often[recall]:.2f}, because each round lets the
    subsequence pick up more of the walk. But F falls from {once[F]:.2f} to {often[F]:.2f}: the
    rounds cost more precision than they gain.""",
    once=once,
    often=often,
)
