# %% [markdown]
# # Plan a trip, finish a playlist
#
# A visitor leaves the Colosseum and wants to reach St Peter's, with five stops in all and none of
# them twice. Which way should she go? A listener has played three songs. What comes next?
#
# Neither wants "more like my past", which is all that the sequence paper can be asked for. They
# have a **query**: a start, an end, a length, things to avoid. This chapter, which is our own
# addition, asks such questions, shows how a model answers them, and measures the answers.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run trips`,
# or open it in Jupyter.*

# %% tags=["parameters"]
dataset = ["rome", "florence", "30music-sample"]
start = "Colosseo"  # a part of a place's name, in the first data set
end = "San Pietro in Vaticano"
length = 5
rivals = ["popular", "repeat", "markov", "knn", "endings"]  # add your own as FILE.py:Class
sample = 400  # test users of each task
folds = 3  # of the trips; each is a fit of every model
min_length = 2
k = 10
seed = 0

# %%
import pandas as pd

import seqrec
from seqrec import data, plots
from seqrec.book import page
from seqrec.book.page import count, estimates, on_each, phrase, record, say, table, versus
from seqrec.data.splits import continuations
from seqrec.plots import trails
from seqrec.study import by_model

logs = {
    data.label(source): seqrec.sessionize(seqrec.load(source), min_length=min_length)
    for source in dataset
}

# %% [markdown]
# ## Plan a trip
#
# We fit the default model, [consensus](consensus.ipynb), on every trail of the first data set, and
# look up the two places by name.

# %%
city = data.label(dataset[0])
walks, names = logs[city], data.item_names(dataset[0])
guide = seqrec.Consensus(seed=seed).fit(walks)

visits = walks["sequence"].explode().value_counts()
places = pd.Series(data.names_of(visits.index, names), visits.index)  # the busiest first


def look_up(name, otherwise):
    found = places.index[places.str.contains(name, case=False, regex=False)]
    return found[0] if len(found) else places.index[otherwise]


origin, goal = look_up(start, otherwise=0), look_up(end, otherwise=1)

# %% tags=["remove-input"]
missing = [name for name in (start, end) if name.lower() not in " ".join(places).lower()]
say(
    """The trip is in {city:name}, from {origin} to {goal}. {instead}""",
    city=city,
    origin=places[origin],
    goal=places[goal],
    instead=phrase("Busy places stand in for {missing}, not found here.", missing=missing)
    if missing
    else "",
)

# %% [markdown]
# Each wish is a keyword of `recommend`. We know nothing about the visitor, so there is no history.

# %%
wish = {"start": origin, "end": goal, "length": length, "revisits": False}
trips = guide.recommend(k=3, **wish)

routes = {f"Route {row.rank}": row.sequence for row in trips.itertuples()}
table(trails.listed(routes, dataset[0]), "Three answers to one query.")

# %% tags=["hide-input"]
trails.on_map(routes, dataset[0], "Maps of three routes with the same start, end and length.")

# %% tags=["remove-input"]
walked = set(walks["sequence"])
exact = [t for t in walks["sequence"] if (t[0], t[-1], len(t)) == (origin, goal, length)]
say(
    """Of the {trails} in the log, {exact} went from this start to this end with {stops}.
    Of the routes above, the log holds {real}, and the model composed {made}. It has never seen
    a map: it knows only which places people visit together, and in what order.""",
    trails=count(len(walks), "trail"),
    exact=len(exact) or "none",
    stops=count(length, "stop"),
    real=sum(route in walked for route in routes.values()) or "none",
    made=sum(route not in walked for route in routes.values()) or "none",
)

# %% [markdown]
# Plans change. Suppose that the first stop on the way is closed. Or that she walked the first route
# yesterday, and wants to see only new things. The start and the end are hers to give, so they are
# exempt from such rules.

# %%
first = routes["Route 1"]
changes = {
    "With its first stop closed": {"block": first[1:-1][:1]},
    "Having walked it yesterday": {"history": [first], "untouched": True},
}
changed = {"Route 1": first}
for title, change in changes.items():
    changed[title] = guide.recommend(k=1, **wish, **change)["sequence"].item()
table(trails.listed(changed, dataset[0]), "The best route, as the query changes.")

# %% [markdown]
# ## How conditioning works
#
# The obvious way to obey a query is to make a long list, and strike out what does not fit. We try
# it, with the longest list that can be asked for.

# %%
offered = seqrec.Popular().fit(walks).recommend(k=1_000)["sequence"]
fits = [t for t in offered if (t[0], t[-1], len(t), len(set(t))) == (origin, goal, length, length)]

# %% tags=["remove-input"]
say(
    "Of the {offered}, {left} would be left.",
    offered=count(len(offered), "most popular trail"),
    left=len(fits) or "none",
)

# %% [markdown]
# Filtering wastes nearly all the evidence, since a trail need not *be* an answer to say something
# about one. So seqrec does two other things.
#
# **The query conditions the evidence.** Write an answer as a start, a *middle* and an end. Only the
# middle is unknown, so what we want is
#
# $$P(\text{middle} \mid \text{start}, \text{end}, \text{history}).$$
#
# Each real trail that passes the start, and later the end, is cut down to what lies between them.
# In plain Python:


# %%
def middle(trail, start, end):
    """What a trail does between the start and the end, or None if it does not pass both."""
    if start not in trail or end not in (rest := trail[trail.index(start) + 1 :]):
        return None
    return rest[: rest.index(end)]


middles = [part for t in walks["sequence"] if (part := middle(t, origin, goal)) is not None]
on_the_way = pd.Series([place for part in middles for place in dict.fromkeys(part)])
on_the_way = on_the_way[on_the_way != origin]
shares = (on_the_way.value_counts().head(6) / len(middles)).rename(places)
table(shares.rename("share of trails").rename_axis("place"), "What lies on the way.", digits=2)

# %% tags=["remove-input"]
say(
    """Now the evidence is {middles}, where the exact query matched {exact}. The first route
    takes {taken} of its stops from this table.""",
    middles=count(len(middles), "trail"),
    exact=len(exact) or "none",
    taken=sum(places[stop] in shares.index for stop in first[1:-1]) or "none",
)

# %% [markdown]
# The models go a little further. A trail that passes only one of the two ends can still count, for
# less; one that shares several of the start's last items counts for more.
#
# **The query bounds the search.** A model builds a middle from usable items alone, and to the
# length that is asked for, so nothing has to be struck out afterwards. Each does so in its own way:
#
# | model | its answer to a query |
# |---|---|
# | consensus | the middles that agree best with the cut trails, edited item by item |
# | Markov chain | the likeliest walks, steered by their chance of reaching the end in time |
# | session kNN | what the sequences most like the query vote for |
# | endings rule | what followed the start's last item, in sequences like the start |
# | repeat rule | what followed it in the user's own sequences |
# | popular list | the most frequent sequences that obey, their parts, or the most frequent items |
#
# ## Finish a playlist
#
# Continuing a session is a query with a start and no end. We turn to the last data set, and hide
# its later sessions as in [configuration II](cold_start.ipynb). The model is given a listener's
# history and the first half of a hidden session, at most five items of it.

# %%
music = data.label(dataset[-1])
asked = continuations(seqrec.split(logs[music]).task("II"))
player = seqrec.Consensus(seed=seed).fit(asked.known)

# The first session that is nearest to six items long, whether it is served well or not.
case = asked.truth.loc[(asked.truth["sequence"].map(len) - 6).abs().idxmin()]
query = asked.queries[asked.queries["query_id"] == case["query_id"]]
endings = player.recommend(asked.history, k=3, queries=query)

given = query["start"].item()
shown = {"Given": given, "True ending": case["sequence"][len(given) :]}
shown |= {f"Rank {row.rank}": row.sequence[len(given) :] for row in endings.itertuples()}
table(trails.listed(shown, dataset[-1]), "One session, and three ways to finish it.")

# %% tags=["remove-input"]
rest = set(shown["True ending"])
found = rest & {item for title in shown if title.startswith("Rank") for item in shown[title]}
say(
    """In this session of {music:name}, the true ending has {rest}, and the three offers hold
    {found} of them. {numbers} One session proves nothing, so now we count.""",
    music=music,
    rest=count(len(rest), "different item"),
    found=len(found) or "none",
    numbers="" if len(data.item_names(dataset[-1])) else "The log knows its items by number alone.",
)

# %% [markdown]
# ## How good are the answers?
#
# Three tasks put such queries to every model, about sequences that it has not seen.
#
# - **Continue.** Given a history and half of a later sequence, predict the rest of it. The score is
#   the [ROUGE-L F](rouge.ipynb) of the list's best ending.
# - **Next.** Given the same, predict the next item. The score is MRR: the mean of 1 / the rank of
#   the true item, or of 0 where it is not listed.
# - **Trip.** Given the start, end and length of a trail, predict the trail. F1 scores its places,
#   and pairs-F1 their order.
#
# Each rival first chooses its settings on validation data, carved from the training data. Trips
# are held out one fold at a time, and only where the items are places. Nobody's history is given
# for them, so the repeat rule sits that task out.

# %%
named = {data.label(source): each for source in dataset if (each := data.named_set(source))}
cities = [name for name, each in named.items() if each.places]


def contest(task, on, rivals, **options):
    options |= {"task": task, "tune": True, "sample": sample, "seed": seed, "k": k}
    models = {"consensus": seqrec.Consensus(seed=seed)} | {name: name for name in rivals}
    return {name: by_model(seqrec.run_study(logs[name], models, **options)) for name in on}


scores = {
    "continue": contest("continue", logs, rivals, matches="best"),
    "next": contest("next", logs, rivals),
    "trip": contest("trip", cities or [city], [r for r in rivals if r != "repeat"], folds=folds),
}

# %% tags=["hide-input"]
METRICS = {"continue": "rougeL_f", "next": "mrr", "trip": "f1"}


def board(task, metric=None):
    """Every model's mean and interval, on each data set."""
    each = {name: seqrec.compare(s, metric or METRICS[task]) for name, s in scores[task].items()}
    return pd.concat(each, names=["data"])


def against_strongest(task, metric=None):
    """Consensus against the rival with the highest score, on each data set."""
    metric = metric or METRICS[task]
    return {
        name: versus(each, "consensus", page.strongest(each, metric, ["consensus"]), metric)
        for name, each in scores[task].items()
    }


duels = {task: against_strongest(task) for task in scores}

# %% tags=["remove-input"]
developed = [name for name, each in named.items() if each.role == "development"]
say(
    """Each task tests at most {sample}. One model *beats* another if the 95% interval of their
    paired difference lies above zero. {caveat}""",
    sample=count(sample, "user"),
    caveat=phrase(
        """**The models were developed on {sets:name}**, so these scores may flatter them.
        [The contest](contest.ipynb) has data that played no part in that.""",
        sets=developed,
    )
    if developed
    else "",
)

# %% [markdown]
# ### The rest of a sequence

# %% tags=["hide-input"]
alt = "ROUGE-L F of each model's best ending, on each data set, with 95% intervals."
plots.dots(board("continue"), panel="data", xlabel="ROUGE-L F of the best ending", alt=alt)

# %% tags=["remove-input"]
say("{each:points}", each=on_each(duels["continue"]))

# %% [markdown]
# ### The next item

# %% tags=["hide-input"]
alt = "MRR of each model for the next item, on each data set, with 95% intervals."
plots.dots(board("next"), panel="data", xlabel=f"MRR@{k}", alt=alt)

# %% tags=["remove-input"]
say("{each:points}", each=on_each(duels["next"]))

# %% [markdown]
# ### A whole trip
#
# These are the two scores of Chen, Ong and Xie, [Learning Points and Routes to Recommend
# Trajectories](https://arxiv.org/abs/1608.07051) (2016). Only the first answer counts. As there,
# the given start and end count as right, so every model begins far above zero: a trip of three
# places with a wrong middle has an F1 of 2/3.

# %% tags=["hide-input"]
both = {metric: estimates(board("trip", metric)) for metric in ("f1", "pairs_f1")}
table(pd.DataFrame(both), "Trips from a start, an end and a length, with 95% intervals.")

# %% tags=["remove-input"]
ordering = against_strongest("trip", "pairs_f1")
say("**The places.** {each:points}", each=on_each(duels["trip"]))
say("**Their order.** {each:points}", each=on_each(ordering))

# %% [markdown]
# ## You ask / we measure

# %% tags=["remove-input"]
questions = {
    "How will this session go on?": duels["continue"],
    "What comes next?": duels["next"],
    "Which places lie between here and there?": duels["trip"],
    "In what order?": ordering,
}
page.findings(
    {question: on_each(each, "short") for question, each in questions.items()},
    headings=("you ask", "we measure"),
)
for task, each in duels.items():
    for name, duel in each.items():
        record(**{f"{task}_{name}": duel.score, f"{task}_{name}_rival": duel.against})

# %% [markdown]
# The scores say how well a model guesses what people did, and not whether they would enjoy its
# advice. Nor does any model know of distances or opening hours: say what is out of reach with
# `allow` and `block`. The manual has [every option](../book/queries.md), for the command line too.
#
# **A parameter worth changing.** Plan your own trip, with
# `seqrec run trips -p dataset=rome -p start=Pantheon -p end=Popolo -p length=4`.
#
# ## Exercises
#
# **1.** Plan a round trip, which ends where it began and has no other place twice.

# %% tags=["hide-cell"]
# Solution
loop = guide.recommend(k=1, **wish | {"end": origin})["sequence"].item()
say("A given end is exempt from `revisits`, so this works: {loop}.", loop=trails.named(loop, names))

# %% [markdown]
# **2.** How much does a session's opening say about its ending? Give the model only the last of the
# given items, and compare the endings.

# %% tags=["hide-cell"]
# Solution
some = asked.queries.sample(min(sample, len(asked.queries)), random_state=seed)
last = some.assign(start=[items[-1:] for items in some["start"]])
truth = seqrec.metrics.answers.after_start(asked.truth.loc[some.index], some)
ended = {}
for name, queries in {"the whole opening": some, "its last item": last}.items():
    recs = player.recommend(asked.history, k, queries=queries)
    rests = seqrec.metrics.answers.after_start(recs, queries)
    ended[name] = seqrec.metrics.evaluate_continuations(rests, truth, "best")
say("As a start, {duel}.", duel=versus(ended, "the whole opening", "its last item"))
