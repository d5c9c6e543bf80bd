"""The report's test of models that recommend single items."""

import pandas as pd

from seqrec.actions.coding import training_log
from seqrec.book.prose import Prose, count, phrase
from seqrec.book.report.request import Request
from seqrec.book.report.verdict import Verdict, check_users, example_table, some_users, spelled
from seqrec.core import registry
from seqrec.data.splits import among, has_times, holdouts, is_target
from seqrec.study import compare_actions

TOP = 5  # items shown of each example list


class ItemTest:
    """Hides target actions, and asks each model for them. Raises if the log does not allow it."""

    purpose = "To suggest single items"

    def __init__(self, log: pd.DataFrame, target: str, request: Request) -> None:
        self.target, self.request = target, request
        training_log(log, target)  # what no model can read is the cause, however few the users
        check_users(holdouts(log, target, request.seed, repeats=request.repeats)[0].truth)
        self.found = compare_actions(
            log, target, k=request.k, seed=request.seed, repeats=request.repeats
        )
        self.held = self.found.holdout
        self.verdict = Verdict(self.found.scores, "ndcg")
        self.model = self.verdict.choice(registry.FAMILIES["actions"])

    def caveat(self) -> Prose:
        """What limits the headline: how repeats were counted, and a leak without times."""
        held, hidden = self.held, len(self.held.truth)
        if held.repeats:
            again = among(held.truth, held.train[is_target(held.train, self.target)]).sum()
            text = "Repeats count: {again} of the {hidden} repeat an earlier one."
        elif again := held.left_out:
            hidden += again
            text = """The test leaves out {again} of the {hidden}, which repeat an earlier one;
                `--repeats yes` counts and recommends them."""
        else:
            text = ""
        if not has_times(held.train):
            text += """ The log has no times, so the views and other actions that led to a hidden
                action stay in training, and the scores are higher than they would be live."""
        return phrase(text, again=int(again), hidden=count(hidden, "hidden action"))

    def protocol(self) -> str:
        if has_times(self.held.train):
            return (
                "The last fifth of the target actions is hidden, with everything else from then "
                "on. Users and items that first appear after that are not scored."
            )
        return "One target action of each user is hidden, at random."

    def command(self) -> str:
        repeats = "yes" if self.held.repeats else "no"
        options = {"target": self.target, "repeats": repeats, "model": self.model}
        return self.request.command("suggested-items.csv", **options)

    def examples(self, names: pd.Series) -> pd.DataFrame:
        """For a few test users: the top of two lists, and what they really chose."""
        train, truth = self.held
        users, model = some_users(truth, self.request.seed), self.found.models[self.model]
        top = min(TOP, self.request.k)
        parts = {
            "suggested": self.found.lists[self.model].query(f"rank <= {top}"),
            "untouched": model.recommend(train, top, users, untouched=True),
            "really chosen": truth,
        }
        rows = [
            (user, what, spelled(part["item_id"][part["user_id"] == user].tolist(), names, "; "))
            for user in users
            for what, part in parts.items()
        ]
        return example_table(rows, "items")

    def hit_rates(self) -> pd.DataFrame:
        """For each model, best first: its hit rate on each kind of hidden item that occurs, and
        the share of its lists that the user had touched."""
        kinds = {"hr_seen": "touched before", "hr_unseen": "new to the user"}
        if self.held.repeats:
            kinds = {"hr_repeat": "chosen before", "hr_new": "not chosen before"}
        rows = {
            model: self.found.scores[model][list(kinds)].mean().rename(kinds).to_dict()
            | {"own past": among(self.found.lists[model], self.held.train).mean()}
            for model in self.verdict.board.index
        }
        return pd.DataFrame(rows).T.dropna(axis="columns").rename_axis("model")
