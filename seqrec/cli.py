"""The command line's grammar. What each command does is in :mod:`seqrec.jobs`."""

import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from seqrec.core.errors import SeqrecError

LOG = "a file of events, or a data set's name: demo, rome, deskdrop, ..."
JOBS = {"run": "book", "fit": "recommend"}  # commands that share another's module


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parser() -> Parser:
    """An option that is not given is left out, so each default is set once, where it is used."""
    about = "Read, re-run and check two recommender papers, and apply them to your own logs."
    root = Parser(prog="seqrec", description=about)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> Any:
        options: Any = {"argument_default": SUPPRESS, "allow_abbrev": False}
        return commands.add_parser(name, help=summary, description=summary, **options)

    book = command("book", "Report on a log, and render the whole book.")
    book.add_argument("log", nargs="?", metavar="LOG", help=f"{LOG} (default: demo)")
    book.add_argument("--reproduce", action="store_true", help="run every chapter, list what moved")
    _output(book, "DIR", "the book goes to DIR/html (default: _build)")
    book.add_argument("--target", metavar="ACTION", help="the action to predict")
    book.add_argument("--names", metavar="FILE", help="a table of item ids and names")
    _k(book)
    _seed(book)
    _parameters(book, "of the report or, with --reproduce, of the chapters that declare it")
    _reading(book)
    _studies(book)

    run = command("run", "Run one chapter with new parameters.")
    run.add_argument("chapter", metavar="CHAPTER", help="a chapter's name, such as cold_start")
    _output(run, "FILE", "a .html or .ipynb file (default: _build/CHAPTER.html)")
    _parameters(run, "of the chapter")
    _studies(run)

    fetch = command("fetch", "Download data sets to the folder that SEQREC_DATA names.")
    fetch.add_argument("names", nargs="*", metavar="NAME", default=[], help="default: all")

    recommend = command("recommend", "Recommend sequences or, with --target, single items.")
    recommend.add_argument("log", metavar="LOG", help=LOG)
    _output(recommend, "FILE", "a .csv, .tsv, .parquet or .xlsx file", required=True)
    _k(recommend)
    recommend.add_argument("--users", metavar="FILE", help="an id a line (default: everyone)")
    recommend.add_argument("--load", metavar="MODEL", help="use a saved model; LOG is the history")
    untouched = "with --target: only items that the user has not acted on"
    recommend.add_argument("--untouched", action="store_true", help=untouched)
    _model(recommend)
    _reading(recommend)

    fit = command("fit", "Fit a model on a log and save it.")
    fit.add_argument("log", metavar="LOG", help=LOG)
    _output(fit, "MODEL", "the file to save it in", required=True)
    _model(fit)
    _reading(fit)

    score = command("score", "Score any tool's recommendations against what users really did.")
    score.add_argument("recs", metavar="RECS", help="a file as `seqrec recommend` writes it")
    score.add_argument("log", metavar="TRUTH_LOG", help=LOG)
    score.add_argument("--match", choices=["mean", "best", "paper"], help="default: mean")
    score.add_argument("--target", metavar="ACTION", help="for single items: the true action")
    score.add_argument("-k", type=int, help="the length of a list (default: the longest)")
    score.add_argument("--json", action="store_true", dest="as_json", help="print one JSON object")
    _reading(score)

    study = command("study", "Compare sequence models, settings and seeds on a log.")
    study.add_argument("log", metavar="LOG", help=LOG)
    _output(study, "FILE", "also write every user's scores, to a .csv or .parquet file")
    study.add_argument("--models", metavar="A,B", help="default: all")
    study.add_argument("--configurations", metavar="I,II", help="from I to V (default: II)")
    study.add_argument("--match", metavar="A,B", help="of mean, best and paper (default: mean)")
    study.add_argument("--strict", action="store_true", help="split at one point in time")
    fit_on = "the earlier half, as in the paper, or all that is known (the default)"
    study.add_argument("--fit-on", choices=["corpus", "known"], help=fit_on)
    _k(study)
    _parameters(study, "of the models that have it; every combination of dim=32,64 seed=0,1 runs")
    _reading(study)
    _studies(study)
    return root


def _output(command: Any, kind: str, text: str, required: bool = False) -> None:
    command.add_argument("-o", "--output", type=Path, metavar=kind, help=text, required=required)


def _k(command: Any) -> None:
    command.add_argument("-k", type=int, help="the length of a list (default: 10)")


def _seed(command: Any) -> None:
    command.add_argument("--seed", type=int, help="default: 0")


def _parameters(command: Any, whose: str) -> None:
    text = f"a parameter {whose}; may be repeated"
    command.add_argument("-p", dest="parameters", action="append", metavar="NAME=VALUE", help=text)


def _model(command: Any) -> None:
    group = command.add_argument_group("the model")
    group.add_argument("--target", metavar="ACTION", help="rank single items for this action")
    group.add_argument("--model", metavar="NAME", help="default: consensus; with --target, learned")
    match = "what consensus aims at: best (the default) rewards varied lists, mean safe ones"
    group.add_argument("--match", choices=["mean", "best"], help=match)
    own = "leave out the sequences that a user already has"
    group.add_argument("--no-own", action="store_false", dest="own", help=own)
    _seed(group)
    _parameters(group, "of the model")


def _reading(command: Any) -> None:
    group = command.add_argument_group("reading the log")
    group.add_argument("--columns", metavar="OURS=YOURS,...", help="user_id=guest,item_id=room")
    order = group.add_mutually_exclusive_group()
    order.add_argument("--dayfirst", action="store_true", help="01/02/2024 is in February")
    order.add_argument("--monthfirst", action="store_false", dest="dayfirst", help="or in January")
    group.add_argument("--encoding", help="of a text file that is not UTF-8, such as cp1252")
    group.add_argument("--time-unit", metavar="UNIT", help="s, ms, us, ns, min, h, D or excel")
    group.add_argument("--sheet", help="of a workbook: its name, or number from 1")
    group.add_argument("--gap", help="a longer pause starts a new sequence (default: 8h)")
    short = "leave out shorter sequences (default: 1)"
    group.add_argument("--min-length", type=int, metavar="N", help=short)


def _studies(command: Any) -> None:
    group = command.add_argument_group("long studies")
    group.add_argument("--scheduler", metavar="ADDRESS", help="spread the work over a Dask cluster")
    group.add_argument("--cache", metavar="DIR", help="keep finished work here, and resume from it")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns its exit status; a failure is one line on standard error."""
    options = vars(parser().parse_args(argv))
    # OpenMP's threads spin while they wait, which on a busy machine doubles the time of a fit.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up, as on Ctrl-C
    try:
        command = options.pop("command")
        job = import_module(f"seqrec.jobs.{JOBS.get(command, command)}")  # --help needs none
        getattr(job, command)(**options)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except MemoryError:
        return _fail("out of memory: use a smaller log, a smaller k or a simpler model")
    except SeqrecError as error:
        return _fail(str(error))
    except OSError as error:
        where = error.filename or options.get("output")
        return _fail(f"{where}: {error.strerror}" if where and error.strerror else str(error))
    finally:
        signal.signal(signal.SIGTERM, usual)
    return 0


def _fail(message: str, status: int = 1) -> int:
    sys.unraisablehook = lambda _: None  # a writer that was left half-way fails again as it closes
    print("seqrec:", *message.split(), file=sys.stderr)
    return status
