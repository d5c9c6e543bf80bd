"""Which items should a user be asked about? The paper's third open question."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from seqrec.actions.coding import History
from seqrec.actions.mmf import ALS, MMF
from seqrec.core.errors import MAX_K, SeqrecError, check_count
from seqrec.core.ids import NEW_USER
from seqrec.core.progress import progress
from seqrec.core.threads import one_blas_thread
from seqrec.core.topk import Picks
from seqrec.data.splits import PAIR, check_target
from seqrec.metrics import evaluate_items

POOL = 1_000  # questions come from this many of the most touched items


@one_blas_thread()
def ask(
    model: ALS,
    history: History,
    n: int = 5,
    users: Iterable[Any] | None = None,
    asked: pd.DataFrame | Sequence[Any] = (),
) -> pd.DataFrame:
    """Choose ``n`` items a user whose feedback is expected to teach a factor model the most.

    Least squares is the peak of a normal posterior over the user's factors, whose covariance S
    says what is still unknown. A reaction to an item with factors y teaches
    ``log(1 + alpha * y'Sy) / 2``. An item's ``gain`` is that times the ``chance`` that the user
    reacts at all. S is updated after each choice, so the questions do not repeat one another.

    Parameters
    ----------
    model
        A fitted :class:`MMF`, :class:`ALS` or :class:`Hybrid`.
    history, users
        As in ``recommend``. An empty list is a user of whom nothing is known.
    asked
        Earlier questions that drew no reaction: ``user_id, item_id``, or a list of items to go
        with a plain list of actions.

    Examples
    --------
    >>> from seqrec import load
    >>> ask(MMF("buy").fit(load("demo")), [], n=3).columns.tolist()
    ['user_id', 'rank', 'item_id', 'chance', 'gain']
    """
    if not isinstance(model, ALS):
        raise SeqrecError("asking needs a model with factors: pass a fitted MMF, ALS or Hybrid")
    check_count("n", n, high=MAX_K)
    histories = model._histories(history, users)
    if not isinstance(asked, pd.DataFrame):
        asked = pd.DataFrame({"item_id": list(asked)}).assign(user_id=NEW_USER)
    silent = model._histories(asked.filter(PAIR).assign(action=""), histories.users)
    # Both hold 2 where the user showed interest, and 1 where they did not.
    known = histories.pairs.matrix(1 + (model._evidence(histories) > 0))
    known = known.maximum(silent.pairs.matrix(np.ones(len(silent.pairs)))).tocsr()
    basis, usual = model.factors_.basis.astype(float), model.interest_
    by_interest, found, chances = np.argsort(-usual, kind="stable"), [], [np.empty(0)]
    for user in progress(range(len(histories.users)), "choosing questions"):
        cells = slice(*known.indptr[user : user + 2])
        items, liked = known.indices[cells], known.data[cells] - 1
        pool = by_interest[: max(POOL, n + len(items))]
        pool = pool[~np.isin(pool, items)]
        z = basis[items]
        covariance = np.linalg.inv(np.eye(z.shape[1]) + model.alpha * z.T @ z)
        shift = covariance @ z.T @ (model.alpha * (liked - usual[items]))
        chance = (usual[pool] + basis[pool] @ shift).clip(usual[pool] / 4, 1)
        chosen, gain = _greedy(basis[pool], covariance, chance, model.alpha, min(n, len(pool)))
        found.append(Picks(np.full(len(chosen), user), pool[chosen], gain))
        chances.append(chance[chosen])
    picks = Picks.join(found)
    return pd.DataFrame(
        {
            "user_id": histories.users[picks.user],
            "rank": picks.ranks() + 1,
            "item_id": model.items_[picks.item],
            "chance": np.concatenate(chances),
            "gain": picks.score,
        }
    )


def _greedy(
    y: np.ndarray, covariance: np.ndarray, chance: np.ndarray, alpha: float, n: int
) -> tuple[np.ndarray, np.ndarray]:
    spread = y @ covariance
    variance = np.einsum("ij,ij->i", spread, y)
    chosen, gains, updates = np.zeros(n, int), np.zeros(n), np.zeros((n, len(y)))
    for step in range(n):
        gain = chance * np.log1p(alpha * variance) / 2
        gain[chosen[:step]] = -1
        chosen[step] = best = gain.argmax()
        gains[step] = gain[best]
        # The reaction comes with its chance, so it adds that share of the precision alpha yy'.
        shared = spread @ y[best] - updates[:step, best] @ updates[:step]
        weight = alpha * chance[best]
        updates[step] = shared * np.sqrt(weight / (1 + weight * variance[best]))
        variance = variance - updates[step] ** 2
    return chosen, gains


def replay_questions(
    log: pd.DataFrame,
    target: str,
    rounds: int = 8,
    questions: int = 5,
    k: int = 10,
    users: int = 1_000,
    seed: int = 0,
) -> pd.DataFrame:
    """Interview held-out users with :func:`ask`, with popular items and with random ones.

    Up to ``users`` of those with a target action, and at most half of them, are taken out of the
    log, and :class:`MMF` is fitted on the rest. Half of each one's target items are hidden as the
    truth. Their answer to a question is whatever else the log holds of them on that item.

    Returns
    -------
    DataFrame
        A row a ``strategy``, number of ``questions`` and ``user_id``: the ``answers`` obtained and
        the scores of :func:`seqrec.evaluate_items` for the list made from those answers alone.
    """
    check_target(log, target)
    for name, count in {"rounds": rounds, "questions": questions, "users": users}.items():
        check_count(name, count)
    rng = np.random.default_rng(seed)
    done = log.loc[log["action"].astype(str) == str(target), PAIR].drop_duplicates()
    done = done.sample(frac=1, random_state=rng)
    people = done["user_id"].drop_duplicates()
    if len(people) < 2:
        raise SeqrecError(f"a replay needs two or more users who have done {target!r}")
    people = people.sample(min(users, len(people) // 2), random_state=rng)
    held = log["user_id"].isin(people)
    model = MMF(target, seed=seed).fit(log[~held])
    done = done[done["user_id"].isin(people)]
    truth = done[done.groupby("user_id").cumcount() % 2 == 0]
    memory = log[held].merge(truth, how="left_anti", on=PAIR)[[*PAIR, "action"]]

    total = min(rounds * questions, len(model.items_))
    orders = {
        "popular": np.tile(np.argsort(-model.interest_, kind="stable")[:total], len(people)),
        "random": np.concatenate([rng.choice(len(model.items_), total, False) for _ in people]),
    }
    results = []
    for strategy in "posterior", *orders:
        put = truth[:0]
        for count in range(0, total + 1, questions):
            if strategy in orders:
                items = orders[strategy].reshape(len(people), total)[:, :count].ravel()
                put = pd.DataFrame(
                    {"user_id": people.repeat(count), "item_id": model.items_[items]}
                )
            elif count:
                chosen = ask(model, memory.merge(put), questions, people, asked=put)
                put = pd.concat([put, chosen[PAIR]])
            answers = memory.merge(put)
            recs = model.recommend(answers, k, people, untouched=True)
            scores = evaluate_items(recs, truth, k, history=log[held])[
                ["hr", "ndcg", "map", "recall"]
            ]
            got = (
                answers.groupby("user_id")["item_id"].nunique().reindex(scores.index, fill_value=0)
            )
            results.append(scores.assign(strategy=strategy, questions=count, answers=got))
    return pd.concat(results).reset_index().set_index(["strategy", "questions", "user_id"])
