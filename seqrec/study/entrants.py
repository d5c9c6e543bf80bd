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


def usual_models(family: str) -> list[str]:
    """The names that a study of ``"sequences"`` or ``"actions"`` runs by default."""
    return [name for name, kind in registry.models(family).items() if kind.usual]


def labelled(names: Iterable[Any], family: str) -> dict[Any, Any]:
    """Names or models by label. ``FILE.py:Class`` goes by its class's ``name``, if that is free."""
    found: dict[Any, Any] = {}
    for each in dict.fromkeys(names):
        label = getattr(each, "name", each)
        if isinstance(each, str) and ":" in each:
            own = vars(registry.own_class(each)).get("name", each.rpartition(":")[2])
            label = each if own in found or own in registry.models(family) else own
        if label in found:
            raise SeqrecError(f"two models are called {label}: give a dict of labels and models")
        found[label] = each
    return found


def entrants(models: Models, task: Task, optional: bool = False) -> dict[Any, Model]:
    """Each label with a model that is ready for the task. The given models stay as they are.

    One that cannot do the task is refused or, if the models are ``optional``, left out.
    """
    if models is None:
        models = usual_models(task.family)
    if isinstance(models, str | Model):
        models = [models]
    if not isinstance(models, Mapping):
        models = labelled(models, task.family)
    found, unable = {}, []
    for label, given in models.items():
        kind = _kind(given, task)
        if not (obstacle := _obstacle(kind, task)):
            found[label] = _ready(given, task)
        elif optional:
            unable.append(str(label))
        else:
            raise SeqrecError(f"the model {label} cannot do the {task.name} task: {obstacle}")
    if unable:
        logger.info("Left out, as they cannot do the %s task: %s", task.name, ", ".join(unable))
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


def _kind(model: Any, task: Task) -> Any:
    """The class of a model or of a name, in the task's family if that has the name."""
    if isinstance(model, Model):
        return type(model)
    if not isinstance(model, str):
        raise _not_models(task)
    if ":" in model:
        return registry.own_class(model)
    families = (
        name for name in [task.family, *registry.FAMILIES] if model in registry.models(name)
    )
    return registry.find(next(families, task.family), model)


def _obstacle(kind: Any, task: Task) -> str:
    if kind.family != task.family:
        return "name the target action" if kind.family == "actions" else "give no target"
    if lacking := sorted(task.needs - getattr(kind, "options", frozenset())):
        return f"it takes no {' or '.join(lacking)}; leave it out, or use the lists task"
    return ""


def _ready(model: Any, task: Task) -> Model:
    if isinstance(model, str):
        model = registry.create(task.family, model, target=task.target)
    if task.family == "sequences":
        return model
    # What the hold-out counts as truth is what a model may offer, unless it was told otherwise.
    told = getattr(model, "repeats", "auto")
    return changed(model, target=task.target, repeats=task.repeats if told == "auto" else told)


def _not_models(task: Task) -> SeqrecError:
    kind = "item" if task.family == "actions" else "sequence"
    return SeqrecError(f"models must be names, or map labels to {kind} models: ['popular']")
