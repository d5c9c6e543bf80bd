'''What a chapter calls to put its results on the page, so that it reads well wherever it is opened.

A chapter, ``notebooks/NAME.py``, looks like this::

    # %% [markdown]
    # # Do popular trails beat FastText?
    #
    # The question, in a paragraph. Maths is $inline$ or $$displayed$$; other chapters are
    # linked as [the metric](rouge.ipynb), the manual as [logs](../book/logs.md).
    #
    # *To run this chapter, [set up](../book/rerun.md#setting-up) and use `seqrec run NAME`,
    # or open it in Jupyter.*

    # %% tags=["parameters"]
    dataset = "rome"
    k = 10
    seed = 0

    # %%
    import seqrec
    from seqrec import plots
    from seqrec.book.page import count, findings, listing, record, say, standings, table, versus
    from seqrec.papers import ozsoy

    # %%
    listing(ozsoy.algorithm_2_recommend)  # run it on a small case, and then call the fast model

    # %%
    scores = ...  # for each model's name, its table from seqrec.evaluate
    table(standings(scores, "rougeL_f"), "Mean score of each model, with 95% intervals.")

    # %% tags=["hide-input"]
    plots.dots(seqrec.compare(scores), xlabel="ROUGE-L F", alt="Mean score of each model.")

    # %% tags=["remove-input"]
    duel = versus(scores, "popular", "fasttext", "rougeL_f")
    say(
        """On {data:name}, over {users}, {duel}. {moral}""",
        data=dataset,
        users=count(duel.users, "user"),
        duel=duel,
        moral="A rule is enough here." if not duel.loses else "The model earns its keep.",
    )
    record(popular=duel.score, fasttext=duel.against)

    # %% [markdown]
    # ## The paper says / we measure

    # %% tags=["remove-input"]
    findings({"FastText recommends well.": duel})

    # %% [markdown]
    # ## Exercises
    # **1.** The task.

    # %% tags=["hide-cell"]
    # Solution
    say("It ends in a sentence: {duel}.", duel=versus(scores, "knn", "popular"))

**Cells.** Code is on show, unless it only draws (``hide-input``, which folds it) or only words a
result (``remove-input``, which leaves the sentence alone on the page). ``hide-cell`` is for
solutions. Markdown cells hold only what any Jupyter renders: no roles, directives or glue, and
nothing that another value of a parameter would make false. A formula must fit a phone: break it
with ``aligned`` after about 35 signs. A chapter reads no file of the checkout.

**Sentences.** The template of :func:`say` is Markdown, with links and maths (double its braces).
Values are plain text, so pass them by keyword and never through an f-string.

=========================== =====================================================================
``{x}``                     0.0774, 1,358; a tuple as a → b; a list or an Index as a, b and c
``{x:.0%}``                 any format of Python's; ``{x.score}`` and ``{x[hr]}`` work too
``{x:name}``                a reader's words for a model, metric or data set, or a list of them
``{x:code}``                as code
``{x!c}``, ``{x!c:name}``   with a capital, to start a sentence
``{duel}``                  "A beats B (0.30 against 0.25; 95% interval of the difference ...)"
``{duel:short}``            "A beats B", "A ties with B" or "A loses to B"
=========================== =====================================================================

A duel also has ``wins``, ``loses``, ``verb``, ``evidence``, ``score``, ``against``, ``ratio``,
``difference`` and ``users``. :func:`phrase` is :func:`say` without the showing: its result can be
a value in another template. :func:`count` gives "1 user" and "2 users", and
:func:`on_each` a sentence for each of several data sets, which ``{x:points}`` sets as a list.

**Tables and figures** put headings, and the values under ``model``, ``rival``, ``data``,
``dataset`` and ``metric``, into a reader's words (:mod:`seqrec.words`). Give each table a
caption. A phone has room for a label and three estimates, or five bare numbers.
``estimates(rows).unstack()`` makes a grid with an interval in each cell.

**For the pages of** ``book/``, :func:`share` stores values, tables and figures, unseen in the
chapter. A page shows text as ``{glue:text}`../notebooks/NAME.ipynb::key:```, with the last colon,
and the others with the directive ``{glue} key`` and its option ``:doc: ../notebooks/NAME.ipynb``.
A chapter may set a key only once, and must set it on every data set.

**A parameter** takes the type of its default. One whose default is a list also takes a single
value, and one whose default is ``None`` takes text, or true or false.
'''

import inspect
import logging
from collections.abc import Callable, Mapping
from html import escape
from textwrap import dedent
from typing import Any

from IPython.display import display

from seqrec.book import glue
from seqrec.book.evidence import Estimate, estimates, standings, strongest, versus
from seqrec.book.prose import Prose, Worded, count, fenced, on_each, phrase
from seqrec.book.tables import Table, table
from seqrec.words import label, words

__all__ = [
    "Estimate",
    "command",
    "count",
    "estimates",
    "findings",
    "label",
    "listing",
    "on_each",
    "phrase",
    "record",
    "say",
    "share",
    "standings",
    "strongest",
    "table",
    "tolerate",
    "versus",
    "words",
]

# A chapter words what matters itself, so warnings do not also go to its standard error.
logging.getLogger("seqrec").addHandler(logging.NullHandler())


def say(template: str, /, **values: Any) -> None:
    """Show a paragraph: a Markdown template, filled with values that stay plain text."""
    display(phrase(template, **values))


def findings(
    rows: Mapping[str, str | Prose | Worded],
    headings: tuple[str, str] = ("the paper says", "we measure"),
) -> None:
    """Show claims beside what was found. Text is Markdown; a duel becomes a sentence."""
    lines = [Prose(f"| {headings[0]} | {headings[1]} |\n|---|---|", "")]
    for claim, found in rows.items():
        if isinstance(found, str):
            found = Prose(found, found)
        elif not isinstance(found, Prose):
            found = phrase("{found!c}.", found=found)
        markdown, text = (" ".join(each.split()) for each in (found.markdown, found.text))
        lines.append(Prose(f"| {claim} | {markdown} |", f"{claim} {text}"))
    markdown = "\n".join(line.markdown for line in lines)
    display(Prose(markdown, "\n".join(line.text for line in lines[1:])))


def listing(*functions: Callable[..., Any]) -> None:
    """Show the source of functions, such as those of :mod:`seqrec.papers`."""
    sources = (dedent(inspect.getsource(function)).strip() for function in functions)
    display(fenced("\n\n\n".join(sources), "python"))


def command(line: str) -> None:
    """Show a shell command in a block, to be copied as it stands."""
    display(fenced(line, "text"))


def record(**results: float) -> None:
    """Note headline results, unseen on the page: ``--reproduce`` lists any that move."""
    for key, value in results.items():
        glue.store(glue.RESULT + key, f"{value:.4e}")


def tolerate(spread: float) -> None:
    """For training that differs between CPUs: check recorded results alone, each to ``spread``."""
    glue.store(glue.SPREAD, f"{spread:.4e}")


def share(**values: Any) -> None:
    """Store figures, tables, phrases and values for the pages of ``book/``, unseen here."""
    for key, value in values.items():
        if isinstance(value, Table):
            glue.store(key, value.text, value._repr_html_())
        elif hasattr(value, "_repr_mimebundle_"):
            glue.store(key, value.alt, _image(value))
        else:
            glue.store(key, phrase("{value}", value=value).text)


def _image(chart: Any) -> str:
    """A figure as HTML: glued as an image, it would lose its alt text and its width."""
    data, metadata = chart._repr_mimebundle_()
    described = f'alt="{escape(chart.alt)}" width="{metadata["image/png"]["width"]}"'
    return (
        f'<p class="seqrec"><img {described} src="data:image/png;base64,{data["image/png"]}"></p>'
    )
