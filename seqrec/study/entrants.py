"""The models of a study: found by name, checked against the task, and given its settings."""

import logging
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any

from seqrec.core import registry
from seqrec.core.errors import SeqrecError
from seqrec.core.model import Model
from seqrec.study.tasks import Task

Models = Mapping[Any, Any] | Iterable[str] | str | None

logger = logging.getLogger("seqrec")


def default_names(task: Task) -> list[str]:
    """Every model that obeys the task's options.

    One behind an optional extra runs only if it is named, so that all installs run the same study.
    """
    kinds = registry.models(task.family)
    usual = {name: kind for name, kind in kinds.items() if "available" not in vars(kind)}
    if unable := [name for name, kind in usual.items() if _lacks(kind, task)]:
        logger.info("Left out, as they cannot do the %s task: %s", task.name, ", ".join(unable))
    return [name for name in usual if name not in unable]


def entrants(models: Models, task: Task) -> dict[Any, Model]:
    """Each label with a model that is ready for the task. The given models stay as they are."""
    if models is None:
        models = default_names(task)
    if isinstance(models, str | Model):
        models = [models]
    if not isinstance(models, Mapping):
        models = {getattr(each, "name", each): each for each in models}
    found = {label: _entrant(model, task) for label, model in models.items()}
    if not found:
        raise _not_models(task)
    return found


def changed(model: Any, **settings: Any) -> Any:
    """A copy with other settings, checked. A user's class need not take them as arguments."""
    if not settings:
        return model
    other = copy(model)
    vars(other).update(settings)
    other.__post_init__()
    return other


def _entrant(model: Any, task: Task) -> Model:
    if isinstance(model, str):
        model = registry.create(task.family, model, target=task.target)
    if not isinstance(model, Model):
        raise _not_models(task)
    if model.family != task.family:
        remedy = "name the target action" if model.family == "actions" else "give no target"
        raise SeqrecError(f"the model {model.name} cannot do the {task.name} task: {remedy}")
    if lacking := _lacks(model, task):
        raise SeqrecError(
            f"the model {model.name} takes no {' or '.join(lacking)}, which the {task.name} task "
            "needs: leave it out, or use the lists task"
        )
    if task.family == "actions":
        # What the hold-out counts as truth is what a model may offer, unless it was told otherwise.
        told = getattr(model, "repeats", "auto")
        return changed(model, target=task.target, repeats=task.repeats if told == "auto" else told)
    return model


def _lacks(model: Any, task: Task) -> list[str]:
    return sorted(task.needs - getattr(model, "options", frozenset()))


def _not_models(task: Task) -> SeqrecError:
    kind = "item" if task.family == "actions" else "sequence"
    return SeqrecError(f"models must be names, or map labels to {kind} models: ['popular']")
