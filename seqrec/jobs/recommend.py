"""``seqrec fit`` and ``seqrec recommend``."""

from pathlib import Path
from typing import Any

import pandas as pd

import seqrec
from seqrec import data
from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.settings import pairs, typed
from seqrec.jobs.options import CUTTING, READING, check_output, defaults_of, only, refuse


def fit(log: str, output: Path, **options: Any) -> None:
    check_output(output, [log])
    model = _new_model(options)
    model.fit(_input(model, data.load(log, **only(READING, options)), options))
    model.cutting_ = only(CUTTING, options)  # so that histories are later cut in the same way
    model.save(output)
    print(f"Saved the {model.name} model to {output}")


def recommend(log: str, output: Path, k: int = 10, **options: Any) -> None:
    check_output(output, [log, *only(["users", "load"], options).values()])
    check_count("k", k, high=MAX_K)
    model = _saved_model(options) if "load" in options else _new_model(options)
    if "untouched" in options and not _ranks_items(model):
        raise SeqrecError("--untouched needs --target; for sequences, use --no-own")
    events = data.load(log, **only(READING, options))
    users = data.read_users(options["users"]) if "users" in options else events["user_id"].unique()
    history = _input(model, events, (vars(model).get("cutting_") or {}) | options)
    if "load" not in options:
        model.fit(history)
    recs = model.recommend(history, k, users, **only(["untouched"], options))
    data.write_recommendations(recs, output)
    print(f"Wrote lists for {recs['user_id'].nunique():,} users to {output}")


def _new_model(options: dict[str, Any]) -> Any:
    """``--seed`` and ``--match`` go to a model that has them; any other would ignore them."""
    items = "target" in options
    family: dict[str, Any] = seqrec.actions.MODELS if items else seqrec.sequences.MODELS
    name = options.get("model", "learned" if items else "consensus")
    if name not in family and name in {*seqrec.actions.MODELS, *seqrec.sequences.MODELS}:
        remedy = "takes no --target" if items else "needs --target ACTION"
        raise SeqrecError(f"the model {name} {remedy}")
    check_choice("model", name, family)
    defaults = defaults_of(family[name])
    settings = only(defaults, only(["target", "seed", "match", "own"], options))
    model = family[name](**settings | typed(pairs(options.get("parameters", ())), defaults))
    if items:
        refuse(options, ["own", "match", *CUTTING], "--target ranks single items")
    elif "own" in options and not model._leaves_out_own:
        raise SeqrecError(f"the model {name} cannot leave out users' own sequences; consensus can")
    return model


def _saved_model(options: dict[str, Any]) -> Any:
    model = seqrec.load_model(options["load"])
    fixed = only(["target", "seed", "match", "own", "model", "parameters"], options)
    saved = {**vars(model), "model": model.name}
    changed = [name for name, value in fixed.items() if saved.get(name) != value]
    refuse(options, changed, "a saved model keeps the settings that `seqrec fit` gave it")
    return model


def _ranks_items(model: Any) -> bool:
    return hasattr(model, "target")


def _input(model: Any, events: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    return events if _ranks_items(model) else data.sessionize(events, **only(CUTTING, options))
