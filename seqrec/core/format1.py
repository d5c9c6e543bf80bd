"""The migration from format 1, which spelled out each class and attribute, to format 2."""

from collections.abc import Callable
from typing import Any
from zipfile import ZipFile

import numpy as np

from seqrec.core import registry
from seqrec.core.archive import Reader, Record
from seqrec.core.interactions import STEP

_FASTTEXT = "dim min_n max_n min_count sg epochs window sample neighbours max_ngrams seed"
_ALS = "target seed factors regularization iterations alpha"
#: Each model's class in format 1, with its name and the settings that it had.
_MODELS = {
    "sequences.Consensus": ("consensus", "match own without seed"),
    "sequences.FastTextSeq": ("fasttext", _FASTTEXT),
    "sequences.FastTextMF": ("fasttext_mf", f"{_FASTTEXT} factors weight"),
    "sequences.SessionKNN": ("knn", "neighbours sample"),
    "sequences.Markov": ("markov", "beam"),
    "sequences.TfIdf": ("tfidf", "min_n max_n max_ngrams"),
    "sequences.Repeat": ("repeat", ""),
    "sequences.Popular": ("popular", ""),
    "sequences.Random": ("random", "seed"),
    "actions.Learned": ("learned", "target seed"),
    "actions.Hybrid": ("hybrid", f"{_ALS} across_items half_life factorize"),
    "actions.MMF": ("mmf", f"{_ALS} weights indicator confidence"),
    "actions.ALS": ("als", _ALS),
    "actions.OwnItems": ("own", "target seed"),
    "actions.Trending": ("trending", "target seed window"),
    "actions.PopularItems": ("popular", "target seed"),
}
#: The other classes. Their attributes' names are their parts' names in format 2.
_PARTS = {
    *("core.Packed", "core.Trees"),
    *("sequences.Embedding", "sequences.NGrams", "sequences.Rates"),
    *("actions.Factors", "actions.Patterns", "actions.Ranker", "actions.Scales", "actions.Signals"),
}


def migrate(
    archive: ZipFile,
    description: dict[str, Any],
    restore: Callable[[Record], Any],
    own_class: Callable[[str], Any],
) -> Any:
    """The model of a file of format 1. ``restore`` makes a model of a format-2 record."""

    def convert(class_name: str, state: dict[str, Any]) -> Any:
        if class_name in _PARTS:
            return state
        if class_name == "sequences.Profiles":
            steps = np.zeros(len(state["sequences"]["codes"]), np.int8)
            return state | {"actions": [STEP], "action": steps}
        package, _, name = class_name.partition(".")
        if package == "custom":
            return restore(_record(own_class(name), state, name))
        name, settings = _MODELS[class_name]
        if missing := set(settings.split()) - set(state):
            raise KeyError(missing)
        return restore(_record(registry.models(package)[name], state, None))

    shared: list[Any] = []  # each value refers only to those before it
    reader = Reader(archive, shared=shared.__getitem__, object=convert)
    for value in description["shared"]:
        shared.append(reader.decode(value))
    model = reader.decode(description["root"])
    _check_names(model)
    return model


def _check_names(model: Any) -> None:
    """Format 1 has no checksum, so a name that was changed inside a dict shows only in use."""
    model._check_fitted()
    if set(vars(model).get("cutting_", ())) - {"gap", "min_length"}:
        raise KeyError("cutting_")
    if model.family == "actions" and model.built_in():
        model.recommend([(model.items_[0], model.actions_[-1])], k=1)


def _record(kind: Any, state: dict[str, Any], own_class: str | None) -> Record:
    """Sort a model's attributes into settings, learned parts (``chain_`` is ``chain``) and more."""
    if kind.family == "actions":
        state = {"repeats": "no"} | state  # no list of format 1 held a repeat
    settings = {each.name for each in kind.setting_fields()}
    parts = {each.metadata["name"] + "_" for each in kind.learned_fields()}
    return Record(
        family=kind.family,
        model=kind.name,
        own_class=own_class,
        settings={name: value for name, value in state.items() if name in settings},
        learned={name[:-1]: value for name, value in state.items() if name in parts},
        attributes={name: value for name, value in state.items() if name not in settings | parts},
    )
