# %% [markdown]
# # Which recommender suits this log?

# %% tags=["parameters", "remove-input"]
dataset = "demo"  # a data set's name, or the path of a log
names = None  # the path of a table of item ids and names
target = None  # the action to predict; by default the one that sounds most like a goal
repeats = "auto"  # whether doing it again on an item counts: "auto", "yes" or "no"
k = 10  # the length of a list
match = "best"  # "best" rewards a varied list of sessions, "mean" a safe one
gap = "8h"  # without session ids, a longer pause starts a new session
min_length = 1  # shorter sessions are left out
max_events = 1_500_000  # of a larger log, the tests use a random sample of users
seed = 0
scheduler = None  # a Dask scheduler's address, for the test of sessions
cache = None  # a folder in which that test keeps its finished work
columns = None  # this and the rest are the options of seqrec.load
dayfirst = None
encoding = None
time_unit = None
sheet = None
header = None
quotes = None
time_format = None
year = None
keep = None

# %% tags=["remove-input"]
from dataclasses import fields

from IPython.display import display

import seqrec
from seqrec import data, plots
from seqrec.book.page import count, findings, record, say, standings, table
from seqrec.book.report import Report, Request

reading = {option.name: globals()[option.name] for option in fields(data.ReadOptions)}
reading["year"] = year and int(year)  # -p gives it as text
report = Report(
    Request(
        dataset=dataset,
        names=names,
        target=target,
        repeats=repeats,
        k=k,
        match=match,
        gap=gap,
        min_length=min_length,
        max_events=max_events,
        seed=seed,
        scheduler=scheduler,
        cache=cache,
        reading=reading,
    )
)
items, sessions = report.items, report.sessions
display(*report.first_screen())

# %% [markdown]
# ## What the lists look like
#
# Each test hides the later part of the log and asks for it back. These users are drawn at random,
# so expect misses as well as hits. *Untouched* is the list that `--untouched` gives: it holds
# nothing that the user has already met.

# %% tags=["remove-input"]
if (remark := report.about_names()).text:
    display(remark)
if items:
    display(table(items.examples(report.names), "Single items: the top of each list."))
if sessions:
    display(table(sessions.examples(report.names), "Whole sessions: the top of each list."))
if not (items or sessions):
    say("No model was tested, so there are no examples.")

# %% [markdown]
# ## Which items will a user choose?

# %% tags=["remove-input"]
if items:
    say(
        """The action to predict is {target:code}. {protocol} Each model then ranks {k} a user.
        The score, NDCG, is 1 if the hidden items top the list and 0 if none is in it.
        [The manual](../book/commands.md#choose-a-model) says what each model does.""",
        target=report.target,
        protocol=items.protocol(),
        k=count(k, "item"),
    )
    caption = "Scores with 95% intervals. A gap whose interval reaches zero is a tie."
    display(table(standings(items.verdict.scores, "ndcg"), caption))
    say(
        """Reminding users of an item is easier than finding a new one, so the next table shows
        the two apart. *Own past* is the share of a list that the user had already touched."""
    )
    caption = "Hit rate: the share of users whose list holds a hidden item of each kind."
    display(table(items.hit_rates(), caption, digits=2))
    record(**items.verdict.board["mean"].add_prefix("items_"))
else:
    say("This cannot be studied here: {cause}.", cause=report.obstacles["Single items"])

# %% tags=["remove-input"]
if items and report.several_actions:
    effects = seqrec.actions.action_effects(report.studied, report.target)
    say(
        """An action to the right of zero makes {target:code} more likely on the same item, all
        other actions being equal. One to the left is evidence against. These are not proven
        causes.""",
        target=report.target,
    )
    single = effects[effects["kind"] == "action"].set_index("pattern").head(20)
    alt = "The effect of each action on the target, as a log odds ratio with its 95% interval."
    display(plots.dots(single, value="effect", xlabel="effect (log odds ratio)", alt=alt))

# %% [markdown]
# ## What will a user do in a session?

# %% tags=["remove-input"]
if sessions:
    test = """The models learn from the earlier half of the sessions, and from each user's first
        session after that. They suggest {k} a user, for the user's later ones."""
    if sessions.continues:
        test = """The models learn from the earlier three quarters of the sessions. Given the first
            half of a later one, they suggest {k} with that start."""
    matching = {"best": "its closest match in the list", "mean": "every session in the list"}
    say(
        test
        + """ The score, [ROUGE-L F](rouge.ipynb), sets a hidden session against {matching}: it is 1
        for the same items in the same order, and 0 for no item in common.""",
        k=count(k, "session"),
        matching=matching[match],
    )
    caption = "Scores with 95% intervals. A gap whose interval reaches zero is a tie."
    display(table(standings(sessions.verdict.scores), caption))
    record(**sessions.verdict.board["mean"].add_prefix("sequences_"))
else:
    say("This cannot be studied here: {cause}.", cause=report.obstacles["Whole sessions"])

# %% tags=["remove-input"]
if sessions and sessions.strict:
    say(
        """In that test, one user's known session may be dated after another's hidden one, which
        a live service could never use. The stricter test has one cut-off in time, and counts
        newcomers too."""
    )
    caption = "The stricter test: scores with 95% intervals."
    display(table(standings(sessions.strict.scores), caption))

# %% tags=["remove-input"]
if sessions and not sessions.continues:
    say(
        """People repeat themselves, so a list of their own past can score well and tell them
        nothing new. `--no-own` leaves their own sessions out of a list, and `--untouched` every
        item that they know."""
    )
    caption = (
        "The share of a list's sessions that are the user's own, whole or in part, and the share "
        "of its items that the user has met."
    )
    display(table(sessions.own_past(), caption, digits=2))

# %% [markdown]
# ## What the log holds

# %% tags=["remove-input"]
if "session_id" not in report.log and "timestamp" in report.log:
    say("A pause of more than {gap} starts a new session; `--gap 30min` changes that.", gap=gap)
whole = report.sequences if len(report.studied) == len(report.log) else None
display(table(data.describe_log(report.log, whole), "The log in figures."))
if report.several_actions:
    display(table(report.log["action"].value_counts().head(20).rename("events"), "Its actions."))
plots.log_profile(report.log, whole)

# %% [markdown]
# The steeper the curve of events by item, the more a few favourites dominate, and the harder it is
# to beat a list of the most popular ones. These are the favourites here.

# %% tags=["remove-input"]
favourites = report.log["item_id"].value_counts().head(10)
plots.top_items(favourites.set_axis(data.names_of(favourites.index, report.names)))

# %% [markdown]
# ## What this can and cannot show
#
# The scores say how well a model predicts what users did unprompted. Whether showing its lists
# changes what they do takes an experiment. The intervals cover the luck of who is in the log, and
# not another season. Every model has its default settings; [a study](../book/studies.md) can tune
# them. This book re-runs two papers, and your log is a test of each:

# %% tags=["remove-input"]
first_paper = second_paper = "This log cannot tell."
if sessions:
    first_paper = sessions.verdict.claim("fasttext", "popular")
if items and report.several_actions:
    second_paper = items.verdict.claim("mmf", "als")
findings(
    {
        "[Learned vectors](recommendation.ipynb) can recommend whole sessions.": first_paper,
        "[Other actions](multi_action.ipynb) help to predict the one that matters.": second_paper,
    },
    headings=("the papers say", "this log says"),
)

# %% [markdown]
# For this report on a file of your own, run `seqrec book events.csv`. The manual has
# [the formats and options](../book/logs.md); in Jupyter, an option such as `--min-length 2` is the
# parameter `min_length`.
#
# *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run your_data`,
# or open it in Jupyter.*
