"""What the commands do. Each function takes the options of the command of its name."""

import json
from collections.abc import Iterable
from dataclasses import fields
from itertools import product
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

import pandas as pd

import seqrec
from seqrec import data
from seqrec.core.errors import MAX_K, SeqrecError, check_choice, check_count
from seqrec.core.files import replacing
from seqrec.core.settings import pairs, typed
from seqrec.data import named

READING = "columns", "dayfirst", "encoding", "time_unit", "sheet"
CUTTING = "gap", "min_length"
BUILD = Path("_build")


def book(output: Path = BUILD, reproduce: bool = False, **options: Any) -> None:
    from seqrec.book import build  # Jupyter is slow to import

    html, given = output / "html", _given(options)
    if reproduce and "log" in options:
        raise SeqrecError("--reproduce takes no LOG: for one, leave it out or use -p dataset=LOG")
    if reproduce:
        changes = build.reproduce(given, html)
        print(*changes, f"Results that moved by more than 1%: {len(changes) or 'none'}", sep="\n")
    else:
        build.report(given, html)
    print(f"The book:   {html / 'index.html'}")
    print(f"The report: {html / 'notebooks' / build.REPORT}.html")


def run(chapter: str, output: Path | None = None, **options: Any) -> None:
    from seqrec.book import build

    chapter, given = Path(chapter).stem, _given(options)
    output = output or BUILD / f"{chapter}.html"
    _check_output(output, [*given.values(), *_listed(",".join(given.values()))])
    build.run_chapter(chapter, given, output)
    print(f"Wrote {output}")


def fetch(names: list[str]) -> None:
    print(*data.fetch(*names), sep="\n")


def fit(log: str, output: Path, **options: Any) -> None:
    _check_output(output, [log])
    model = _new_model(options)
    model.fit(_input(model, data.load(log, **_only(READING, options)), options))
    model.cutting_ = _only(CUTTING, options)  # so that histories are later cut in the same way
    model.save(output)
    print(f"Saved the {model.name} model to {output}")


def recommend(log: str, output: Path, k: int = 10, **options: Any) -> None:
    _check_output(output, [log, *_only(["users", "load"], options).values()])
    check_count("k", k, high=MAX_K)
    model = _saved_model(options) if "load" in options else _new_model(options)
    if "untouched" in options and not _ranks_items(model):
        raise SeqrecError("--untouched needs --target; for sequences, use --no-own")
    events = data.load(log, **_only(READING, options))
    users = data.read_users(options["users"]) if "users" in options else events["user_id"].unique()
    history = _input(model, events, vars(model).get("cutting_", {}) | options)
    if "load" not in options:
        model.fit(history)
    recs = model.recommend(history, k, users, **_only(["untouched"], options))
    data.write_recommendations(recs, output)
    print(f"Wrote lists for {recs['user_id'].nunique():,} users to {output}")


def score(recs: str, log: str, as_json: bool = False, **options: Any) -> None:
    lists, truth = data.read_recommendations(recs), data.load(log, **_only(READING, options))
    if "sequence" in lists.columns:
        _refuse(options, ["target"], "the recommendations are sequences")
        truth = data.sessionize(truth, **_only(CUTTING, options))
        scores = seqrec.evaluate(lists, truth, **_only(["match", "k"], options))
    else:
        _refuse(options, ["match"], "the recommendations are single items, with no position")
        k = options.get("k", int(lists["rank"].max()))
        scores = seqrec.evaluate_items(lists, truth, k, target=options.get("target"))
    summary = seqrec.summarize(scores)
    if as_json:
        intervals = summary[["low", "high"]].apply(list, axis=1)
        result = {**_nested(summary["mean"]), "users": len(scores), "intervals": _nested(intervals)}
        print(json.dumps(result))
    else:
        print(summary.reset_index().to_string(index=False, float_format="{:.4f}".format))


def study(log: str, output: Path | None = None, fit_on: str = "known", **options: Any) -> None:
    if output:
        _check_output(output, [log])
        check_choice("suffix of -o", output.suffix, [".csv", ".parquet"])
    names = _listed(options.get("models", ",".join(seqrec.sequences.MODELS)))
    scores = seqrec.run_study(
        models=_grid(names, pairs(options.get("parameters", ()))),
        sequences=data.sessionize(
            data.load(log, **_only(READING, options)), **_only(CUTTING, options)
        ),
        configurations=_listed(options.get("configurations", "II")),
        matches=_listed(options.get("match", "mean")),
        fit_on=fit_on,
        client=options.get("scheduler"),
        **_only(["k", "strict", "cache"], options),
    )
    summary = seqrec.study.summarize_study(scores)
    summary = summary.sort_values(
        ["configuration", "match", "mean"], ascending=[True, False, False]
    )
    print(summary.to_string(index=False, float_format="{:.4f}".format))
    if output:
        with replacing(output) as scratch:
            (scores.to_csv if output.suffix == ".csv" else scores.to_parquet)(scratch, index=False)


def _new_model(options: dict[str, Any]) -> Any:
    """``--seed`` and ``--match`` go to a model that has them; any other would ignore them."""
    items = "target" in options
    family: dict[str, Any] = seqrec.actions.MODELS if items else seqrec.sequences.MODELS
    name = options.get("model", "learned" if items else "consensus")
    if name not in family and name in {*seqrec.actions.MODELS, *seqrec.sequences.MODELS}:
        remedy = "takes no --target" if items else "needs --target ACTION"
        raise SeqrecError(f"the model {name} {remedy}")
    check_choice("model", name, family)
    defaults = _defaults(family[name])
    settings = _only(defaults, _only(["target", "seed", "match", "own"], options))
    model = family[name](**settings | typed(pairs(options.get("parameters", ())), defaults))
    if items:
        _refuse(options, ["own", "match", *CUTTING], "--target ranks single items")
    elif "own" in options and not model._leaves_out_own:
        raise SeqrecError(f"the model {name} cannot leave out users' own sequences; consensus can")
    return model


def _saved_model(options: dict[str, Any]) -> Any:
    model = seqrec.load_model(options["load"])
    fixed = _only(["target", "seed", "match", "own", "model", "parameters"], options)
    saved = {**vars(model), "model": model.name}
    changed = [name for name, value in fixed.items() if saved.get(name) != value]
    _refuse(options, changed, "a saved model keeps the settings that `seqrec fit` gave it")
    return model


def _grid(names: list[str], given: dict[str, str]) -> dict[str, Any]:
    """Each model with every combination of those of the given values that it has settings for."""
    for name in names:
        check_choice("model", name, seqrec.sequences.MODELS)
    kinds = {name: seqrec.sequences.MODELS[name] for name in names}
    typed(given, {setting: "" for kind in kinds.values() for setting in _defaults(kind)})
    models = {}
    for name, kind in kinds.items():
        axes = _only(_defaults(kind), given)
        for values in product(*map(_listed, axes.values())):
            point = dict(zip(axes, values, strict=True))
            label = " ".join([name, *map("=".join, point.items())])
            models[label] = kind(**typed(point, _defaults(kind)))
    return models


def _defaults(kind: Any) -> dict[str, Any]:
    """A value of each setting's type: its default, or 0 for one that is a number or None."""
    optional: dict[Any, Any] = {int | None: 0, float | None: 0.0}
    return {field.name: optional.get(field.type, field.default) for field in fields(kind)}


def _ranks_items(model: Any) -> bool:
    return hasattr(model, "target")


def _input(model: Any, events: pd.DataFrame, options: dict[str, Any]) -> pd.DataFrame:
    return events if _ranks_items(model) else data.sessionize(events, **_only(CUTTING, options))


def _nested(values: pd.Series) -> dict[str, Any]:
    """``rouge1_f`` becomes ``{"rouge1": {"f": ...}}``."""
    result: dict[str, Any] = {}
    for metric, value in values.items():
        group, _, name = str(metric).rpartition("_")
        (result.setdefault(group, {}) if group else result)[name] = value
    return result


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """An option of ``book`` or ``run`` is the chapter's parameter of the same name."""
    given = {"dataset" if name == "log" else name: value for name, value in options.items()}
    parameters = pairs(given.pop("parameters", ()))
    return given | parameters


def _check_output(output: Path, inputs: Iterable[str]) -> None:
    """Before any work is done, refuse to write over what must stay."""
    folder = output.resolve().parent
    if folder.name == "notebooks" and (folder.parent / "_toc.yml").exists():
        raise SeqrecError(f"{output} is among the book's committed chapters: choose another -o")
    if not output.exists():
        return
    if not output.is_file():
        raise SeqrecError(f"-o must name an ordinary file, and {output} is not one")
    for name in inputs:
        path = expanduser(name)
        in_set = name in named.DATASETS and folder == (named.folder() / name).resolve()
        if in_set or (exists(path) and output.samefile(path)):
            raise SeqrecError(f"{output} is an input of this command: choose another -o")


def _refuse(options: dict[str, Any], names: Iterable[str], reason: str) -> None:
    for name in _only(names, options):
        flag = {"own": "--no-own", "parameters": "-p"}.get(name, "--" + name.replace("_", "-"))
        raise SeqrecError(f"{flag} does not apply, because {reason}")


def _only(names: Iterable[str], options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}


def _listed(text: str) -> list[str]:
    return [part.strip(" '\"") for part in text.strip("[]").split(",")]
