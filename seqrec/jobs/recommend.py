"""``seqrec fit`` and ``seqrec recommend``."""

from pathlib import Path
from typing import Any

import pandas as pd

import seqrec
from seqrec import data
from seqrec.core import registry
from seqrec.core.errors import MAX_K, SeqrecError, check_count
from seqrec.core.ids import locate
from seqrec.core.settings import pairs, typed
from seqrec.jobs.options import CUTTING, READING, check_output, defaults_of, only, refuse

SETTINGS = "target", "seed", "match", "repeats"  # options that are a model's settings
SHAPES = "start", "resume", "end", "length", "revisits", "own"  # keywords for sequences alone
FILES = "users", "load", "allow", "block", "queries", "names"


def fit(log: str, output: Path, **options: Any) -> None:
    check_output(output, [log])
    model = _new_model(options)
    _check_asked(model, options)
    table = _input(model, data.load(log, **only(READING, options)), options)
    model.fit(table)
    if model.family == "sequences":
        model.cutting_ = only(CUTTING, options) | only(["merge_repeats"], table.attrs)
        model.own_ = options.get("own")
    model.save(output)
    print(f"Saved the {model.name} model to {output}")


def recommend(log: str, output: Path, k: int = 10, **options: Any) -> None:
    check_output(output, [log, *only(FILES, options).values()])
    data.check_suffix(output)
    check_count("k", k, high=MAX_K)
    model = _saved_model(options) if "load" in options else _new_model(options)
    _check_asked(model, options)

    events, encoding = data.load(log, **only(READING, options)), options.get("encoding")
    items = _catalogue(model, events, log) if "load" in options else events["item_id"]
    asked = _keywords(options, events["user_id"], items)
    names = data.read_names(options["names"], encoding=encoding) if "names" in options else None

    history = _input(model, events, options)
    if "load" not in options:
        model.fit(history)
    recs = (model.explain if "explain" in options else model.recommend)(history, k, **asked)
    if recs.empty and "queries" in options:
        raise SeqrecError(f"no query of {options['queries']} can be met: check its ids and lengths")
    data.write_recommendations(recs, output, names)
    whose, key = ("queries", "query_id") if "queries" in options else ("users", "user_id")
    print(f"Wrote lists for {recs[key].nunique():,} {whose} to {output}")


def _new_model(options: dict[str, Any]) -> Any:
    """``--seed`` and ``--match`` go to a model that has them; any other would ignore them."""
    family = "actions" if "target" in options else "sequences"
    kind = registry.find(family, options.get("model", registry.FAMILIES[family]))
    _refuse_for_other_family(family, options)
    defaults = defaults_of(kind)
    settings = only(defaults, only([*SETTINGS, "own"], options))
    return kind(**settings | typed(pairs(options.get("parameters", ())), defaults))


def _saved_model(options: dict[str, Any]) -> Any:
    if ":" in options.get("model", ""):
        registry.own_class(options["model"])  # a file carries no code, so define its class first
    model = seqrec.load_model(options["load"])
    _refuse_for_other_family(model.family, options)
    saved = model._settings()
    changed = [name for name, value in only(SETTINGS, options).items() if saved.get(name) != value]
    if "model" in options and registry.find(model.family, options["model"]) is not type(model):
        changed.append("model")
    reason = "a saved model keeps the settings that `seqrec fit` gave it"
    refuse(options, [*changed, "parameters"], reason)
    return model


def _refuse_for_other_family(family: str, options: dict[str, Any]) -> None:
    if family == "actions":
        refuse(options, [*SHAPES, "queries", "match", *CUTTING], "--target ranks single items")
    else:
        refuse(options, ["repeats"], "only single items repeat: add --target, or use --no-own")


def _check_asked(model: Any, options: dict[str, Any]) -> None:
    """Refuse what the model cannot do before it is fitted, which may take minutes."""
    if not hasattr(model, "explain"):
        default = registry.FAMILIES[model.family]
        refuse(options, ["explain"], f"the model {model.name} gives no reasons; {default} does")
    if "queries" in options:
        refuse(options, ["users"], "each query names its own user")
    if model.family == "sequences":
        lacking = sorted({*SHAPES, "allow", "block", "untouched"} - model.options)
        refuse(options, lacking, f"the model {model.name} cannot obey it; consensus can")


def _catalogue(model: Any, events: pd.DataFrame, log: str) -> pd.Index:
    """A saved model's items. A log that has none of them would only get popular lists."""
    items = model.items_ if model.family == "actions" else model.corpus_.items
    if (locate(items, events["item_id"].unique()) < 0).all():
        raise SeqrecError(
            f"the saved model knows no item of {log} (its ids are like '{items[0]}', the log's "
            f"like '{events['item_id'].iloc[0]}'): check --columns, or fit a model on this log"
        )
    return items


def _keywords(options: dict[str, Any], users: pd.Series, items: Any) -> dict[str, Any]:
    """The keywords of ``model.recommend``, with the files that they name read."""
    asked, encoding = only([*SHAPES, "untouched"], options), options.get("encoding")
    for name, path in only(["allow", "block"], options).items():
        asked[name] = data.read_items(path, encoding, known=items)
    if "queries" in options:
        asked["queries"] = data.read_queries(options["queries"], encoding)
    elif "users" in options:
        asked["users"] = data.read_users(options["users"], encoding, known=users)
    else:
        asked["users"] = users.unique()  # also those whose every sequence is too short to count
    return asked


def _input(model: Any, events: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    """What the model reads: the events, or their sequences, cut as when it was fitted."""
    if model.family == "actions":
        return events
    return data.sessionize(events, **(model.cutting_ or {}) | only(CUTTING, options))
