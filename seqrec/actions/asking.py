"""Which items should a user be asked about? The paper's third open question."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import solve_triangular

from seqrec.actions.als import ALS
from seqrec.actions.coding import History, training_log
from seqrec.actions.factors import Factors
from seqrec.actions.mmf import MMF
from seqrec.core.errors import MAX_K, SeqrecError, check_columns, check_count
from seqrec.core.ids import NEW_USER, locate
from seqrec.core.interactions import Interactions
from seqrec.core.progress import progress
from seqrec.core.sparse import matrix, row
from seqrec.core.threads import one_blas_thread
from seqrec.core.topk import Picks
from seqrec.data.splits import PAIR, is_target
from seqrec.metrics import evaluate_items

POOL = 1_000  # questions come from this many of the most touched items
LEAST_CHANCE = 0.25  # of the usual one: a linear estimate of a chance could fall below 0
UNINTERESTED, INTERESTED = 1, 2  # neither is 0, which a sparse matrix would not store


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
    known = _known(model, histories, asked)
    basis, usual = _whitened(model.factors_), model.interest_
    by_interest, found, chances = np.argsort(-usual, kind="stable"), [], [np.empty(0)]
    for user in progress(range(len(histories.users)), "choosing questions"):
        items, answers = row(known, user)
        pool = by_interest[: max(POOL, n + len(items))]
        pool = pool[~np.isin(pool, items)]
        # Bayesian linear regression of how the user's interest departs from the usual.
        z, surprise = basis[items], (answers == INTERESTED) - usual[items]
        covariance = np.linalg.inv(np.eye(z.shape[1]) + model.alpha * z.T @ z)
        taste = covariance @ z.T @ (model.alpha * surprise)
        chance = (usual[pool] + basis[pool] @ taste).clip(LEAST_CHANCE * usual[pool], 1)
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


def _known(
    model: ALS, histories: Interactions, asked: pd.DataFrame | Sequence[Any]
) -> sparse.csr_array:
    """Users x items: what each user's actions, and their silences, have already told."""
    if not isinstance(asked, pd.DataFrame):
        asked = pd.DataFrame({"item_id": list(asked)}).assign(user_id=NEW_USER)
    check_columns("the table of earlier questions", asked.columns, PAIR)
    user, item = locate(histories.users, asked["user_id"]), locate(model.items_, asked["item_id"])
    found = (user >= 0) & (item >= 0)
    silent = matrix(np.ones(found.sum()), user[found], item[found], histories.pairs.shape) > 0
    acted = np.where(model._evidence(histories) > 0, INTERESTED, UNINTERESTED)
    return (UNINTERESTED * silent).maximum(histories.pairs.matrix(acted)).tocsr()


def _whitened(factors: Factors) -> np.ndarray:
    """The item factors in the basis where a user without history has the identity as covariance:
    Y L^-T, for L L' = Y'Y + regularization I."""
    y = factors.items.astype(float)
    root = np.linalg.cholesky(y.T @ y + factors.regularization * np.eye(y.shape[1]))
    return solve_triangular(root, y.T, lower=True).T


def _greedy(
    y: np.ndarray, covariance: np.ndarray, chance: np.ndarray, alpha: float, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """The ``n`` rows of ``y`` that teach the most, chosen one by one, and what each teaches."""
    spread = y @ covariance
    variance = np.einsum("ij,ij->i", spread, y)
    chosen, gains, updates = np.zeros(n, int), np.zeros(n), np.zeros((n, len(y)))
    for step in range(n):
        gain = chance * np.log1p(alpha * variance) / 2
        gain[chosen[:step]] = -1
        chosen[step] = best = gain.argmax()
        gains[step] = gain[best]
        # The reaction comes with its chance, so it adds that share of the precision alpha yy'.
        # By Sherman and Morrison's formula, that takes a term of rank one from the covariance.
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
    log = training_log(log, target)
    for name, count in {"rounds": rounds, "questions": questions, "users": users}.items():
        check_count(name, count)
    rng = np.random.default_rng(seed)
    people, truth = _interviewees(log, target, users, rng)
    held_out = log["user_id"].isin(people)
    model = MMF(target, seed=seed).fit(log[~held_out])
    history = log[held_out]
    memory = history.merge(truth, how="left_anti", on=PAIR)[[*PAIR, "action"]]

    total = min(rounds * questions, len(model.items_))
    fixed_orders = {  # person x question
        "popular": np.tile(np.argsort(-model.interest_, kind="stable")[:total], (len(people), 1)),
        "random": np.stack([rng.choice(len(model.items_), total, replace=False) for _ in people]),
    }
    results = []
    for strategy in "posterior", *fixed_orders:
        asked = truth[:0]
        for count in range(0, total + 1, questions):
            if strategy in fixed_orders:
                items = model.items_[fixed_orders[strategy][:, :count].ravel()]
                asked = pd.DataFrame({"user_id": people.repeat(count), "item_id": items})
            elif count:
                chosen = ask(model, memory.merge(asked), questions, people, asked)
                asked = pd.concat([asked, chosen[PAIR]])
            answers = memory.merge(asked)
            recs = model.recommend(answers, k, people, untouched=True)
            scores = evaluate_items(recs, truth, k, history)[["hr", "ndcg", "map", "recall"]]
            answered = answers.groupby("user_id")["item_id"].nunique()
            answered = answered.reindex(scores.index, fill_value=0)
            results.append(scores.assign(strategy=strategy, questions=count, answers=answered))
    return pd.concat(results).reset_index().set_index(["strategy", "questions", "user_id"])


def _interviewees(
    log: pd.DataFrame, target: str, most: int, rng: np.random.Generator
) -> tuple[pd.Series, pd.DataFrame]:
    """The users to hold out, and a random half of each one's target items."""
    done = log.loc[is_target(log, target), PAIR].drop_duplicates()
    done = done.sample(frac=1, random_state=rng)
    people = done["user_id"].drop_duplicates()
    if len(people) < 2:
        raise SeqrecError(f"a replay needs two or more users who have done {target!r}")
    people = people.sample(min(most, len(people) // 2), random_state=rng)
    done = done[done["user_id"].isin(people)]
    return people, done[done.groupby("user_id").cumcount() % 2 == 0]
