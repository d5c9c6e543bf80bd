"""The command line's grammar. What each command does is in :mod:`seqrec.jobs`."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from seqrec.jobs import run

LOG = "a file of events, or a data set's name: demo, rome, deskdrop, ..."


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parser() -> Parser:
    """An option that is not given is left out, so each default is set once, where it is used."""
    about = "Read, re-run and check two recommender papers, and apply them to your own logs."
    root = Parser(prog="seqrec", description=about)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in [
        ("book", "Report on a log, and render the whole book.", _book),
        ("run", "Run one chapter with new parameters.", _run),
        ("fetch", "Download data sets to the folder that SEQREC_DATA names.", _fetch),
        ("recommend", "Recommend sequences or, with --target, single items.", _recommend),
        ("fit", "Fit a model on a log and save it.", _fit),
        ("score", "Score any tool's recommendations against what users really did.", _score),
        ("study", "Compare models, settings and seeds on a log.", _study),
    ]:
        strict: Any = {"argument_default": SUPPRESS, "allow_abbrev": False}
        add_options(commands.add_parser(name, help=summary, description=summary, **strict))
    return root


# The commands


def _book(command: Any) -> None:
    add = command.add_argument
    add("log", nargs="?", metavar="LOG", help=f"{LOG} (default: demo)")
    add("--reproduce", action="store_true", help="run every chapter, list what moved")
    _output(command, "DIR", "the book goes to DIR/html (default: _build)")
    _chapter(command, "of the report or, with --reproduce, of the chapters that declare it")


def _run(command: Any) -> None:
    chapter = "a chapter's name, such as cold_start, or the path of your own (.py or .ipynb)"
    command.add_argument("chapter", metavar="CHAPTER", help=chapter)
    _output(command, "FILE", "a .html or .ipynb file (default: _build/CHAPTER.html)")
    _chapter(command, "of the chapter")


def _fetch(command: Any) -> None:
    command.add_argument("names", nargs="*", metavar="NAME", default=[], help="default: all")


def _recommend(command: Any) -> None:
    add = command.add_argument
    add("log", metavar="LOG", help=LOG)
    _output(command, "FILE", "a .csv, .tsv, .parquet or .xlsx file", required=True)
    _k(command)
    add("--users", metavar="FILE", help="an id a line (default: everyone)")
    add("--load", metavar="MODEL", help="use a saved model; LOG is the history")
    add("--explain", action="store_true", help="add columns that say why each is recommended")
    add("--names", metavar="FILE", help="add item_name, from this table of ids and names")

    add = command.add_argument_group("asking for sequences or items").add_argument
    add("--allow", metavar="FILE", help="only these items, an id a line")
    add("--block", metavar="FILE", help="none of these items")
    add("--untouched", action="store_true", help="no item of the user's history")

    group = command.add_argument_group("asking for sequences")
    add, opening = group.add_argument, group.add_mutually_exclusive_group().add_argument
    opening("--start", action="append", metavar="ITEM", help="begin with it; repeat for several")
    opening("--continue", action="store_true", dest="resume", help="go on from the last sequence")
    add("--end", metavar="ITEM", help="end with this item")
    add("--length", metavar="N", help="so many items, start and end included: 4, or 3-6")
    add("--no-revisits", action="store_false", dest="revisits", help="no item twice")
    add("--queries", metavar="FILE", help="a row a query: query_id, user_id, start, end, length")
    _model(command)
    _reading(command)


def _fit(command: Any) -> None:
    command.add_argument("log", metavar="LOG", help=LOG)
    _output(command, "MODEL", "the file to save it in", required=True)
    _model(command)
    _reading(command)


def _score(command: Any) -> None:
    add = command.add_argument
    add("recs", metavar="RECS", help="a file as `seqrec recommend` writes it")
    add("log", metavar="TRUTH_LOG", help=LOG)
    _output(command, "FILE", "also write every user's scores, as .csv or .parquet")
    add("--task", choices=["lists", "items", "next"], help="default: what the file holds")
    add("--match", choices=["mean", "best", "paper"], help="default: mean")
    add("--target", metavar="ACTION", help="for single items: the true action")
    add("--history", metavar="LOG", help="what the items were chosen from; tells repeats apart")
    _repeats(command)
    add("-k", type=int, help="the length of a list (default: the longest)")
    add("--json", action="store_true", dest="as_json", help="print one JSON object")
    _reading(command)


def _study(command: Any) -> None:
    add = command.add_argument
    add("log", metavar="LOG", help=LOG)
    _output(command, "FILE", "a .tex or .md table, or every user's scores as .csv or .parquet")
    tasks = ["lists", "continue", "next", "trip", "items"]
    add("--task", choices=tasks, help="default: lists; with --target, items")
    add(
        "--models", metavar="A,B", help="names or FILE.py:Class (default: all that can do the task)"
    )
    add("--tune", action="store_true", help="choose each model's settings on validation data")
    add("--sample", type=int, metavar="N", help="test only so many users")
    add("--metric", metavar="NAME", help="the score that ranks the models")
    add("--against", metavar="MODEL", help="the model to compare with (default: the leader)")
    add("--export", metavar="DIR", help="write the task as files for another tool; runs no model")
    _k(command)
    _seed(command)
    _parameters(command, "of the models that have it; every combination of dim=32,64 runs")

    group = command.add_argument_group("items")
    add = group.add_argument
    add("--target", metavar="ACTION", help="the action to predict")
    _repeats(group)
    add("--cuts", type=int, metavar="N", help="so many rolling cut-offs in place of one")
    add("--horizon", help="of truth after each rolling cut-off (default: 7D)")

    add = command.add_argument_group("sequences").add_argument
    add("--folds", type=int, metavar="N", help="of the trips, each held out once (default: 10)")
    add("--configurations", metavar="I,II", help="from I to V (default: II)")
    add("--match", metavar="A,B", help="of mean, best and paper (default: mean)")
    add("--strict", action="store_true", help="split at one point in time")
    fit_on = "the earlier half, as in the paper, or all that is known (the default)"
    add("--fit-on", choices=["corpus", "known"], help=fit_on)
    _reading(command)
    _long_studies(command)


# Options that several commands share


def _chapter(command: Any, whose: str) -> None:
    """Each of these sets the chapter's parameter of the same name."""
    _parameters(command, whose)
    command.add_argument("--target", metavar="ACTION", help="the action to predict")
    _repeats(command)
    command.add_argument("--names", metavar="FILE", help="a table of item ids and names")
    _k(command)
    _seed(command)
    _reading(command)
    _long_studies(command)


def _output(command: Any, kind: str, text: str, required: bool = False) -> None:
    command.add_argument("-o", "--output", type=Path, metavar=kind, help=text, required=required)


def _k(command: Any) -> None:
    command.add_argument("-k", type=int, help="the length of a list (default: 10)")


def _seed(command: Any) -> None:
    command.add_argument("--seed", type=int, help="default: 0")


def _parameters(command: Any, whose: str) -> None:
    text = f"a parameter {whose}; may be repeated"
    command.add_argument("-p", dest="parameters", action="append", metavar="NAME=VALUE", help=text)


def _repeats(command: Any) -> None:
    text = (
        "whether the target action may be done on an item again (default: auto, as the log shows)"
    )
    command.add_argument("--repeats", choices=["auto", "yes", "no"], help=text)


def _model(command: Any) -> None:
    group = command.add_argument_group("the model")
    add = group.add_argument
    add("--target", metavar="ACTION", help="rank single items for this action")
    _repeats(group)
    add("--model", metavar="NAME", help="or FILE.py:Class (default: consensus; for items, learned)")
    match = "what consensus aims at: best (the default) rewards varied lists, mean safe ones"
    add("--match", choices=["mean", "best"], help=match)
    own = "leave out a user's own sequences, with their slices and near-copies"
    add("--no-own", action="store_false", dest="own", help=own)
    _seed(group)
    _parameters(group, "of the model")


def _reading(command: Any) -> None:
    group = command.add_argument_group("reading the log")
    add = group.add_argument
    add("--columns", metavar="OURS=YOURS,...", help="user_id=guest,item_id=room, or by number")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds names")
    add("--quotes", action=BooleanOptionalAction, help="whether quotation marks enclose fields")
    add("--encoding", help="of a text file that is not UTF-8, such as cp1252")
    add("--sheet", help="of a workbook: its name, or number from 1")
    order = group.add_mutually_exclusive_group().add_argument
    order("--dayfirst", action="store_true", help="01/02/2024 is in February")
    order("--monthfirst", action="store_false", dest="dayfirst", help="or in January")
    add("--time-unit", metavar="UNIT", help="s, ms, us, ns, min, h, D or excel")
    add("--time-format", metavar="FORMAT", help="as for strptime, such as %%y%%m%%d")
    add("--year", type=int, help="of the first event, where the dates have none")
    keep = (
        "turn off repairs: copies, order, times, bots, repeats, guests or all; "
        "or `going`, to skip rows that lack an item, time or action"
    )
    add("--keep", metavar="WHAT", help=keep)
    add("--gap", help="a longer pause starts a new sequence (default: 8h)")
    add("--min-length", type=int, metavar="N", help="leave out shorter sequences (default: 1)")


def _long_studies(command: Any) -> None:
    add = command.add_argument_group("long studies").add_argument
    add("--scheduler", metavar="ADDRESS", help="spread the work over a Dask cluster")
    add("--cache", metavar="DIR", help="keep finished work here, and resume from it")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    options = vars(parser().parse_args(argv))
    return run(options.pop("command"), options)
