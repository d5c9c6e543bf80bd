"""RecTools' side: ``python rectools_side.py CONTEST MODEL OUTPUT``, in the peers' environment.

It cannot import seqrec, which needs another pandas. contests.py describes the files that it reads.
Settings are chosen by NDCG on the validation fold; the test folds' truth is never opened.
"""

import json
import logging
import sys
import warnings
from copy import deepcopy
from itertools import product
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
import torch
from implicit import nearest_neighbours
from pytorch_lightning import seed_everything
from rectools.dataset import Dataset, IdMap, Interactions
from rectools.models import EASEModel, ImplicitItemKNNWrapperModel, SASRecModel
from rectools.models.nn.transformers.similarity import DistanceSimilarityModule

Settings = dict[str, Any]
PAIR = ["user_id", "item_id"]

#: Settings that need a fit of their own. ``rows`` is what a row of the interaction matrix is, and
#: ``target_weight`` what the target action counts where any other counts 1.
MODEL_SEARCH: dict[str, dict[str, list[Any]]] = {
    "ease": {"regularization": [30, 300, 3000]},
    "item-knn": {"similarity": ["Cosine", "BM25"], "neighbours": [20, 200]},
}
MATRIX_SEARCH: dict[str, dict[str, list[Any]]] = {
    "items": {"rows": ["user_id"], "target_weight": [1, 4]},
    "next": {"rows": ["user_id", "session_id"], "target_weight": [1]},
}
#: Inverting EASE's matrix takes cubic time, so its search sees only the most active items.
EASE_SEARCH_ITEMS = 4_000
#: How many items a model is asked for, so that k are left after exclusions and re-ranking.
DEPTH = 300
#: ``trending`` keeps to the items that were most active in this last stretch of the log.
RECENT = pd.Timedelta("7D")

#: RecTools' blocks and dropout, at a width and learning rate that converge on a CPU.
SASREC = {"n_factors": 64, "n_heads": 2, "session_max_len": 30, "lr": 0.004, "batch_size": 128}
SASREC |= {"loss": "sampled_softmax", "n_negatives": 16}
#: SASRec is fitted again for the test only if the validation fit missed this share of the events.
REFIT_SHARE = 0.05


class Fold:
    """One fold's files, and the rules of its contest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rules = json.loads((folder.parent / "rules.json").read_text("utf-8"))
        self.train, self.history = self.read("train"), self.read("history")
        self.excluded = self.read("excluded")

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / f"{name}.csv", dtype=str, keep_default_na=False)

    def weighted(self, events: pd.DataFrame, settings: Settings) -> pd.DataFrame:
        """RecTools' columns. Rows are in order of time, so their number stands for the time."""
        weight = np.where(events["action"] == self.rules["target"], settings["target_weight"], 1.0)
        return events.assign(weight=weight, datetime=pd.to_datetime(np.arange(len(events))))

    def trending(self, count: int) -> pd.Index:
        times = pd.to_datetime(self.train["timestamp"], format="ISO8601")
        return self.train["item_id"][times >= times.max() - RECENT].value_counts().index[:count]


class SharedNegatives(DistanceSimilarityModule):
    """Sets every position against the negatives that were drawn for the batch's whole first row.

    That is 30 times as many, and faster: one matrix product replaces a look-up for each position.
    """

    def _get_pos_neg_logits(self, sessions: Any, items: Any, candidates: Any) -> Any:
        positive = (sessions * items[candidates[..., 0]]).sum(-1, keepdim=True)
        return torch.cat([positive, sessions @ items[candidates[0, :, 1:].ravel()].T], -1)


def grid(axes: dict[str, list[Any]]) -> list[Settings]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def pairs(events: pd.DataFrame) -> pd.DataFrame:
    """A row a user-item pair, with the weight of its heaviest event."""
    return events.groupby(PAIR, as_index=False, sort=False)[["weight", "datetime"]].max()


def among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    marked = others[PAIR].drop_duplicates().assign(found=True)
    return rows[PAIR].merge(marked, how="left")["found"].notna().to_numpy()


def fit_matrix_model(fold: Fold, settings: Settings, most_items: int | None = None) -> Any:
    events = fold.weighted(fold.train, settings).assign(user_id=fold.train[settings["rows"]])
    if "regularization" in settings:
        model = EASEModel(settings["regularization"], recommend_n_threads=1)
        events = events[events["item_id"].isin(events["item_id"].value_counts().index[:most_items])]
    else:
        kind = getattr(nearest_neighbours, f"{settings['similarity']}Recommender")
        model = ImplicitItemKNNWrapperModel(kind(K=settings["neighbours"], num_threads=1))
    dataset = Dataset.construct(pairs(events))
    return model.fit(dataset), dataset.item_id_map


def new_sasrec(fold: Fold, settings: Settings) -> tuple[Any, Dataset]:
    """An untrained SASRec, and the events to train it on."""
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    seed_everything(0, verbose=False)
    # RecTools trains on a user's last events alone. Cut into windows, all of them are used.
    events = fold.weighted(fold.train, settings)
    window = events.groupby("user_id").cumcount(ascending=False) // (SASREC["session_max_len"] + 1)
    events = events.assign(user_id=events["user_id"] + "/" + window.astype(str))
    model = SASRecModel(**SASREC, similarity_module_type=SharedNegatives)
    return model, Dataset.construct(events[[*PAIR, "weight", "datetime"]])


def deep_lists(model: Any, items: IdMap, fold: Fold, settings: Settings) -> pd.DataFrame:
    """The model's best items for each case, best first."""
    events = fold.weighted(fold.history, settings)
    events = events[events["item_id"].isin(items.external_ids)]
    cases = events["user_id"].unique()
    if "decay" in settings:  # the matrix models know no order, so older events count less
        age = events.groupby("user_id").cumcount(ascending=False)
        events = pairs(events.assign(weight=events["weight"] * (1.0 + age) ** -settings["decay"]))
    # RecTools sizes its matrix by the items that occur, so one extra user holds them all.
    everything = pd.DataFrame({"user_id": "", "item_id": items.external_ids, "weight": 1.0})
    events = pd.concat([events, everything.assign(datetime=pd.Timestamp(0))])
    users = IdMap.from_values(events["user_id"])
    dataset = Dataset(users, items, Interactions.from_raw(events, users, items))
    allowed = None
    if settings["trending"]:
        allowed = fold.trending(settings["trending"]).intersection(items.external_ids)
    lists = model.recommend(cases, dataset, DEPTH, False, allowed, on_unsupported_targets="ignore")
    return lists[PAIR]


def final_lists(deep: pd.DataFrame, fold: Fold, touched: str) -> pd.DataFrame:
    """``k`` items a case: filled up with popular ones, and without the excluded.

    Items that the case has ``touched`` (for ``next``, in the session under way) go ``first``,
    ``last``, or stay ``as ranked``.
    """
    own = fold.history[fold.history["action"] != "earlier"]
    popular = fold.train["item_id"].value_counts().index[: 5 * fold.rules["k"]]
    fill = pd.MultiIndex.from_product([fold.history["user_id"].unique(), popular], names=PAIR)
    missed = own[PAIR][::-1] if touched == "first" else None
    lists = pd.concat([deep, missed, fill.to_frame()], ignore_index=True).drop_duplicates()
    lists = lists[~among(lists, fold.excluded)]
    if touched != "as ranked":
        behind = among(lists, own) == (touched == "last")
        lists = lists.iloc[np.argsort(behind, kind="stable")]
    lists = lists.assign(rank=lists.groupby("user_id").cumcount() + 1)
    return lists[lists["rank"] <= fold.rules["k"]]


def ndcg(lists: pd.DataFrame, truth: pd.DataFrame, k: int) -> float:
    hits = lists[among(lists, truth)]
    gain = (1 / np.log2(hits["rank"] + 1)).groupby(hits["user_id"]).sum()
    wanted = truth["user_id"].value_counts().clip(upper=k)
    ideal = pd.Series(np.cumsum(1 / np.log2(np.arange(k) + 2))[wanted - 1], wanted.index)
    return float((gain / ideal).fillna(0).mean())


def best_serving(model: Any, items: IdMap, fold: Fold, settings: Settings) -> Settings:
    """``settings`` with the best way to serve a fitted model, and its validation ``ndcg``."""
    task, truth, trials = fold.rules["task"], fold.read("truth"), []
    axes: dict[str, list[Any]] = {"trending": [0]}
    if task == "items" and "timestamp" in fold.train:
        axes["trending"] = [0, 30]
    if "rows" in settings:
        axes["decay"] = [0.0, 1.0, 3.0] if "timestamp" in fold.train else [0.0]
    for serving in grid(axes):
        deep = deep_lists(model, items, fold, settings | serving)
        for touched in "as ranked", "first" if task == "items" else "last":
            score = ndcg(final_lists(deep, fold, touched), truth, fold.rules["k"])
            trials.append(settings | serving | {"touched": touched, "ndcg": round(score, 4)})
    best = max(trials, key=lambda trial: trial["ndcg"])
    print(f"{fold.folder.parent.name} {process_time():.0f} s: {best}", file=sys.stderr)
    return best


def run_matrix_model(name: str, validation: Fold, tests: list[Fold]) -> tuple[list[Any], Settings]:
    trials = []
    for settings in grid(MODEL_SEARCH[name] | MATRIX_SEARCH[validation.rules["task"]]):
        model, items = fit_matrix_model(validation, settings, EASE_SEARCH_ITEMS)
        trials.append(best_serving(model, items, validation, settings))
    best = max(trials, key=lambda trial: trial["ndcg"])
    start = process_time()
    deep = [deep_lists(*fit_matrix_model(fold, best), fold, best) for fold in tests]
    return deep, {"settings": best, "trials": trials, "seconds": process_time() - start}


def run_sasrec(validation: Fold, tests: list[Fold]) -> tuple[list[Any], Settings]:
    trials, best, cap = [], {"ndcg": -1.0}, validation.rules["sasrec_epochs"]
    patience = validation.rules["sasrec_patience"]
    for weight in validation.rules["sasrec_target_weights"]:
        model, dataset = new_sasrec(validation, {"target_weight": weight})
        curve, seconds = [], 0.0
        while len(curve) < cap and (not curve or len(curve) - 1 - np.argmax(curve) < patience):
            start = process_time()
            model.fit_partial(dataset, 1, 1)
            seconds += process_time() - start
            settings = {"target_weight": weight, "epochs": len(curve) + 1}
            trials.append(best_serving(model, dataset.item_id_map, validation, settings))
            curve.append(trials[-1]["ndcg"])
            if curve[-1] > best["ndcg"]:
                best, kept = trials[-1], (model, dataset, seconds)
                weights = deepcopy(model.torch_model.state_dict())
    model, dataset, seconds = kept
    model.torch_model.load_state_dict(weights)

    start, deep = process_time(), []
    if len(validation.train) < (1 - REFIT_SHARE) * len(tests[-1].train):
        seconds = 0.0
        for fold in tests:
            model, dataset = new_sasrec(fold, best)
            model.fit_partial(dataset, best["epochs"], best["epochs"])
            deep.append(deep_lists(model, dataset.item_id_map, fold, best))
    else:
        deep = [deep_lists(model, dataset.item_id_map, fold, best) for fold in tests]
    seconds += process_time() - start
    capped = best["epochs"] > cap - patience
    return deep, {"settings": best, "trials": trials, "seconds": seconds, "capped": bool(capped)}


def main(contest: Path, name: str, output: Path) -> None:
    warnings.simplefilter("ignore")  # Lightning advises more workers at every epoch
    validation = Fold(contest / "validation")
    tests = [Fold(folder) for folder in sorted(contest.glob("test-*"))]
    if name == "sasrec":
        deep, report = run_sasrec(validation, tests)
    else:
        deep, report = run_matrix_model(name, validation, tests)
    touched = report["settings"]["touched"]
    lists = [final_lists(each, fold, touched) for each, fold in zip(deep, tests, strict=True)]
    pd.concat(lists).to_csv(output / "lists.csv", index=False)
    (output / "report.json").write_text(json.dumps(report), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
